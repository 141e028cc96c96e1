import { Basis } from '../../math/basis';
import { exp, pow4 } from '../../math/functions';
import { maxf, minf, square, TWO_PI } from '../../math/scalar';
import { add, dot, getW, getX, getY, getZ, lengthSquared, lerp, scale, splat, vec3, withW } from '../../math/vector';
import { directionAtHeight } from '../../math/warp';
import { lookUpAlbedo } from '../albedo-table';
import { sharedTables } from '../material';
import { nothing } from './lobe';

/** Smoother sheen is a rim too thin to see. This is a row of the albedo table; src/pack/material/albedo.ts agrees. */
const MIN_ROUGHNESS: f32 = 3.0 / 31.0;
const MIN_COSINE: f32 = 1e-3;

/**
 * The fit covers cosines up to a half, and is reflected about that point for the rest.
 * @inline
 */
function fitArgument(cosine: f32): f32 {
  return minf(cosine, Mathf.abs(1 - cosine));
}

/** The glow of cloth at grazing angles: the "Charlie" fibres of Conty and Kulla (2017), as in KHR_materials_sheen. */
@unmanaged
export class SheenLobe extends Basis {
  private color: v128;
  private wo: v128;
  /** The fit to the fibres' shadowing is a / (1 + b xᶜ) + d x + e; these are a to d. */
  private fit: v128;
  private fitE: f32;
  private fitAtHalf: f32;
  private inverseAlpha: f32;
  private woShadowing: f32;

  /** Gives the albedo of white sheen; `color` scales it. */
  prepare(normal: v128, wo: v128, color: v128, givenRoughness: f32): f32 {
    const roughness = maxf(MIN_ROUGHNESS, givenRoughness);
    const cosine = maxf(MIN_COSINE, dot(normal, wo));
    const smoothness = square(1 - square(roughness));
    this.normal = normal;
    this.wo = wo;
    this.inverseAlpha = 1 / square(roughness);
    this.fit = lerp(f32x4(21.5473, 3.82987, 0.19823, -1.9776), f32x4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    this.fitE = -4.32054 - 0.53913 * smoothness;
    const tabulated = lookUpAlbedo(sharedTables().sheen, cosine, roughness);
    this.fitAtHalf = getY(tabulated);
    this.woShadowing = this.shadowing(cosine, getZ(pow4(splat(fitArgument(cosine)), this.fit)));
    // At grazing angles the published model reflects more than it receives.
    const albedo = getX(tabulated);
    this.color = scale(color, (2 + this.inverseAlpha) / (TWO_PI * 4 * cosine * maxf(1, albedo)));
    return minf(1, albedo);
  }

  evaluate(wi: v128): v128 {
    const cosine = dot(wi, this.normal);
    if (cosine <= 0) return nothing();
    const fibre = add(this.wo, wi);
    const sineSquared = maxf(0, 1 - square(dot(fibre, this.normal)) / lengthSquared(fibre));
    const powers = pow4(vec3(sineSquared, 1, fitArgument(cosine)), vec3(0.5 * this.inverseAlpha, 1, getZ(this.fit)));
    const masking = this.woShadowing + this.shadowing(cosine, getZ(powers));
    return withW(scale(this.color, getX(powers) / (1 + masking)), 1 / TWO_PI);
  }

  /** The lobe hugs the horizon, so uniform directions suit it better than the fibres' own distribution. */
  sample(u: f32, v: f32): v128 {
    this.setNormal(this.normal);
    return this.toWorld(directionAtHeight(1 - u, v));
  }

  /**
   * Smith's Λ, given `power` = `fitArgument(cosine)`ᶜ.
   * @inline
   */
  private shadowing(cosine: f32, power: f32): f32 {
    const fitted = getX(this.fit) / (1 + getY(this.fit) * power) + getW(this.fit) * fitArgument(cosine) + this.fitE;
    return exp(select<f32>(fitted, 2 * this.fitAtHalf - fitted, cosine < 0.5));
  }
}
