import type { NearestQuery, Query, ShadowQuery } from '../bvh/query';
import { search } from '../bvh/traverse';
import { MaterialFlag } from '../material';
import { Lobe } from '../material/lobes/lobe';
import { addScaled, div, dot, length, maxComponent, negate, splat, sub } from '../math/vector';
import { scene } from './scene';
import { PathState } from './state';
import { countWork, RAY_WORK } from './work';

/** A shadow ray stops short of its light by this much of the way... */
const SHADOW_SHORTFALL: f32 = 1e-4;
/** ...and by this much of the light's coordinates, so that it hits neither the light nor what it is mounted on. */
const SHADOW_CLEARANCE: f32 = 1 / <f32>(1 << 19);

const SHADOW_PASSES: u32 =
  MaterialFlag.HasAlpha | MaterialFlag.SeeThrough | MaterialFlag.OpenFromBehind | MaterialFlag.HiddenFromShadows;

/** The steps that a path takes. */
@unmanaged
export class Path extends PathState {
  /** @inline */
  begin(wavelengthSample: f32): void {
    this.throughput = splat(1);
    this.radiance = splat(0);
    this.pdf = 0;
    this.pixelEstimate = 0;
    this.rouletteBoost = 1;
    this.alpha = 1;
    this.scatterings = 0;
    this.bounces = 0;
    this.segments = 0;
    this.passes = MaterialFlag.HasAlpha | MaterialFlag.CulledFromBehind | MaterialFlag.HiddenFromCamera;
    this.isDiffused = false;
    this.crossesSlabs = false;
    this.seesBackdrop = true;
    this.hit.startInstance = 0;
    this.interior.reset(wavelengthSample);
  }

  /**
   * Follows the ray, filling in `hit`; false if it leaves the scene.
   * @inline
   */
  extend(world: usize): bool {
    const query = this.hit;
    query.direction = this.direction;
    query.passes = this.passes;
    query.rayNumber = 2 * this.segments++;
    query.distance = f32.MAX_VALUE;
    countWork(RAY_WORK);
    return search<NearestQuery>(world, this.origin, query);
  }

  /**
   * Aims the next ray from the current hit.
   * @inline
   */
  leave(direction: v128, passesThrough: bool): void {
    const side = this.startSide(this.hit, direction, passesThrough);
    // Under the horizon, a ray must see what a shadow ray would, or the light there would be counted twice.
    const isUnderHorizon = this.hit.startInstance === 0;
    this.origin = isUnderHorizon
      ? this.interaction.liftedOriginOn(side, this.hit, direction)
      : this.interaction.originOn(side);
    this.direction = direction;
  }

  /** The share of light that reaches the current hit from `distance` away in `direction`. */
  visibility(direction: v128, distance: f32, passesThrough: bool): v128 {
    const query = this.shadowQuery;
    const origin = this.interaction.liftedOriginOn(
      this.startSide(query, direction, passesThrough),
      this.hit,
      direction,
    );
    query.direction = direction;
    query.distance = f32.MAX_VALUE;
    if (distance < Infinity) {
      const target = addScaled(this.interaction.position, direction, distance);
      const way = length(sub(target, origin));
      query.direction = div(sub(target, origin), splat(way));
      query.distance = way * (1 - SHADOW_SHORTFALL) - maxComponent(f32x4.abs(target)) * SHADOW_CLEARANCE;
    }
    query.passes = SHADOW_PASSES | (this.crossesSlabs || !this.bsdf.has(Lobe.Glass) ? MaterialFlag.Slab : 0);
    query.transmittance = this.interior.absorbs && !passesThrough ? this.interior.transmittance(distance) : splat(1);
    query.rayNumber = 2 * this.segments + 1;
    countWork(RAY_WORK);
    return search<ShadowQuery>(scene.world, origin, query) ? splat(0) : query.transmittance;
  }

  /**
   * Gives a vector towards the side of the current hit on which a ray starts. A ray that heads away from that side
   * skips its own triangle; one that a shading normal has sent under the horizon must meet it, or light would leak.
   * @inline
   */
  private startSide(query: Query, direction: v128, passesThrough: bool): v128 {
    const normal = this.interaction.geometricNormal;
    const side = passesThrough ? this.direction : negate(this.direction);
    const headsAway = dot(side, normal) * dot(direction, normal) > 0;
    query.startInstance = select(changetype<usize>(this.hit.instance), 0, headsAway);
    query.startTriangle = this.hit.triangle.index;
    return side;
  }
}
