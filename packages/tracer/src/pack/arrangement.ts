import type { FlatScene } from '@rayfabric/scene';
import { triangleCount } from '@rayfabric/scene/triangle-count';
import { affineAt, determinant, largestEntry } from './affine.js';

// Rays are quickest through one BVH over all triangles, but that stores each copy of a mesh and must be rebuilt when
// anything in it moves. This decides which copies are merged into that BVH, and which share a BVH of their mesh's.

/** Triangles that may be added to the scene by merging meshes that have several copies. */
const DUPLICATION_BUDGET = 100_000;
/** A transform that leaves less of a volume than this has no inverse worth the name. */
const MIN_VOLUME = 1e-9;

/** One copy of a mesh: `scene.instances[group]`'s matrix number `copy`. */
export interface Copy {
  group: number;
  copy: number;
}

export interface Arrangement {
  merged: Copy[];
  shared: Copy[];
  /** For each mesh that has shared copies, by its index in the scene, the number of its BVH. */
  geometries: Map<number, number>;
}

export { triangleCount };

/** The meshes whose still copies are worth merging, cheapest first. */
function meshesToMerge({ meshes, instances }: FlatScene): Set<number> {
  const stillCopies = meshes.map(() => 0);
  for (const { mesh, matrices, moving } of instances) if (!moving) stillCopies[mesh] += matrices.length / 16;
  const costs = meshes.map((mesh, index) => ({
    index,
    added: Math.max(0, stillCopies[index] - 1) * triangleCount(mesh),
  }));
  const chosen = new Set<number>();
  let budget = DUPLICATION_BUDGET;
  for (const { index, added } of costs.sort((a, b) => a.added - b.added)) {
    if (added > budget) break;
    budget -= added;
    chosen.add(index);
  }
  return chosen;
}

function isFlattened(matrices: Float64Array, copy: number): boolean {
  const { linear } = affineAt(matrices, copy);
  const size = largestEntry(linear);
  return !(Math.abs(determinant(linear)) > MIN_VOLUME * size * size * size);
}

export function arrange(scene: FlatScene): Arrangement {
  const mergeable = meshesToMerge(scene);
  const arrangement: Arrangement = { merged: [], shared: [], geometries: new Map() };
  const { merged, shared, geometries } = arrangement;
  scene.instances.forEach(({ mesh, matrices, moving }, group) => {
    for (let copy = 0; copy < matrices.length / 16; copy++) {
      // Scaling to nothing is how animations and instanced meshes hide a copy.
      if (largestEntry(affineAt(matrices, copy).linear) === 0) continue;
      if ((!moving && mergeable.has(mesh)) || isFlattened(matrices, copy)) {
        merged.push({ group, copy });
      } else {
        shared.push({ group, copy });
        if (!geometries.has(mesh)) geometries.set(mesh, geometries.size);
      }
    }
  });
  return arrangement;
}
