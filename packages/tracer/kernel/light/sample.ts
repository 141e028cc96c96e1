import { SKY_SLOT } from '../guide/vertex';

/** A direction towards a light, and what arrives from it if nothing is in the way. */
@unmanaged
export class LightSample {
  direction: v128;
  /** For a light with no size, the irradiance on a surface that faces it. */
  radiance: v128;
  /** Infinity for the sky and directional lights. */
  distance: f32;
  /** Per solid angle, and including the choice of this light; for a light with no size, that choice alone. */
  pdf: f32;
  /**
   * The density by which it is weighed against the BSDF's samples. For a sun or a lamp that leaves out the choice of
   * light, so that a path that hits one need not work that out. The weights still add up to one.
   */
  misPdf: f32;
  /** Which of the guide's light slots was chosen, even if it then brought nothing. */
  slot: u32;
  /** Whether a path can also find this light by hitting it. */
  hittable: bool;

  /** @inline */
  get isSky(): bool {
    return this.slot === SKY_SLOT;
  }
}
