import type { StoredMesh, Vector } from '@rayfabric/scene';
import { scale, subtract, transform } from './affine.js';
import { type Part, trianglesIn } from './parts.js';

// The world's BVH is a list of pieces that are joined when the scene is opened, so it can be built a batch of parts at a
// time. Its bytes then depend on the batches, which depend on the scene alone.

export const BATCH_TRIANGLES = 2 ** 20;
/** However few its triangles, a streamed scene is built in the same way. */
const MIN_BATCHES = 4;

/** The parts that are in memory together, and those that are on disk in spatially compact batches. */
export function batchesOf(world: readonly Part[]): Part[][] {
  const [stored, held] = [world.filter(({ mesh }) => mesh.stored), world.filter(({ mesh }) => !mesh.stored)];
  if (stored.length === 0) return [held];
  const batches = divide(stored, Math.min(BATCH_TRIANGLES, trianglesIn(stored) / MIN_BATCHES));
  return held.length > 0 ? [held, ...batches] : batches;
}

/** At the median of the parts' centres, along the axis on which those spread the most. */
function divide(parts: Part[], maxTriangles: number): Part[][] {
  if (parts.length === 1 || trianglesIn(parts) <= maxTriangles) return [parts];
  const centres = parts.map(centreOf);
  const spreads = [0, 1, 2].map((axis) => {
    const places = Float64Array.from(centres, (centre) => centre[axis]).sort();
    return places[places.length - 1] - places[0];
  });
  const axis = Math.max(0, spreads.indexOf(Math.max(...spreads)));
  const sorted = [...parts.keys()].sort((a, b) => centres[a][axis] - centres[b][axis]).map((index) => parts[index]);
  const half = sorted.length >> 1;
  return [sorted.slice(0, half), sorted.slice(half)].flatMap((side) => divide(side, maxTriangles));
}

function centreOf({ mesh, transform: toWorld }: Part): Vector {
  const { min, max } = (mesh.stored as StoredMesh).bounds;
  return transform(toWorld, subtract(max, scale(subtract(max, min), 0.5)));
}
