import type { Bounds, FlatMesh, FlatScene, Vector } from '@rayfabric/scene';
import { affineAt, largest, largestEntry, scale, subtract, transform } from './affine.js';

// The kernel works in f32, which is only as fine as its numbers are small. So a scene far from its origin is moved to a
// nearer one, in doubles, and so is a mesh.

/** An origin is a point of a grid this much coarser than what must be resolved, so it is seldom other than zero. */
const WORLD_GRID = 64;
const MESH_GRID = 4;
/** An origin that spares packing stored meshes again may resolve two bits less than one near the camera. */
const MAX_STORED_ORIGIN_REACHES = 4 * WORLD_GRID;

interface Extent {
  centre: Vector;
  /** Half the longest side. */
  radius: number;
}

const extents = new WeakMap<Float32Array, Extent>();

function extentOfBounds({ min, max }: Bounds): Extent {
  const half = scale(subtract(max, min), 0.5);
  return { centre: subtract(max, half), radius: largest(half) };
}

/** The pieces of a mesh all have its extent: they must round a shared vertex alike, or rays would slip between them. */
function extentOf(mesh: FlatMesh): Extent {
  if (mesh.stored) return extentOfBounds(mesh.stored.wholeBounds);
  const { positions } = mesh;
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

/** It stays put while the camera moves about. */
export function worldOrigin(scene: FlatScene): Vector {
  const eye = affineAt(scene.camera.matrix, 0).translation;
  const closest = closestReach(scene, eye);
  const amid = amidStoredMeshes(scene);
  return amid && largest(subtract(amid, eye)) <= MAX_STORED_ORIGIN_REACHES * closest
    ? amid
    : snap(eye, WORLD_GRID * closest);
}

/** Where most of their triangles are. Packing them takes long, so a camera should seldom change it. */
function amidStoredMeshes({ meshes, instances }: FlatScene): Vector | undefined {
  const extents = instances.flatMap(({ mesh, matrices, moving }) => {
    const { stored } = meshes[mesh];
    if (!stored || moving) return [];
    const [{ centre, radius }, toWorld] = [extentOfBounds(stored.bounds), affineAt(matrices, 0)];
    return { centre: transform(toWorld, centre), radius: radius * largestEntry(toWorld.linear) };
  });
  if (extents.length === 0) return undefined;
  const median = (measure: (extent: Extent) => number): number =>
    Float64Array.from(extents, measure).sort()[extents.length >> 1];
  const [x, y, z] = [0, 1, 2].map((axis) => median(({ centre }) => centre[axis]));
  return snap([x, y, z], MESH_GRID * median(({ centre, radius }) => radius + largest(subtract(centre, [x, y, z]))));
}

/** The distance from the eye to the far side of the closest thing: the scale that must be resolved. */
function closestReach({ meshes, instances }: FlatScene, eye: Vector): number {
  let closest = Infinity;
  for (const { mesh, matrices } of instances) {
    const { centre, radius } = extentOf(meshes[mesh]);
    for (let copy = 0; copy < matrices.length / 16; copy++) {
      const toWorld = affineAt(matrices, copy);
      const reach = largest(subtract(transform(toWorld, centre), eye)) + radius * largestEntry(toWorld.linear);
      if (reach > 0 && reach < closest) closest = reach;
    }
  }
  return closest;
}
