import type { FlatMesh, FlatScene, Vector } from '@rayfabric/scene';
import { affineAt, largest, largestEntry, subtract, transform } from './affine.js';

// The kernel works in f32, which is only as fine as its numbers are small. So a scene far from its origin is moved to a
// nearer one, in doubles, and so is a mesh.

/** An origin is a point of a grid this much coarser than what must be resolved, so it is seldom other than zero. */
const WORLD_GRID = 64;
const MESH_GRID = 4;

interface Extent {
  centre: Vector;
  /** Half the longest side. */
  radius: number;
}

const extents = new WeakMap<Float32Array, Extent>();

function extentOf({ positions }: FlatMesh): Extent {
  let extent = extents.get(positions);
  if (!extent) {
    const [x, y, z] = [0, 1, 2].map((axis) => {
      let low = positions[axis] ?? 0;
      let high = low;
      for (let i = axis; i < positions.length; i += 3) {
        if (positions[i] < low) low = positions[i];
        else if (positions[i] > high) high = positions[i];
      }
      return { middle: (low + high) / 2, reach: (high - low) / 2 };
    });
    extent = { centre: [x.middle, y.middle, z.middle], radius: Math.max(x.reach, y.reach, z.reach) };
    extents.set(positions, extent);
  }
  return extent;
}

/** The nearest point of a grid whose spacing is a power of two, and at least `spacing`. */
function snap(point: Vector, spacing: number): Vector {
  if (!(spacing > 0 && spacing < Infinity)) return [0, 0, 0];
  let step = 1;
  while (step > spacing) step /= 2;
  while (step < spacing) step *= 2;
  // Adding zero turns −0 into 0.
  const round = (value: number): number => Math.round(value / step) * step + 0;
  return [round(point[0]), round(point[1]), round(point[2])];
}

export function meshOrigin(mesh: FlatMesh): Vector {
  const { centre, radius } = extentOf(mesh);
  return snap(centre, MESH_GRID * radius);
}

/** Near the camera, as measured by the closest thing to it. It stays put while the camera moves about. */
export function worldOrigin({ meshes, instances, camera }: FlatScene): Vector {
  const eye = affineAt(camera.matrix, 0).translation;
  let closest = Infinity;
  for (const { mesh, matrices } of instances) {
    const { centre, radius } = extentOf(meshes[mesh]);
    for (let copy = 0; copy < matrices.length / 16; copy++) {
      const toWorld = affineAt(matrices, copy);
      const reach = largest(subtract(transform(toWorld, centre), eye)) + radius * largestEntry(toWorld.linear);
      if (reach > 0 && reach < closest) closest = reach;
    }
  }
  return snap(eye, WORLD_GRID * closest);
}
