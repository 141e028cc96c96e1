import { Box3, Vector3 } from 'three';
import { reachOf } from '../camera/extent.js';
import type { FlatMesh, Model } from '../flat-scene.js';
import { memo } from './objects.js';

/** Vertices that one pass over a model may visit. Beyond this, copies count as their boxes, which errs on the large side. */
export const MAX_VISITED_VERTICES = 6_000_000;

const boxes = new WeakMap<FlatMesh, Box3>();

export function boxOfMesh(mesh: FlatMesh): Box3 {
  return memo(boxes, mesh, () => new Box3().setFromArray(mesh.stored?.outline ?? mesh.positions));
}

/** The axis-aligned bounds. They are empty if the model is. */
export function boundsOf(model: Model): Box3 {
  // Adding 0 turns −0 into 0.
  const corner = (sign: number): Vector3 =>
    new Vector3().fromArray([0, 1, 2].map((axis) => sign * reachAlong(model, axis, sign) + 0));
  return new Box3(corner(-1), corner(1));
}

function reachAlong({ meshes, instances }: Model, axis: number, sign: number): number {
  let reach = -Infinity;
  let budget = MAX_VISITED_VERTICES;
  for (const { mesh, matrices: m } of instances) {
    const { min, max } = boxOfMesh(meshes[mesh]);
    for (let i = axis; i < m.length; i += 16) {
      // The direction in the mesh's own space, and how far the mesh's origin lies along it.
      const [u, v, w, origin] = [sign * m[i], sign * m[i + 4], sign * m[i + 8], sign * m[i + 12]];
      const boxReach = origin + u * (u > 0 ? max : min).x + v * (v > 0 ? max : min).y + w * (w > 0 ? max : min).z;
      if (boxReach <= reach) continue;
      const boxIsExact = u * v === 0 && v * w === 0 && w * u === 0;
      if (boxIsExact || budget <= 0) {
        reach = boxReach;
      } else {
        const { positions } = meshes[mesh];
        budget -= positions.length / 3;
        reach = Math.max(reach, origin + reachOf(positions, u, v, w));
      }
    }
  }
  return reach;
}
