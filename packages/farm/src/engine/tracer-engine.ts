import { encodeTile } from '@rayfabric/film';
import { ADAPTIVE_PATCH, type PackedScene, type Rect, type Tracer, workItemCount } from '@rayfabric/tracer';
import type { Assignment } from '../protocol.js';
import { type Engine, processorInfo, type RenderedTile } from './engine.js';

export function tracerEngine(tracer: Tracer): Engine {
  return {
    info: processorInfo(tracer.threads),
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
  const count = Math.min(tracer.threads, workItemCount({ rect, sampleStart, sampleEnd }));
  const strips = await Promise.all(
    stripsOf(rect, count).map((rect) => tracer.render(scene, settings, { rect, sampleStart, sampleEnd }, { signal })),
  );
  const total = (key: 'work' | 'seconds'): number => strips.reduce((sum, strip) => sum + strip[key], 0);
  const encoded = strips.map(({ sums }) => encodeTile(sums, sampleEnd - sampleStart, format));
  return { bytes: count === 1 ? encoded[0] : Buffer.concat(encoded), work: total('work'), seconds: total('seconds') };
}

function stripsOf(rect: Rect, count: number): Rect[] {
  if (count === 1) return [rect];
  const rows = Math.ceil(rect.height / count / ADAPTIVE_PATCH) * ADAPTIVE_PATCH;
  const bottom = rect.y + rect.height;
  const strips = [];
  for (let y = rect.y, end = y - (y % ADAPTIVE_PATCH) + rows; y < bottom; y = end, end += rows) {
    strips.push({ ...rect, y, height: Math.min(end, bottom) - y });
  }
  return strips;
}
