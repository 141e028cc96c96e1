import { type CheckedGpu, type Tracer, TracerError } from '@rayfabric/tracer';
import { fitName, MAX_SPEED } from '../protocol.js';
import type { Done, Engine } from './engine.js';
import { tracerEngine } from './tracer-engine.js';

/** So that a node's hello, with eight of them, fits in a message's header. */
const MAX_NAME = 40;

/** The scheduler sees one very fast thread, so a GPU's tiles are large, and it holds the next while it renders one. */
export function gpuEngine(tracer: Tracer, { gpu, speed }: CheckedGpu): Engine {
  const engine = tracerEngine(tracer, gpu);
  const declared = Math.min(MAX_SPEED, Math.max(1 / MAX_SPEED, Number(speed.toPrecision(2))));
  return {
    info: { kind: 'gpu', name: fitName(gpu.info.name.slice(0, MAX_NAME)), threads: 1, speed: declared },
    open(manifest, onFailure) {
      // What goes wrong on a device would go wrong again, so it gives up the scene and not just the tile.
      const watched =
        (done: Done): Done =>
        (outcome) => {
          if (outcome instanceof TracerError && outcome.code === 'gpu-failed') onFailure?.(outcome);
          done(outcome);
        };
      const scene = engine.open(manifest);
      return {
        render: (order, done) => scene.render(order, watched(done)),
        share(first) {
          const share = scene.share(first);
          return { refine: (order, done) => share.refine(order, watched(done)), release: () => share.release() };
        },
        release: () => scene.release(),
      };
    },
  };
}
