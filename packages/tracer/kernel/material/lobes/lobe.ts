import { splat } from '../../math/vector';

// Every lobe is a record with these methods, on unit directions in world space that point away from the surface:
//
//   prepare(…)     takes its inputs, with the weights of the layers above already in its colour
//   evaluate(wi)   gives a response: the BSDF times |cos θi| in rgb, and the density of `sample` in the fourth lane
//   sample(u, v)   gives a direction, or `nothing()`
//
// A smooth lobe has no density. Its `evaluate` is never called, and it has a `smoothWeight` instead.

export enum Lobe {
  Diffuse,
  Specular,
  ThinWall,
  Glass,
  Sheen,
  Clearcoat,
  DiffuseTransmission,
  Count,
}

/**
 * No response, or no direction.
 * @inline
 */
export function nothing(): v128 {
  return splat(0);
}

/** A BSDF's record, its lobes' chances and each of its lobes have a slot of this size. */
export const SLOT_BYTES = 192;

/**
 * The specular lobe of the BSDF in which `lobe` is at `address`.
 * @inline
 */
export function specularBeside<T>(lobe: Lobe, address: usize): T {
  return changetype<T>(address - (lobe - Lobe.Specular) * SLOT_BYTES);
}
