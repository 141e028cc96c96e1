import { Matrix4, Vector3 } from 'three';
import type { UpAxis } from '../camera/up-axis.js';
import type { FlatInstances, FlatMesh } from '../flat-scene.js';
import { triangleCount } from '../triangle-count.js';

/** Triangles that all the measurements of a scene may visit. Later ones find nothing. */
const MAX_VISITED_TRIANGLES = 2_000_000;

/** How much of all directions a surface covers, seen from a point. Layers add up. */
export interface Cover {
  /** By the triangles that face away from the point. */
  outward: number;
  /** Those, less the ones that face it: 1 inside a closed mesh, −1 inside one that is inside out, and 0 outside both. */
  winding: number;
  /** The same, of the triangles above the point. */
  windingOverhead: number;
}

export class SolidAngles {
  private budget = MAX_VISITED_TRIANGLES;

  constructor(
    private readonly meshes: readonly FlatMesh[],
    private readonly up: UpAxis,
  ) {}

  of({ mesh, matrices }: FlatInstances, point: Vector3): Cover {
    const cover = { outward: 0, winding: 0, windingOverhead: 0 };
    const cost = triangleCount(this.meshes[mesh]) * (matrices.length / 16);
    if (cost > this.budget) return cover;
    this.budget -= cost;
    const { positions, indices } = this.meshes[mesh];
    const [a, b, c, toWorld] = [new Vector3(), new Vector3(), new Vector3(), new Matrix4()];
    const place = (corner: Vector3, index: number): Vector3 =>
      corner
        .fromArray(positions, 3 * indices[index])
        .applyMatrix4(toWorld)
        .sub(point)
        .normalize();
    for (let at = 0; at < matrices.length; at += 16) {
      const handedness = toWorld.fromArray(matrices, at).determinant() < 0 ? -1 : 1;
      for (let i = 0; i < indices.length; i += 3) {
        const share = handedness * shareOfSphere(place(a, i), place(b, i + 1), place(c, i + 2));
        cover.winding += share;
        cover.outward += Math.max(0, share);
        if (a[this.up] + b[this.up] + c[this.up] > 0) cover.windingOverhead += share;
      }
    }
    return cover;
  }
}

const normal = new Vector3();

/** Van Oosterom and Strackee's signed solid angle (1983) between three unit directions, over 4π. */
function shareOfSphere(a: Vector3, b: Vector3, c: Vector3): number {
  return Math.atan2(a.dot(normal.crossVectors(b, c)), 1 + a.dot(b) + b.dot(c) + c.dot(a)) / (2 * Math.PI);
}
