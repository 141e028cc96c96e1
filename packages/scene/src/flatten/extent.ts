import { Box3, Vector3 } from 'three';
import type { FlatMesh } from '../flat-scene.js';
import type { Model } from './model.js';
import { memo } from './objects.js';

/** A shape as its support function: the greatest `direction · point` over its points, or −∞ if it has none. */
export type Extent = (direction: Vector3) => number;

/** Vertices that one query may visit. Beyond this, instances count as their boxes, which errs on the large side. */
const VERTEX_BUDGET = 6_000_000;
const TURNTABLE_SIDES = 16;

const boxes = new WeakMap<FlatMesh, Box3>();

export function boxOfMesh(mesh: FlatMesh): Box3 {
  return memo(boxes, mesh, () => new Box3().setFromArray(mesh.positions));
}

export function extentOf({ meshes, instances }: Model): Extent {
  return ({ x, y, z }) => {
    let reach = -Infinity;
    let budget = VERTEX_BUDGET;
    for (const { mesh, matrices: m } of instances) {
      const { positions } = meshes[mesh];
      const { min, max } = boxOfMesh(meshes[mesh]);
      for (let i = 0; i < m.length; i += 16) {
        // The direction in the mesh's own space, and how far the mesh's origin lies along it.
        const u = m[i] * x + m[i + 1] * y + m[i + 2] * z;
        const v = m[i + 4] * x + m[i + 5] * y + m[i + 6] * z;
        const w = m[i + 8] * x + m[i + 9] * y + m[i + 10] * z;
        const origin = m[i + 12] * x + m[i + 13] * y + m[i + 14] * z;
        const boxReach = origin + u * (u > 0 ? max : min).x + v * (v > 0 ? max : min).y + w * (w > 0 ? max : min).z;
        if (boxReach <= reach) continue;
        const boxIsExact = u * v === 0 && v * w === 0 && w * u === 0;
        if (boxIsExact || budget <= 0) {
          reach = boxReach;
        } else {
          budget -= positions.length / 3;
          reach = Math.max(reach, origin + reachOf(positions, u, v, w));
        }
      }
    }
    return reach;
  };
}

function reachOf(positions: Float32Array, x: number, y: number, z: number): number {
  let reach = -Infinity;
  for (let i = 0; i < positions.length; i += 3) {
    const along = positions[i] * x + positions[i + 1] * y + positions[i + 2] * z;
    if (along > reach) reach = along;
  }
  return reach;
}

export function unionOf(extents: readonly Extent[]): Extent {
  return (direction) => Math.max(...extents.map((extent) => extent(direction)));
}

/** The axis-aligned bounds. They are empty if the shape is. */
export function boxOf(extent: Extent): Box3 {
  const reach = (sign: number): Vector3 => {
    const [x, y, z] = [0, 1, 2].map((axis) => sign * extent(new Vector3().setComponent(axis, sign)) + 0);
    return new Vector3(x, y, z);
  };
  return new Box3(reach(-1), reach(1));
}

/** An upright cylinder that holds the shape however it turns about the vertical through `pivot`. */
export function sweptAbout(extent: Extent, pivot: Vector3): Extent {
  const { min, max } = boxOf(extent);
  const reaches = Array.from({ length: TURNTABLE_SIDES }, (_, side) => {
    const outward = new Vector3().setFromCylindricalCoords(1, (2 * Math.PI * side) / TURNTABLE_SIDES, 0);
    return extent(outward) - outward.dot(pivot);
  });
  const radius = Math.max(...reaches) / Math.cos(Math.PI / TURNTABLE_SIDES);
  return ({ x, y, z }) => x * pivot.x + z * pivot.z + radius * Math.sqrt(x * x + z * z) + y * (y > 0 ? max : min).y;
}
