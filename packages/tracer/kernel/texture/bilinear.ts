import { add, clamp4, mul, splat, splatX, splatY, sub } from '../math/vector';

// The parts of bilinear filtering that images and environment maps share. Vectors hold (x, y, x, y), in texels.

const TWO_TO_23: f32 = 8388608;

/** How an image's columns and rows continue past its edges. src/pack/texture.ts writes it. */
@unmanaged
export class Wrapping {
  period: v128;
  /** 0 on an axis that clamps. */
  inversePeriod: v128;
  /** An index i folds back to `mirror` − i; out of reach on an axis that does not mirror. */
  mirror: v128;
  last: v128;

  /**
   * The integer columns and rows (x₀, y₀, x₁, y₁) of the 2 × 2 texels that start at the whole numbers `corner`. All
   * three modes take the same branch-free path, and no input, however large or NaN, leaves the image.
   * @inline
   */
  indices(corner: v128): v128 {
    const index = add(corner, f32x4(0, 0, 1, 1));
    const repeats = f32x4.floor(mul(add(index, splat(0.5)), this.inversePeriod));
    const repeated = sub(index, mul(repeats, this.period));
    const inside = clamp4(f32x4.pmin(repeated, sub(this.mirror, repeated)), splat(0), this.last);
    // Adding 2²³ leaves a whole number in the mantissa, which is quicker than a saturating conversion.
    return i32x4.sub(add(inside, splat(TWO_TO_23)), splat(TWO_TO_23));
  }
}

/** @inline */
export function blend(topLeft: v128, topRight: v128, bottomLeft: v128, bottomRight: v128, fraction: v128): v128 {
  const top = add(topLeft, mul(sub(topRight, topLeft), splatX(fraction)));
  const bottom = add(bottomLeft, mul(sub(bottomRight, bottomLeft), splatX(fraction)));
  return add(top, mul(sub(bottom, top), splatY(fraction)));
}
