import { encodeTile } from '@rayfabric/film';
import type { PackedScene, Tracer } from '@rayfabric/tracer';
import type { Assignment } from '../protocol.js';
import type { Engine, RenderedTile } from './engine.js';

export function tracerEngine(tracer: Tracer): Engine {
  return {
    threads: tracer.threads,
    blobs: tracer.blobs,
    open(manifest) {
      const scene = tracer.open(manifest);
      return {
        render(assignment, done) {
          const cancelled = new AbortController();
          const report = (outcome: RenderedTile | Error): void => {
            if (!cancelled.signal.aborted) done(outcome);
          };
          renderTile(tracer, scene, assignment, cancelled.signal).then(report, report);
          return () => cancelled.abort();
        },
        release: () => scene.release(),
      };
    },
  };
}

async function renderTile(
  tracer: Tracer,
  scene: PackedScene,
  { settings, format, rect, sampleStart, sampleEnd }: Assignment,
  signal: AbortSignal,
): Promise<RenderedTile> {
  const { sums, work, seconds } = await tracer.render(scene, settings, { rect, sampleStart, sampleEnd }, { signal });
  return { bytes: encodeTile(sums, sampleEnd - sampleStart, format), work, seconds };
}
