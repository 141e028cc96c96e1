import { TransportError } from '../../../errors.js';
import {
  type ControlChannel,
  connectQueuePair,
  type MemoryRegion,
  type ProtectionDomain,
  type QueuePair,
  type WorkCompletion,
} from '../../../verbs/index.js';
import { withoutContents } from '../../../verbs/memory.js';
import type { SimulatedDevice, SimulatedFabric } from '../types.js';

const QUEUE_DEPTH = 256;
const FLOW_MEMORY = withoutContents(2 ** 30);

export interface FlowOptions {
  readonly queues?: number;
  readonly serviceLevel?: number;
  /** The first queue pair's `pathIndex`. Default 0. */
  readonly firstPath?: number;
}

export interface StreamOptions {
  readonly opcode?: 'write' | 'read';
  readonly bytes: number;
  readonly count: number;
  /** How many are kept posted, over all the queue pairs. Default 1: each waits for the last. */
  readonly depth?: number;
  /** Keeps posting until the last one counted completes, so that no tail is measured. What is left over runs on. */
  readonly endless?: boolean;
}

/** Both ends of a control channel between two devices. */
export async function joinDevices(caller: SimulatedDevice, callee: SimulatedDevice): Promise<ControlChannel[]> {
  const accepted: ControlChannel[] = [];
  const listener = await callee.listen({ onChannel: (channel) => accepted.push(channel) });
  const dialled = await caller.dial(listener.address);
  listener.close();
  return [dialled, ...accepted];
}

/** A process with queue pairs to one peer, and memory without contents that the peer may read and write. */
class FlowEnd {
  readonly queuePairs: QueuePair[];
  readonly region: MemoryRegion;
  peer: FlowEnd = this;
  private onCompletion: (completion: WorkCompletion) => void = () => {};

  constructor(
    readonly device: SimulatedDevice,
    queues: number,
  ) {
    const domain: ProtectionDomain = device.allocateProtectionDomain();
    const cq = device.createCompletionQueue({
      depth: queues * QUEUE_DEPTH,
      onCompletions: (completions) => {
        for (const completion of completions) this.onCompletion(completion);
      },
    });
    const options = { sendCq: cq, receiveCq: cq, sendDepth: QUEUE_DEPTH };
    this.queuePairs = Array.from({ length: queues }, () => domain.createQueuePair(options));
    this.region = domain.registerMemory(FLOW_MEMORY, { remoteWrite: true, remoteRead: true });
  }

  /** Writes to the peer, or reads from it, and gives the simulated seconds until `count` requests have completed. */
  stream({ opcode = 'write', bytes, count, depth = 1, endless = false }: StreamOptions): Promise<number> {
    const { clock } = this.device;
    const { address: remoteAddress, rkey } = this.peer.region;
    const segments = [{ region: this.region, offset: 0, length: bytes }];
    const startMs = clock.now();
    let posted = 0;
    let completed = 0;
    const post = (queue: number): void => {
      if (posted++ >= count && !endless) return;
      this.queuePairs[queue].postSend([{ id: queue, opcode, segments, remoteAddress, rkey }]);
    };
    return new Promise((resolve, reject) => {
      this.onCompletion = ({ id, status }) => {
        if (status !== 'success') reject(new TransportError('connection-lost', `a ${opcode} failed: ${status}`));
        else if (++completed < count) post(id);
        else resolve((clock.now() - startMs) / 1000);
      };
      for (let slot = 0; slot < depth; slot++) post(slot % this.queuePairs.length);
    });
  }
}

/** Connects new processes on two hosts, and returns the first. Its queue pairs take different paths where they can. */
export async function openFlow(
  fabric: SimulatedFabric,
  from: number,
  to: number,
  { queues = 1, serviceLevel, firstPath = 0 }: FlowOptions = {},
): Promise<FlowEnd> {
  const ends = [from, to].map((host) => new FlowEnd(fabric.openDevice(host), queues));
  const channels = await joinDevices(ends[0].device, ends[1].device);
  for (const [side, end] of ends.entries()) {
    end.peer = ends[1 - side];
    for (const [queue, queuePair] of end.queuePairs.entries()) {
      const remote = end.peer.queuePairs[queue].address;
      connectQueuePair(queuePair, { remote, channel: channels[side], pathIndex: firstPath + queue, serviceLevel });
    }
  }
  return ends[0];
}

/** Runs one measurement on a fabric, and closes it. */
export async function measureOn<Result>(
  fabric: SimulatedFabric,
  measure: (fabric: SimulatedFabric) => Promise<Result>,
): Promise<Result> {
  try {
    return await fabric.run(() => measure(fabric));
  } finally {
    fabric.close();
  }
}
