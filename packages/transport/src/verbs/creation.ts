// The checks and defaults of making verbs objects, which every provider shares.
import { checkInteger, invalidArgument, type QueueSize } from './checks.js';
import type { Capabilities, Device } from './device.js';
import type { QueuePairOptions, SharedReceiveQueueOptions } from './queues.js';
import { Resource } from './resource.js';

function resolveMaxSegments({ maxSegments = 1 }: { maxSegments?: number }, limits: Capabilities): number {
  return checkInteger('maxSegments', maxSegments, 1, limits.maxSegments);
}

export function resolveSharedQueueSize(options: SharedReceiveQueueOptions, limits: Capabilities): QueueSize {
  const depth = checkInteger('depth', options.depth, 1, limits.maxQueueDepth);
  return { depth, maxSegments: resolveMaxSegments(options, limits) };
}

/** A queue pair's options, with the queues as the provider's own classes. */
export interface QueuePairParts<Cq, Srq> {
  readonly sendCq: Cq;
  readonly receiveCq: Cq;
  readonly srq: Srq | undefined;
  readonly sendSize: QueueSize;
  readonly receiveSize: QueueSize;
  /** What it is made from, all of it alive. */
  readonly parents: readonly Resource[];
}

export function resolveQueuePair<Cq extends Resource, Srq extends Resource>(
  domain: Resource & { device: Resource & Device },
  options: QueuePairOptions,
): QueuePairParts<Cq, Srq> {
  const { device } = domain;
  const own = <Queue>(name: 'sendCq' | 'receiveCq' | 'srq', kind: string): Queue => {
    const queue = options[name];
    if (queue instanceof Resource && queue.isMadeFrom(device, kind)) return queue as Queue;
    throw invalidArgument(`${name} must be a ${kind} of this device`);
  };
  const sendCq = own<Cq>('sendCq', 'completion queue');
  const receiveCq = own<Cq>('receiveCq', 'completion queue');
  const srq = options.srq && own<Srq>('srq', 'shared receive queue');
  if (srq && options.receiveDepth) throw invalidArgument('give a queue pair receiveDepth or srq, not both');
  const parents = srq ? [domain, sendCq, receiveCq, srq] : [domain, sendCq, receiveCq];
  for (const parent of parents) parent.checkAlive();

  const { maxQueueDepth } = device.capabilities;
  const maxSegments = resolveMaxSegments(options, device.capabilities);
  const sendSize = { depth: checkInteger('sendDepth', options.sendDepth, 1, maxQueueDepth), maxSegments };
  const receiveSize = { depth: checkInteger('receiveDepth', options.receiveDepth ?? 0, 0, maxQueueDepth), maxSegments };
  return { sendCq, receiveCq, srq, sendSize, receiveSize, parents };
}
