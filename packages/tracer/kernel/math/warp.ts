import { unitCircle } from './functions';
import { safeSqrt } from './scalar';
import { scale, withZ } from './vector';

// Maps from the unit square, [0, 1)², to the shapes that get sampled.

/**
 * A uniform point (x, y, 0) of the unit disk.
 * @inline
 */
export function uniformDisk(u: f32, v: f32): v128 {
  return scale(unitCircle(v), Mathf.sqrt(u));
}

/**
 * A direction about +z with density z / π.
 * @inline
 */
export function cosineHemisphere(u: f32, v: f32): v128 {
  return withZ(uniformDisk(u, v), Mathf.sqrt(1 - u));
}

/**
 * The direction at height `z`, `turns` of the way round the z axis. A uniform `z` gives a uniform direction.
 * @inline
 */
export function directionAtHeight(z: f32, turns: f32): v128 {
  return withZ(scale(unitCircle(turns), safeSqrt(1 - z * z)), z);
}
