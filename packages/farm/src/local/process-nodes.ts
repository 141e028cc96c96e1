import { randomBytes, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { openEndpoint } from '@rayfabric/transport';
import { reachability } from '../addresses.js';
import type { FarmOptions, GpuChoice, WorkerRemark } from '../api.js';
import { Coordinator } from '../coordinator/coordinator.js';
import { describeNode } from '../coordinator/node-registry.js';
import { processorInfo } from '../engine/engine.js';
import { FarmError } from '../errors.js';
import { originIn } from '../paging/page-server.js';
import { ChildNode } from './child-node.js';
import type { LocalNodes } from './local-nodes.js';

const TOKEN_BYTES = 16;
/** `ready` does not wait longer than this for a node that neither joins nor exits. */
const MAX_START_MS = 30_000;

/** On `tcp` and `verbs`: local nodes are child processes, which join as any other worker does. */
export async function startProcessNodes(options: FarmOptions, nodes: number): Promise<LocalNodes> {
  const { tracer, transport, listen, tls, cache, threads = tracer.threads } = options;
  const token = options.token ?? (process.env.RAYFABRIC_TOKEN || randomBytes(TOKEN_BYTES).toString('hex'));
  const { memory = Math.floor(tracer.memory / Math.max(1, nodes)) } = options;
  const configs = shareThreads(threads, nodes).map((node, id) => ({ ...node, ...shareGpus(options, id, nodes) }));
  const localNodes = configs.map(({ threads, ...node }) => ({
    ...node,
    engines: threads > 0 ? [processorInfo(threads)] : [],
  }));
  const endpoint = await openEndpoint(transport ?? {});
  const { expectedNodes = listen === undefined ? 0 : Number.POSITIVE_INFINITY } = options;
  const coordinator = new Coordinator(endpoint, {
    ...options,
    expectedNodes,
    blobs: tracer.blobs,
    pages: originIn(tracer),
    localNodes,
  });
  const bound = await coordinator.listen({ address: listen, token, tls }).catch((error) => {
    endpoint.close();
    throw error;
  });

  const { remote, local, relayHost } = reachability(bound, options.advertise);
  const warned = new Set<string>();
  let isStarting = options.gpu !== undefined;
  const onRemark = (remark: WorkerRemark): void => {
    if (warned.size === warned.add(remark.message).size) return;
    if (isStarting) options.onGpuEvent?.(remark);
    else if (remark.kind === 'warning') coordinator.emit('warning', remark.message);
  };
  // A node waits for its parent as long as it takes, since it cannot outlive it.
  const common = {
    memory,
    join: local,
    token,
    tls,
    transport,
    cache,
    advertise: relayHost,
    waitMs: Number.MAX_SAFE_INTEGER,
  };
  const children = configs.map(
    ({ instance, ...own }) => new ChildNode({ instance, options: { ...common, ...own } }, onRemark),
  );
  const killAll = (): void => {
    for (const child of children) child.kill();
  };
  process.on('exit', killAll);
  const ready = supervise(coordinator, children, listen !== undefined);
  const join = { address: remote, token };
  try {
    await Promise.all([options.onListening?.(join), isStarting && allJoined(coordinator, children, options.signal)]);
  } catch (error) {
    killAll();
    process.off('exit', killAll);
    await coordinator.close();
    throw error;
  }
  isStarting = false;

  return {
    coordinator,
    join,
    ready,
    render: (order, signal) => coordinator.render(order, signal).then(() => ({})),
    draw: (display, request, signal) => display.draw(request, signal),
    run: (work) => work(),
    async close(closeOptions) {
      const { nodes } = coordinator.statistics();
      const closed = coordinator.close(closeOptions);
      await Promise.all(
        children.map((child, id) => {
          if (closeOptions?.suspended || !nodes[id].connected) child.kill();
          return child.waitForExit();
        }),
      );
      process.off('exit', killAll);
      await closed;
    },
  };
}

function shareThreads(threads: number, nodes: number): { instance: string; name: string; threads: number }[] {
  return Array.from({ length: nodes }, (_, id) => ({
    instance: randomUUID(),
    name: nodes === 1 ? hostname() : `${hostname()}/${id}`,
    threads: Math.max(Math.min(1, threads), Math.floor(threads / nodes) + (id < threads % nodes ? 1 : 0)),
  }));
}

/** The nodes deal out this process's devices. */
function shareGpus({ gpu, gpuShare = { index: 0, count: 1 } }: GpuChoice, id: number, nodes: number): GpuChoice {
  return { gpu, gpuShare: { index: gpuShare.index + id * gpuShare.count, count: nodes * gpuShare.count } };
}

/** A node checks its GPUs before it joins, which may take minutes. One that cannot have them fails the whole farm. */
async function allJoined(coordinator: Coordinator, children: ChildNode[], signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const joins = children.map(
    (child, id) =>
      new Promise<void>((resolve, reject) => {
        coordinator.on('join', ({ node }) => node.id === id && resolve());
        signal?.addEventListener('abort', () => reject(signal.reason));
        void child.exited.then((reason) => reject(new FarmError('bad-option', reason)));
      }),
  );
  await Promise.all(joins);
}

/** Reports children that die. Resolves once each has joined or died. */
function supervise(coordinator: Coordinator, children: ChildNode[], othersMayJoin: boolean): Promise<void> {
  const { nodes } = coordinator.statistics();
  const starting = new Set(children.keys());
  let alive = children.length;
  return new Promise((resolve) => {
    const started = (id: number): void => {
      starting.delete(id);
      if (starting.size === 0) resolve();
    };
    if (alive === 0) resolve();
    setTimeout(resolve, MAX_START_MS).unref();
    coordinator.on('join', ({ node }) => started(node.id));
    for (const [id, child] of children.entries()) {
      void child.exited.then((reason) => {
        const message = `${describeNode(nodes[id])} has ended: ${reason}`;
        if (--alive > 0 || othersMayJoin) coordinator.emit('warning', message);
        else coordinator.end(new FarmError('no-workers', `no workers are left; ${message}`));
        started(id);
      });
    }
  });
}
