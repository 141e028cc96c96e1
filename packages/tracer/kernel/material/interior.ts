import { exp4 } from '../math/functions';
import { square } from '../math/scalar';
import { isBlack, mul, scale, splat, sub, vec3 } from '../math/vector';
import type { Material } from './material';

const SHORTEST_NM: f32 = 430;
const LONGEST_NM: f32 = 670;

/** What a path carries through glass: the volumes that it is inside, and the wavelength that dispersion gives it. */
@unmanaged
export class Interior {
  private absorption: v128;
  /** A stack of up to four materials' addresses, the innermost first; 0 is the open air. */
  private volumes: v128;
  /** From 0 at the blue end of the spectrum to 1 at the red. */
  private hue: f32;
  /** Whether the path's weight already has the colour of its wavelength. */
  private dispersed: bool;
  absorbs: bool;

  /**
   * Starts a path in the open air.
   * @inline
   */
  reset(u: f32): void {
    this.volumes = i32x4.splat(0);
    this.hue = u;
    this.dispersed = false;
    this.absorbs = false;
  }

  /** Beer's law. A ray that never ends was not in a closed volume after all, and loses nothing. */
  transmittance(distance: f32): v128 {
    return this.absorbs && distance < f32.MAX_VALUE ? exp4(scale(this.absorption, -distance)) : splat(1);
  }

  /** Records a refraction into or out of a volume. */
  cross(material: Material, entering: bool): void {
    const stack = this.volumes;
    this.volumes = entering
      ? v128.shuffle<u32>(stack, i32x4.splat(changetype<i32>(material)), 4, 0, 1, 2)
      : this.without(material);
    if (material.dispersion > 0) this.dispersed = true;
    const innermost = i32x4.extract_lane(this.volumes, 0);
    this.absorption = innermost === 0 ? splat(0) : changetype<Material>(innermost).absorption;
    this.absorbs = !isBlack(this.absorption);
  }

  /** The index of refraction at the path's wavelength, by the form of Cauchy's equation in KHR_materials_dispersion. */
  ior(material: Material): f32 {
    const wavelengthNm = SHORTEST_NM + (LONGEST_NM - SHORTEST_NM) * this.hue;
    return material.ior + (material.ior - 1) * (material.dispersion / 20) * (523655 / square(wavelengthNm) - 1.5168);
  }

  /** The colour that a path takes on when it first refracts with dispersion. Over all hues it averages to white. */
  dispersionTint(material: Material): v128 {
    if (material.dispersion === 0 || this.dispersed) return splat(1);
    const distance = f32x4.abs(sub(splat(this.hue), vec3(1, 0.5, 0)));
    const tents = f32x4.pmax(splat(0), sub(splat(1), mul(distance, vec3(1.5, 2, 1.5))));
    return mul(tents, vec3(3, 2, 3));
  }

  /** Volumes may overlap, as a drink does its glass, so the one that is left need not be the innermost. */
  private without(material: Material): v128 {
    const stack = this.volumes;
    const position = ctz(i32x4.bitmask(i32x4.eq(stack, i32x4.splat(changetype<i32>(material)))));
    const shifted = v128.shuffle<u32>(stack, i32x4.splat(0), 1, 2, 3, 4);
    return v128.bitselect(stack, shifted, i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(position)));
  }
}
