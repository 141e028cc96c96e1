import { add, getZ, negate, reflect, scale, withW, withZ } from '../../math/vector';
import { Lobe, nothing, specularBeside } from './lobe';
import type { SpecularLobe } from './specular';

/** @inline */
function mirrorInSurface(local: v128): v128 {
  return withZ(local, -getZ(local));
}

/**
 * Transmission through a wall too thin to bend light: the reflection lobe, mirrored to the far side
 * (KHR_materials_transmission).
 */
@unmanaged
export class ThinWallLobe {
  private tint: v128;
  private straightOn: v128;

  /** @inline */
  private get facets(): SpecularLobe {
    return specularBeside<SpecularLobe>(Lobe.ThinWall, changetype<usize>(this));
  }

  /** @inline */
  prepare(wo: v128, tint: v128): void {
    const facets = this.facets;
    this.straightOn = negate(wo);
    this.tint = scale(tint, 1 + facets.maskingLoss);
  }

  evaluate(worldWi: v128): v128 {
    const facets = this.facets;
    const wi = mirrorInSurface(facets.toLocal(worldWi));
    if (getZ(wi) <= 0) return nothing();
    const density = facets.density(add(facets.wo, wi));
    return withW(scale(this.tint, density * facets.visibility(wi)), density * facets.reflectingPdfScale());
  }

  sample(u: f32, v: f32): v128 {
    const facets = this.facets;
    if (facets.isSmooth) return this.straightOn;
    const wi = reflect(facets.wo, facets.sampleReflecting(u, v));
    return getZ(wi) > 0 ? facets.toWorld(mirrorInSurface(wi)) : nothing();
  }

  /** @inline */
  smoothWeight(): v128 {
    return this.tint;
  }
}
