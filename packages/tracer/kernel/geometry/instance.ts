import { add, mul, splatX, splatY, splatZ, sub } from '../math/vector';
import { bytesOf } from '../memory';

/** 3 × 3, by columns. */
@unmanaged
export class Matrix {
  x: v128;
  y: v128;
  z: v128;

  /** @inline */
  times(v: v128): v128 {
    return add(add(mul(this.x, splatX(v)), mul(this.y, splatY(v))), mul(this.z, splatZ(v)));
  }

  /**
   * The half-size of the box that holds a transformed box of half-size `radius`.
   * @inline
   */
  reach(radius: v128): v128 {
    const xy = add(mul(f32x4.abs(this.x), splatX(radius)), mul(f32x4.abs(this.y), splatY(radius)));
    return add(xy, mul(f32x4.abs(this.z), splatZ(radius)));
  }
}

export const INSTANCE_BYTES: u32 = bytesOf<Instance>();

/**
 * One copy of a mesh. A merged instance has its triangles in the world's own BVH, already transformed; any other
 * shares a BVH in object space with the other copies.
 */
@unmanaged
export class Instance {
  material: u32;
  mesh: u32;
  /** Which BVH it shares; −1 if it is merged. */
  geometry: i32;
  /** The number among emitters of its first triangle; −1 if it is not sampled as a light. */
  firstEmitter: i32;
  /** −1 if its transform mirrors, and otherwise 1. */
  handedness: f32;
  /** Its place in the scene's list. */
  number: u32;
  /** The Cryptomatte id of its object. */
  id: f32;
  /** Multiplies the base colour. */
  color: v128;
  translation: v128;
  /** The columns of three matrices. */
  toWorldX: v128;
  toWorldY: v128;
  toWorldZ: v128;
  toObjectX: v128;
  toObjectY: v128;
  toObjectZ: v128;
  normalToWorldX: v128;
  normalToWorldY: v128;
  normalToWorldZ: v128;

  /** @inline */
  get toWorld(): Matrix {
    return changetype<Matrix>(changetype<usize>(this) + offsetof<Instance>('toWorldX'));
  }

  /** @inline */
  get toObject(): Matrix {
    return changetype<Matrix>(changetype<usize>(this) + offsetof<Instance>('toObjectX'));
  }

  /**
   * Keeps directions but not lengths.
   * @inline
   */
  get normalToWorld(): Matrix {
    return changetype<Matrix>(changetype<usize>(this) + offsetof<Instance>('normalToWorldX'));
  }

  /** @inline */
  get isMerged(): bool {
    return this.geometry < 0;
  }

  /** @inline */
  pointToWorld(point: v128): v128 {
    return add(this.toWorld.times(point), this.translation);
  }

  /** @inline */
  pointToObject(point: v128): v128 {
    return this.toObject.times(sub(point, this.translation));
  }

  /**
   * The size of the numbers met in transforming a point of the given size, to which its rounding is proportional.
   * @inline
   */
  magnitudeInWorld(magnitude: v128): v128 {
    return add(this.toWorld.reach(magnitude), f32x4.abs(this.translation));
  }
}

let instances: usize = 0;
let meshTable: usize = 0;
let geometryTable: usize = 0;

/** Merged instances come first, in the order of their parts. The tables hold addresses. */
export function bindInstances(instancesBlob: usize, meshes: usize, geometries: usize): void {
  instances = instancesBlob;
  meshTable = meshes;
  geometryTable = geometries;
}

/** @inline */
export function instanceAt(index: u32): Instance {
  return changetype<Instance>(instances + index * INSTANCE_BYTES);
}

/** @inline */
export function geometryRoot(instance: Instance): usize {
  return load<usize>(geometryTable + instance.geometry * 4);
}

/** @inline */
export function meshAddress(instance: Instance): usize {
  return load<usize>(meshTable + instance.mesh * 4);
}
