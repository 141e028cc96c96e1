import { maxf } from './scalar';

// A point, direction or rgb colour is a v128 of four floats. The functions here ignore the fourth lane's value.

/** @inline */
export function vec3(x: f32, y: f32, z: f32): v128 {
  return f32x4(x, y, z, 0);
}

/** @inline */
export function splat(value: f32): v128 {
  return f32x4.splat(value);
}

/** @inline */
export function getX(v: v128): f32 {
  return f32x4.extract_lane(v, 0);
}

/** @inline */
export function getY(v: v128): f32 {
  return f32x4.extract_lane(v, 1);
}

/** @inline */
export function getZ(v: v128): f32 {
  return f32x4.extract_lane(v, 2);
}

/** @inline */
export function getW(v: v128): f32 {
  return f32x4.extract_lane(v, 3);
}

/** @inline */
export function withZ(v: v128, z: f32): v128 {
  return f32x4.replace_lane(v, 2, z);
}

/** @inline */
export function withW(v: v128, w: f32): v128 {
  return f32x4.replace_lane(v, 3, w);
}

/** @inline */
export function splatX(v: v128): v128 {
  return v128.shuffle<f32>(v, v, 0, 0, 0, 0);
}

/** @inline */
export function splatY(v: v128): v128 {
  return v128.shuffle<f32>(v, v, 1, 1, 1, 1);
}

/** @inline */
export function splatZ(v: v128): v128 {
  return v128.shuffle<f32>(v, v, 2, 2, 2, 2);
}

/** @inline */
export function splatW(v: v128): v128 {
  return v128.shuffle<f32>(v, v, 3, 3, 3, 3);
}

/** @inline */
export function add(a: v128, b: v128): v128 {
  return f32x4.add(a, b);
}

/** @inline */
export function sub(a: v128, b: v128): v128 {
  return f32x4.sub(a, b);
}

/** @inline */
export function mul(a: v128, b: v128): v128 {
  return f32x4.mul(a, b);
}

/** @inline */
export function div(a: v128, b: v128): v128 {
  return f32x4.div(a, b);
}

/** @inline */
export function negate(v: v128): v128 {
  return f32x4.neg(v);
}

/** @inline */
export function scale(v: v128, factor: f32): v128 {
  return mul(v, splat(factor));
}

/**
 * a + b × factor.
 * @inline
 */
export function addScaled(a: v128, b: v128, factor: f32): v128 {
  return add(a, scale(b, factor));
}

/** @inline */
export function lerp(a: v128, b: v128, t: f32): v128 {
  return addScaled(a, sub(b, a), t);
}

/**
 * Each lane held between `low` and `high`; NaN becomes `low`.
 * @inline
 */
export function clamp4(v: v128, low: v128, high: v128): v128 {
  return f32x4.pmin(high, f32x4.pmax(low, v));
}

/** @inline */
export function dot(a: v128, b: v128): f32 {
  const product = mul(a, b);
  return getX(product) + getY(product) + getZ(product);
}

/**
 * The dot products of `v` with `a`, `b` and `c`, at little more than the cost of one.
 * @inline
 */
export function dotEach(v: v128, a: v128, b: v128, c: v128): v128 {
  const va = mul(v, a);
  const vb = mul(v, b);
  const vc = mul(v, c);
  const low = v128.shuffle<f32>(va, vb, 0, 4, 1, 5);
  const high = v128.shuffle<f32>(va, vb, 2, 6, 3, 7);
  const xy = add(v128.shuffle<f32>(low, vc, 0, 1, 4, 4), v128.shuffle<f32>(low, vc, 2, 3, 5, 5));
  return add(xy, v128.shuffle<f32>(high, vc, 0, 1, 6, 6));
}

/** @inline */
function yzx(v: v128): v128 {
  return v128.shuffle<f32>(v, v, 1, 2, 0, 3);
}

/** @inline */
export function cross(a: v128, b: v128): v128 {
  return yzx(sub(mul(a, yzx(b)), mul(yzx(a), b)));
}

/** @inline */
export function lengthSquared(v: v128): f32 {
  return dot(v, v);
}

/** @inline */
export function length(v: v128): f32 {
  return Mathf.sqrt(dot(v, v));
}

/** @inline */
export function normalize(v: v128): v128 {
  return div(v, splat(length(v)));
}

/**
 * `fallback` where `v` has no direction: zero, infinite or NaN.
 * @inline
 */
export function normalizeOr(v: v128, fallback: v128): v128 {
  const squared = dot(v, v);
  return squared > f32.MIN_NORMAL_VALUE && squared < f32.MAX_VALUE ? div(v, splat(Mathf.sqrt(squared))) : fallback;
}

/**
 * Mirrors `v`, which points away from the surface, about the unit `normal`.
 * @inline
 */
export function reflect(v: v128, normal: v128): v128 {
  return sub(scale(normal, 2 * dot(v, normal)), v);
}

/** @inline */
export function maxComponent(v: v128): f32 {
  return maxf(maxf(getX(v), getY(v)), getZ(v));
}

/** @inline */
export function average(v: v128): f32 {
  return (getX(v) + getY(v) + getZ(v)) * <f32>(1.0 / 3.0);
}

/** @inline */
export function luminance(rgb: v128): f32 {
  return dot(rgb, f32x4(0.2126, 0.7152, 0.0722, 0));
}

/**
 * Whether no channel is above zero.
 * @inline
 */
export function isBlack(rgb: v128): bool {
  return (i32x4.bitmask(f32x4.gt(rgb, splat(0))) & 0b111) === 0;
}

/**
 * The sum of all four lanes.
 * @inline
 */
export function sumLanes(v: v128): f32 {
  const pairs = add(v, v128.shuffle<f32>(v, v, 2, 3, 2, 3));
  return getX(pairs) + getY(pairs);
}

/**
 * Each lane becomes the sum of itself and those before it.
 * @inline
 */
export function runningSums(v: v128): v128 {
  const pairs = add(v, v128.shuffle<f32>(splat(0), v, 3, 4, 5, 6));
  return add(pairs, v128.shuffle<f32>(splat(0), pairs, 2, 3, 4, 5));
}
