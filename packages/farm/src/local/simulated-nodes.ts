import type { PageRun } from '@rayfabric/tracer';
import type { FarmOptions } from '../api.js';
import type { FrameOrder } from '../coordinator/frames.js';
import { tracerEngine } from '../engine/tracer-engine.js';
import { originIn } from '../paging/page-server.js';
import type { LocalNodes } from './local-nodes.js';
import { RealShares } from './real-shares.js';
import { RenderAhead } from './render-ahead.js';
import { SimulatedCluster, type SimulatedNode } from './simulated-cluster.js';
import { SimulatedMemory } from './simulated-memory.js';
import { SimulatedPaging, sizeOnly } from './simulated-paging.js';

/** On `sim`: each node is one simulated thread, and the tracer's real threads render for all of them. */
export async function startSimulatedNodes(options: FarmOptions, nodes: number): Promise<LocalNodes> {
  const { tracer, transport, waitForWorkersMs, memory = tracer.memory } = options;
  const engine = tracerEngine(tracer);
  // A node that is alone is this machine, which has the pages on its disk.
  const ahead: RenderAhead = new RenderAhead(engine, () => coordinator.upcoming(), nodes > 1);
  const shares = new RealShares(engine);
  const blobs = new SimulatedMemory(tracer.blobs, nodes);
  const node = (): SimulatedNode => ({
    threads: 1,
    speed: 1,
    blobs,
    tile: (order) => ahead.tile(order),
    share: (order, manifest) => shares.open(order, manifest),
    paging: new SimulatedPaging(memory, 1, (manifest) => tracer.pages.wouldPage(manifest)),
  });
  const pages = { ...originIn(tracer), read: ({ byteLength }: PageRun) => sizeOnly(byteLength) };
  const cluster = await SimulatedCluster.create(transport, nodes);
  const { fabric } = cluster;
  const coordinator = await fabric.run(() =>
    cluster.start(Array.from({ length: nodes }, node), { blobs: tracer.blobs, pages, waitForWorkersMs }),
  );

  return {
    coordinator,
    join: undefined,
    ready: Promise.resolve(),
    async render(order, signal) {
      const merge: FrameOrder['merge'] = (task, bytes, nodeId) => {
        ahead.forget(task);
        order.merge(task, bytes, nodeId);
      };
      ahead.openFrame(order);
      return fabric.run(async () => {
        const startMs = fabric.clock.now();
        const rendering = coordinator.render({ ...order, merge }, signal);
        // The real threads need not idle while the scene's delivery is simulated.
        ahead.runAhead();
        await rendering.finally(() => ahead.closeFrame(order.frameId));
        return { simulatedSeconds: (fabric.clock.now() - startMs) / 1000 };
      });
    },
    draw: (display, request, signal) =>
      fabric.run(() => display.draw(request, signal).finally(() => shares.cancel(display.id))),
    run: (work) => fabric.run(work),
    close: () => fabric.run(() => coordinator.close()).finally(() => cluster.close()),
  };
}
