import { square } from '../../math/scalar';
import {
  add,
  addScaled,
  dot,
  getX,
  getY,
  getZ,
  lengthSquared,
  maxComponent,
  normalize,
  reflect,
  scale,
  splat,
  sub,
  vec3,
  withW,
} from '../../math/vector';
import { lookUpAlbedo } from '../albedo-table';
import { schlick } from '../fresnel';
import type { Microfacets } from '../microfacets';
import { Lobe, nothing, specularBeside } from './lobe';

/**
 * The boundary of a volume, which reflects and refracts (KHR_materials_volume; Walter et al. 2007). Both are one lobe
 * because the choice between them depends on the facet: some reflect totally.
 *
 * Radiance is not scaled by η² on crossing. The factor cancels for every path that enters and leaves.
 */
@unmanaged
export class GlassLobe {
  private f0: v128;
  private f90: v128;
  private tint: v128;
  private lastSmoothWeight: v128;
  /** The index of refraction beyond the boundary over that on the viewer's side. */
  private eta: f32;
  private weight: f32;
  isSmooth: bool;

  /** @inline */
  private get facets(): Microfacets {
    return specularBeside<Microfacets>(Lobe.Glass, changetype<usize>(this));
  }

  /** @inline */
  setFresnel(f0: v128, f90: v128): void {
    this.f0 = f0;
    this.f90 = f90;
  }

  /** `table` is the albedo table of rough glass of this index, or 0 to keep refraction sharp. */
  prepare(eta: f32, tint: v128, weight: f32, table: u32, fromInside: bool): void {
    const facets = this.facets;
    this.eta = eta;
    this.tint = tint;
    this.weight = weight;
    this.isSmooth = facets.isSmooth || table === 0;
    if (this.isSmooth) return;
    // Gives back the light that masking loses, without which frosted glass turns grey. Anisotropy loses more.
    const kept = lookUpAlbedo(table, getZ(facets.wo), facets.roughness);
    this.weight /= fromInside ? getY(kept) : getX(kept);
  }

  evaluate(worldWi: v128): v128 {
    const wi = this.facets.toLocal(worldWi);
    return getZ(wi) > 0 ? this.evaluateReflection(wi) : this.evaluateRefraction(wi);
  }

  /** `uSide` chooses between reflection and refraction. */
  sample(uSide: f32, u: f32, v: f32): v128 {
    const facets = this.facets;
    const facet = this.isSmooth ? vec3(0, 0, 1) : facets.sampleVisible(u, v);
    const cosine = dot(facets.wo, facet);
    const reflectance = this.reflectance(cosine);
    if (uSide < maxComponent(reflectance)) {
      this.lastSmoothWeight = scale(reflectance, this.weight / maxComponent(reflectance));
      const reflected = reflect(facets.wo, facet);
      return getZ(reflected) > 0 ? facets.toWorld(reflected) : nothing();
    }
    this.lastSmoothWeight = scale(this.tint, this.weight);
    const along = cosine / this.eta - Mathf.sqrt(this.refractedCosineSquared(cosine));
    const refracted = sub(scale(facet, along), scale(facets.wo, 1 / this.eta));
    return getZ(refracted) < 0 ? facets.toWorld(refracted) : nothing();
  }

  /**
   * Of the direction last sampled.
   * @inline
   */
  smoothWeight(): v128 {
    return this.lastSmoothWeight;
  }

  /** @inline */
  private refractedCosineSquared(cosine: f32): f32 {
    return 1 - (1 - square(cosine)) / square(this.eta);
  }

  /** Schlick's term takes the angle on the thinner side. */
  private reflectance(cosine: f32): v128 {
    if (this.eta >= 1) return schlick(this.f0, this.f90, cosine);
    const squared = this.refractedCosineSquared(cosine);
    return squared <= 0 ? splat(1) : schlick(this.f0, this.f90, Mathf.sqrt(squared));
  }

  private evaluateReflection(wi: v128): v128 {
    const facets = this.facets;
    const facet = normalize(add(facets.wo, wi));
    const reflectance = this.reflectance(dot(facets.wo, facet));
    const density = facets.density(facet);
    const pdf = maxComponent(reflectance) * density * facets.visiblePdfScale();
    return withW(scale(reflectance, this.weight * density * facets.visibility(wi)), pdf);
  }

  private evaluateRefraction(wi: v128): v128 {
    const facets = this.facets;
    const sum = addScaled(facets.wo, wi, this.eta);
    const facet = scale(normalize(sum), copysign<f32>(1, getZ(sum)));
    const cosineOut = dot(facets.wo, facet);
    const cosineIn = -dot(wi, facet);
    if (!(cosineOut > 0 && cosineIn > 0)) return nothing();
    // How much more tightly refraction gathers the facets' directions than reflection does.
    const focus: f32 = (4 * cosineOut * cosineIn * square(this.eta)) / lengthSquared(sum);
    const density: f32 = (1 - maxComponent(this.reflectance(cosineOut))) * facets.density(facet) * focus;
    return withW(scale(this.tint, this.weight * density * facets.visibility(wi)), density * facets.visiblePdfScale());
  }
}
