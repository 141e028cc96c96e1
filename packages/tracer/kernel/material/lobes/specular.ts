import { add, getX, getY, getZ, length, mul, reflect, scale, splat, vec3, withW } from '../../math/vector';
import { lookUpAlbedo, lookUpAnisotropicAlbedo } from '../albedo-table';
import { schlick, schlickWeight } from '../fresnel';
import { sharedTables } from '../material';
import { Microfacets } from '../microfacets';
import { nothing } from './lobe';

/**
 * Microfacet reflection with Schlick's Fresnel term. That term is linear in its two reflectances, so one lobe serves a
 * blend of metal and dielectric; the clear coat is a second one.
 */
@unmanaged
export class SpecularLobe extends Microfacets {
  private f0: v128;
  private f90: v128;
  /** After one bounce among the facets, the albedo is f0 × `albedoPerF0` + f90 × `albedoPerF90`. */
  private albedoPerF0: f32;
  private albedoPerF90: f32;
  /** The light that masking loses, over the light that it keeps. */
  maskingLoss: f32;

  /**
   * Starts as a lobe that reflects nothing.
   * @inline
   */
  prepare(normal: v128, wo: v128, roughness: f32): void {
    this.setIsotropic(normal, wo, roughness);
    this.clear(this.isSmooth ? this.mirrorAlbedo() : lookUpAlbedo(sharedTables().ggx, getZ(this.wo), roughness));
  }

  prepareAnisotropic(normal: v128, wo: v128, roughness: f32, direction: v128, strength: f32): void {
    this.setAnisotropic(normal, wo, roughness, direction, strength);
    if (this.isSmooth) this.clear(this.mirrorAlbedo());
    else this.clear(lookUpAnisotropicAlbedo(getZ(this.wo), roughness, strength, this.alongness()));
  }

  /** @inline */
  private mirrorAlbedo(): v128 {
    const grazing = schlickWeight(getZ(this.wo));
    return vec3(1 - grazing, grazing, 0);
  }

  /** @inline */
  private clear(albedo: v128): void {
    this.f0 = splat(0);
    this.f90 = splat(0);
    this.albedoPerF0 = getX(albedo);
    this.albedoPerF90 = getY(albedo);
    this.maskingLoss = 1 / (getX(albedo) + getY(albedo)) - 1;
  }

  /**
   * Adds `weight` of a reflector to the lobe, and gives that reflector's own albedo.
   * @inline
   */
  addReflector(f0: v128, f90: v128, weight: f32): v128 {
    // Light that a facet masks bounces on, tinted again. Scaling the lobe gives it back (Turquin 2019).
    const gain = add(splat(1), scale(f0, this.maskingLoss));
    this.f0 = add(this.f0, scale(mul(f0, gain), weight));
    this.f90 = add(this.f90, scale(mul(f90, gain), weight));
    return mul(gain, add(scale(f0, this.albedoPerF0), scale(f90, this.albedoPerF90)));
  }

  /** @inline */
  albedo(): v128 {
    return add(scale(this.f0, this.albedoPerF0), scale(this.f90, this.albedoPerF90));
  }

  /** @inline */
  evaluate(worldWi: v128): v128 {
    const wi = this.toLocal(worldWi);
    if (getZ(wi) <= 0) return nothing();
    const facet = add(this.wo, wi);
    const density = this.density(facet);
    const fresnel = schlick(this.f0, this.f90, 0.5 * length(facet));
    return withW(scale(fresnel, density * this.visibility(wi)), density * this.reflectingPdfScale());
  }

  sample(u: f32, v: f32): v128 {
    const wi = reflect(this.wo, this.isSmooth ? vec3(0, 0, 1) : this.sampleReflecting(u, v));
    return getZ(wi) > 0 ? this.toWorld(wi) : nothing();
  }

  /** @inline */
  smoothWeight(): v128 {
    return this.albedo();
  }
}
