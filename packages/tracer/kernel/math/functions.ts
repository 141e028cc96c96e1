import { PI } from './scalar';
import { add, div, getX, mul, splat, sub } from './vector';

// Short polynomials, good to about 1e-6, four lanes at a time. They are several times faster than Mathf's.

// Coefficients start with the highest power's. They are in memory because V8 takes four instructions to build a vector
// constant, and one to load it.
const SINE = memory.data<f32>([39.536705, -76.549782, 81.601006, -41.341656, 6.2831852]);
/** Abramowitz and Stegun, 4.4.49. */
const ARCTANGENT = memory.data<f32>([
  0.0028662257, -0.016165737, 0.042909614, -0.07528964, 0.10656264, -0.14208899, 0.19993551, -0.33333145, 1,
]);
// biome-ignore lint/suspicious/noApproximativeNumericConstant: a fitted coefficient
const POWER_OF_TWO = memory.data<f32>([0.001340043, 0.009676036, 0.05550327, 0.24022107, 0.6931472, 1]);
const LOGARITHM = memory.data<f32>([2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2]);

/** @inline */
function horner(x: v128, higherTerms: v128, coefficients: usize, index: u32): v128 {
  return add(mul(x, higherTerms), v128.load32_splat(coefficients + index * 4));
}

/** @inline */
function cubic(x: v128, coefficients: usize): v128 {
  const linear = horner(x, v128.load32_splat(coefficients), coefficients, 1);
  return horner(x, horner(x, linear, coefficients, 2), coefficients, 3);
}

/** @inline */
function quartic(x: v128, coefficients: usize): v128 {
  return horner(x, cubic(x, coefficients), coefficients, 4);
}

/**
 * sin(2π × turns) in each lane.
 * @inline
 */
export function sinTurns4(turns: v128): v128 {
  const centred = sub(turns, f32x4.nearest(turns));
  const x = f32x4.pmax(f32x4.pmin(centred, sub(splat(0.5), centred)), sub(splat(-0.5), centred));
  return mul(x, quartic(mul(x, x), SINE));
}

/**
 * The point (cos, sin, 0) that lies `turns` of the way round the unit circle.
 * @inline
 */
export function unitCircle(turns: f32): v128 {
  return sinTurns4(f32x4(turns + 0.25, turns, 0, 0));
}

/**
 * atan2 in each lane; 0 at the origin.
 * @inline
 */
export function atan2x4(y: v128, x: v128): v128 {
  const absX = f32x4.abs(x);
  const absY = f32x4.abs(y);
  const t = div(f32x4.pmin(absX, absY), f32x4.pmax(f32x4.pmax(absX, absY), splat(f32.MIN_NORMAL_VALUE)));
  const t2 = mul(t, t);
  const high = horner(t2, horner(t2, quartic(t2, ARCTANGENT), ARCTANGENT, 5), ARCTANGENT, 6);
  const octant = mul(t, horner(t2, horner(t2, high, ARCTANGENT, 7), ARCTANGENT, 8));
  const quadrant = v128.bitselect(sub(splat(PI / 2), octant), octant, f32x4.gt(absY, absX));
  const half = v128.bitselect(sub(splat(PI), quadrant), quadrant, f32x4.lt(x, splat(0)));
  return v128.or(half, v128.and(y, i32x4.splat(i32.MIN_VALUE)));
}

/** @inline */
export function atan2(y: f32, x: f32): f32 {
  return getX(atan2x4(splat(y), splat(x)));
}

/**
 * eˣ in each lane; exactly 0 below about −87.
 * @inline
 */
export function exp4(x: v128): v128 {
  const power = f32x4.pmin(splat(127), f32x4.pmax(splat(-127), mul(x, splat(Mathf.LOG2E))));
  const whole = f32x4.nearest(power);
  const f = sub(power, whole);
  const fraction = horner(f, quartic(f, POWER_OF_TWO), POWER_OF_TWO, 5);
  // Adding 2²³ leaves the biased exponent in the mantissa's low bits.
  return mul(fraction, i32x4.shl(add(whole, splat(8388608 + 127)), 23));
}

/** @inline */
export function exp(x: f32): f32 {
  return getX(exp4(splat(x)));
}

/**
 * The natural logarithm of each lane, which must not be negative; about −88 at 0.
 * @inline
 */
export function log4(x: v128): v128 {
  // Splits x into a power of two and a mantissa between √½ and √2, where the series for atanh converges quickly.
  const exponent = i32x4.shr_s(i32x4.sub(x, splat(Mathf.SQRT1_2)), 23);
  const mantissa = i32x4.sub(x, i32x4.shl(exponent, 23));
  const t = div(sub(mantissa, splat(1)), add(mantissa, splat(1)));
  const series = cubic(mul(t, t), LOGARITHM);
  return add(mul(t, series), mul(f32x4.convert_i32x4_s(exponent), splat(Mathf.LN2)));
}

/** @inline */
export function pow4(base: v128, exponent: v128): v128 {
  return exp4(mul(log4(base), exponent));
}
