import { Basis } from '../math/basis';
import { clamp, INV_PI, maxf, minf, safeSqrt, square } from '../math/scalar';
import {
  add,
  cross,
  div,
  dot,
  getX,
  getY,
  getZ,
  length,
  lengthSquared,
  mul,
  normalize,
  normalizeOr,
  scale,
  splat,
  sub,
  withZ,
} from '../math/vector';
import { directionAtHeight } from '../math/warp';

/** Below this width single precision cannot tell a lobe from a mirror. */
const MIRROR_ALPHA: f32 = 1e-3;
const MIN_COSINE: f32 = 1e-4;

/**
 * The GGX distribution of facet normals with height-correlated Smith masking, as one viewer sees it. Directions are in
 * the local frame unless they say otherwise.
 */
@unmanaged
export class Microfacets extends Basis {
  wo: v128;
  /** (αx, αy, 1): stretches the facets into a hemisphere. */
  private stretch: v128;
  private inverseStretch: v128;
  roughness: f32;
  /** 1 / (π αx αy). */
  private peak: f32;
  /** The length of the stretched `wo`. */
  private woLength: f32;
  /** The part of the spherical cap below the equator that can reflect `wo` above the horizon. */
  private reflectingCap: f32;
  isSmooth: bool;

  /** @inline */
  protected setIsotropic(normal: v128, worldWo: v128, roughness: f32): void {
    this.setNormal(normal);
    this.roughness = roughness;
    this.setWidths(worldWo, square(roughness), square(roughness));
  }

  /** Widens the lobe along the world-space `direction`, as KHR_materials_anisotropy does. */
  protected setAnisotropic(normal: v128, worldWo: v128, roughness: f32, direction: v128, strength: f32): void {
    this.setNormal(normal);
    this.tangent = normalizeOr(sub(direction, scale(normal, dot(direction, normal))), this.tangent);
    this.bitangent = cross(normal, this.tangent);
    const across = square(roughness);
    const along = across + (1 - across) * square(strength);
    this.roughness = roughness;
    this.setWidths(worldWo, along, across);
  }

  /** @inline */
  private setWidths(worldWo: v128, along: f32, across: f32): void {
    const local = this.toLocal(worldWo);
    const cosine = maxf(MIN_COSINE, getZ(local));
    this.wo = withZ(local, cosine);
    this.isSmooth = along < MIRROR_ALPHA;
    if (this.isSmooth) return;
    const narrow = maxf(across, MIRROR_ALPHA);
    this.stretch = f32x4(along, narrow, 1, 1);
    this.inverseStretch = div(splat(1), this.stretch);
    this.peak = INV_PI / (along * narrow);
    this.woLength = length(mul(this.wo, this.stretch));
    // Eto and Tokuyoshi (2023), bounded sampling of visible normals.
    const s2 = square(1 + safeSqrt(1 - square(cosine)));
    this.reflectingCap = ((1 - minf(1, square(narrow))) * s2) / (s2 + square(narrow * cosine));
  }

  /** From 0 when `wo` looks across anisotropic facets' stretch to 1 when it looks along it, as masking feels it. */
  protected alongness(): f32 {
    const cosine = getZ(this.wo);
    const sine = safeSqrt(1 - square(cosine));
    const extremes = f32x4.sqrt(add(mul(scale(this.stretch, sine), scale(this.stretch, sine)), splat(square(cosine))));
    return clamp((this.woLength - getY(extremes)) / (getX(extremes) - getY(extremes)), 0, 1);
  }

  /**
   * D, for a facet normal of any length.
   * @inline
   */
  density(facet: v128): f32 {
    return this.peak * square(lengthSquared(facet) / lengthSquared(mul(facet, this.inverseStretch)));
  }

  /**
   * G |cos θi| / (4 |cos θi| cos θo): times D and F, it makes a reflection's value with its cosine.
   * @inline
   */
  visibility(wi: v128): f32 {
    const cosine = Mathf.abs(getZ(wi));
    return (0.5 * cosine) / (cosine * this.woLength + getZ(this.wo) * length(mul(wi, this.stretch)));
  }

  /**
   * A facet in proportion to its area in the viewer's sight.
   * @inline
   */
  sampleVisible(u: f32, v: f32): v128 {
    return this.sampleCap(1, u, v);
  }

  /**
   * Times D, the density of `wo` mirrored in a facet from `sampleVisible`.
   * @inline
   */
  visiblePdfScale(): f32 {
    return 0.5 / (this.woLength + getZ(this.wo));
  }

  /**
   * Like `sampleVisible`, but leaves out most facets that would reflect below the horizon.
   * @inline
   */
  sampleReflecting(u: f32, v: f32): v128 {
    return this.sampleCap(this.reflectingCap, u, v);
  }

  /** @inline */
  reflectingPdfScale(): f32 {
    return 0.5 / (this.woLength + this.reflectingCap * getZ(this.wo));
  }

  /** A hemisphere reflects parallel light evenly over a spherical cap (Dupuy and Benyoub 2023). */
  private sampleCap(depth: f32, u: f32, v: f32): v128 {
    const view = div(mul(this.wo, this.stretch), splat(this.woLength));
    const onCap = directionAtHeight(1 - u * (1 + depth * getZ(view)), v);
    return normalize(mul(add(view, onCap), this.stretch));
  }
}
