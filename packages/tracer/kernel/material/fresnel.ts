import { maxf } from '../math/scalar';
import { lerp } from '../math/vector';

/** The reflectance of a clear coat, whose index of refraction is 1.5, at normal incidence. */
export const COAT_F0: f32 = 0.04;

/**
 * How far reflectance has risen from its value at normal incidence to its value at grazing.
 * @inline
 */
export function schlickWeight(cosine: f32): f32 {
  const m = maxf(0, 1 - cosine);
  return m * m * (m * m) * m;
}

/** @inline */
export function schlick(f0: v128, f90: v128, cosine: f32): v128 {
  return lerp(f0, f90, schlickWeight(cosine));
}
