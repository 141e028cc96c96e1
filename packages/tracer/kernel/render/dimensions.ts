import { getW, getX, getY, getZ } from '../math/vector';
import { hash } from './sampler';

// Which random numbers each decision of a path uses. The sampler gives them in numbered groups of four, and spreads the
// lowest groups best. `segment` counts a path's rays from 1.

/** The place in the pixel, then the place on the lens. Without a lens, the third number picks the wavelength. */
export const CAMERA_GROUP: u32 = 0;
/** The wavelength, when there is a lens. */
export const WAVELENGTH_GROUP: u32 = u32.MAX_VALUE;
/** The instant, when the shutter is open for a time. */
export const TIME_GROUP: u32 = u32.MAX_VALUE - 1;

/**
 * The light sample at the end of a segment.
 * @inline
 */
export function lightGroup(segment: u32): u32 {
  return 2 * segment - 1;
}

/**
 * The next direction there, and the roulette.
 * @inline
 */
export function scatterGroup(segment: u32): u32 {
  return 2 * segment;
}

/**
 * Whether a ray stops at a triangle that is partly transparent, or that casts no shadow.
 * @inline
 */
export function alphaGroup(rayNumber: u32, instance: u32, triangle: u32): u32 {
  return hash(hash(rayNumber ^ (instance << 12)) + triangle);
}

// The numbers of a light's or a scattering's group.

/**
 * With `pointV`, places the sample on the light or in the lobe.
 * @inline
 */
export function pointU(group: v128): f32 {
  return getX(group);
}

/** @inline */
export function pointV(group: v128): f32 {
  return getY(group);
}

/**
 * Chooses the light or the lobe.
 * @inline
 */
export function choice(group: v128): f32 {
  return getZ(group);
}

/** @inline */
export function roulette(group: v128): f32 {
  return getW(group);
}
