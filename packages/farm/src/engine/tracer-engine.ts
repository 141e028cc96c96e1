import { decodeTile, encodeTile } from '@rayfabric/film';
import type { Gpu, Manifest, PackedScene, Tracer } from '@rayfabric/tracer';
import {
  type Cancel,
  type Done,
  type DrawOrder,
  type Engine,
  type EngineShare,
  processorInfo,
  type Rendered,
  type TileOrder,
} from './engine.js';

/** Renders on the tracer's threads, or else on `gpu`. */
export function tracerEngine(tracer: Tracer, gpu?: Gpu): Engine {
  return {
    info: processorInfo(tracer.threads),
    open(manifest) {
      const scene = tracer.open(manifest);
      try {
        gpu?.checkScene(scene);
      } catch (error) {
        scene.release();
        throw error;
      }
      return {
        render: (order, done) => cancellable((signal) => renderTile(tracer, scene, order, { signal, gpu }), done),
        share: (order) => openShare(tracer, manifest, order, gpu),
        release: () => scene.release(),
      };
    },
  };
}

function cancellable(work: (signal: AbortSignal) => Promise<Rendered>, done: Done): Cancel {
  const cancelled = new AbortController();
  const report = (outcome: Rendered | Error): void => {
    if (!cancelled.signal.aborted) done(outcome);
    else if ('bytes' in outcome) outcome.release?.();
  };
  work(cancelled.signal).then(report, report);
  // A reason of our own spares making an exception and its stack.
  return () => cancelled.abort(CANCELLED);
}

const CANCELLED = new Error('the work was cancelled');

async function renderTile(
  tracer: Tracer,
  scene: PackedScene,
  order: TileOrder,
  options: { signal: AbortSignal; gpu?: Gpu },
): Promise<Rendered> {
  const { settings, format, rect, sampleStart, sampleEnd } = order;
  const earlierSums = order.earlierSums && decodeTile(order.earlierSums as Uint8Array, sampleStart, 'f32');
  const work = { rect, sampleStart, sampleEnd, earlierSums, listsPages: order.listsPages };
  const { sums, ...tile } = await tracer.renderInPlace(scene, settings, work, options);
  return { ...tile, bytes: encodeTile(sums, sampleEnd, format) };
}

function openShare(tracer: Tracer, manifest: Manifest, { settings, stripes }: DrawOrder, gpu?: Gpu): EngineShare {
  const accumulator = tracer.accumulator(settings, stripes);
  const scene = tracer.open(manifest);
  /** A cancelled refinement has the memory until its threads have noticed. */
  let idle: Promise<unknown> = Promise.resolve();
  const refine = async ({ sampleStart, sampleEnd, look }: DrawOrder, signal: AbortSignal): Promise<Rendered> => {
    const effort = accumulator.refine(scene, { sampleStart, sampleEnd, look }, { signal, gpu });
    idle = Promise.allSettled([effort]);
    return { ...(await effort), bytes: accumulator.pixels };
  };
  return {
    refine: (order, done) => cancellable((signal) => refine(order, signal), done),
    release() {
      scene.release();
      void idle.then(() => accumulator.release());
    },
  };
}
