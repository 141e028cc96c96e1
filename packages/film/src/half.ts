// IEEE 754 half precision, which Node has no array for before version 24.
const SIGN = 0x8000;
const LARGEST = 65504;
const SMALLEST_NORMAL = 1 / 16384;
/** Below the smallest normal, halves are whole multiples of 2^-24. */
const SUBNORMAL_STEPS = 1 << 24;
const DROPPED_BITS = 13;
/** A float's exponent is biased by 127, and a half's by 15. */
const REBIAS = (127 - 15) << 10;

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** The nearest half; anything too large becomes the largest, not infinity. */
export function toHalf(value: number): number {
  const sign = value < 0 ? SIGN : 0;
  const size = Math.abs(value);
  if (size < SMALLEST_NORMAL) return sign | Math.round(size * SUBNORMAL_STEPS);
  float[0] = Math.min(size, LARGEST);
  return sign | (((bits[0] + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS) - REBIAS);
}

export function fromHalf(half: number): number {
  const size = half & ~SIGN;
  bits[0] = (size + REBIAS) << DROPPED_BITS;
  const value = size < SMALLEST_NORMAL * SUBNORMAL_STEPS ? size / SUBNORMAL_STEPS : float[0];
  return half & SIGN ? -value : value;
}
