import { aboutAxis } from '../math/basis';
import { exp4, log4, unitCircle } from '../math/functions';
import { safeSqrt, TWO_PI } from '../math/scalar';
import {
  add,
  div,
  getX,
  getY,
  getZ,
  mul,
  scale,
  splat,
  splatX,
  splatY,
  splatZ,
  sub,
  vec3,
  withZ,
} from '../math/vector';

// Von Mises–Fisher lobes, four to a record, one in each lane. A lobe is aimed at a point, so that it follows a bright
// patch as the place being lit moves (Ruppert and others 2020).

export const LANES: u32 = 4;
export const LOBES: u32 = 8;
export const LOBE_GROUPS: u32 = LOBES / LANES;

/** @inline */
export function laneOf(vector: usize, lane: u32): f32 {
  return load<f32>(vector + (lane << 2));
}

/** Four points, or four directions. */
@unmanaged
export class Vectors {
  x: v128;
  y: v128;
  z: v128;

  /** @inline */
  at(lane: u32): v128 {
    const x = changetype<usize>(this);
    return vec3(laneOf(x, lane), laneOf(x + offsetof<Vectors>('y'), lane), laneOf(x + offsetof<Vectors>('z'), lane));
  }

  set(lane: u32, v: v128): void {
    const x = changetype<usize>(this) + (lane << 2);
    store<f32>(x, getX(v));
    store<f32>(x, getY(v), offsetof<Vectors>('y'));
    store<f32>(x, getZ(v), offsetof<Vectors>('z'));
  }

  /** @inline */
  dot(v: v128): v128 {
    return add(add(mul(this.x, splatX(v)), mul(this.y, splatY(v))), mul(this.z, splatZ(v)));
  }

  /**
   * Becomes the unit vectors from `position` to `targets`.
   * @inline
   */
  aim(position: v128, targets: Vectors): void {
    const x = sub(targets.x, splatX(position));
    const y = sub(targets.y, splatY(position));
    const z = sub(targets.z, splatZ(position));
    const squared = add(add(mul(x, x), mul(y, y)), mul(z, z));
    const inverse = div(splat(1), f32x4.sqrt(f32x4.pmax(squared, splat(f32.MIN_NORMAL_VALUE))));
    this.x = mul(x, inverse);
    this.y = mul(y, inverse);
    this.z = mul(z, inverse);
  }
}

/** Its vectors are the points at which the lobes are aimed. */
@unmanaged
export class Lobes extends Vectors {
  /** The concentration, κ. */
  sharpness: v128;
  /** Each lobe's chance, times its density along its axis. */
  peak: v128;
  /** The running sum of the chances, over all of a mixture's lobes. */
  chanceSums: v128;

  shape(chances: v128, sharpness: v128): void {
    this.sharpness = sharpness;
    this.peak = div(mul(chances, sharpness), scale(massOnSphere(sharpness), TWO_PI));
  }

  /**
   * Each lobe's share of the density of a direction that has these cosines to their axes.
   * @inline
   */
  densities(cosines: v128): v128 {
    // Far from the axis the product would be denormal, which processors are slow at.
    return mul(this.peak, exp4(f32x4.pmax(splat(-40), mul(this.sharpness, sub(cosines, splat(1))))));
  }

  /** @inline */
  sample(lane: u32, axis: v128, u: f32, v: f32): v128 {
    const sharpness = splat(laneOf(changetype<usize>(this) + offsetof<Lobes>('sharpness'), lane));
    const drop = -getX(div(log4(sub(splat(1), scale(massOnSphere(sharpness), u))), sharpness));
    return aboutAxis(axis, withZ(scale(unitCircle(v), safeSqrt(drop * (2 - drop))), 1 - drop));
  }
}

/**
 * One less the cosine to the axis has an exponential distribution, which the sphere cuts off at 2.
 * @inline
 */
function massOnSphere(sharpness: v128): v128 {
  return sub(splat(1), exp4(scale(sharpness, -2)));
}
