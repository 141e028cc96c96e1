export const PI: f32 = Mathf.PI;
export const TWO_PI: f32 = 2 * PI;
export const INV_PI: f32 = 1 / PI;
/** The largest f32 below 1. */
export const ONE_MINUS_EPSILON: f32 = 0.99999994;

// WebAssembly's own min and max order NaNs and signed zeros, which costs a dozen instructions; the SIMD pseudo-minimum
// is one. Both give `a` when either argument is NaN.

/** @inline */
export function minf(a: f32, b: f32): f32 {
  return f32x4.extract_lane(f32x4.pmin(f32x4.splat(a), f32x4.splat(b)), 0);
}

/** @inline */
export function maxf(a: f32, b: f32): f32 {
  return f32x4.extract_lane(f32x4.pmax(f32x4.splat(a), f32x4.splat(b)), 0);
}

/**
 * NaN becomes `low`.
 * @inline
 */
export function clamp(value: f32, low: f32, high: f32): f32 {
  return minf(high, maxf(low, value));
}

/** @inline */
export function square(value: f32): f32 {
  return value * value;
}

/** @inline */
export function mix(a: f32, b: f32, t: f32): f32 {
  return a + (b - a) * t;
}

/**
 * The square root of something that only rounding can have made negative.
 * @inline
 */
export function safeSqrt(value: f32): f32 {
  return Mathf.sqrt(maxf(0, value));
}
