import type { Contact } from '../geometry/contact';
import type { Hit } from '../geometry/hit';
import { INSTANCE_BYTES, type Instance } from '../geometry/instance';
import { MaterialFlag, materialAt, opacity, shadowTransmittance } from '../material';
import { div, dot, getX, isBlack, mul, splat } from '../math/vector';
import { hash, sample1d } from '../render/sampler';
import { reserve } from '../scratch';
import type { Block } from './layout';
import type { Ray } from './ray';
import type { Crossings } from './triangles';

let candidate = changetype<Hit>(0);
let probe = changetype<Contact>(0);

export function startQueries(): void {
  candidate = reserve<Hit>();
  probe = reserve<Contact>();
}

/** A search along a ray: which triangles count, and what has been found. */
@unmanaged
export class Query {
  /** In world space. */
  direction: v128;
  /** What the glass met so far lets through. */
  transmittance: v128;
  /** Receives the nearest hit. Its `distance` is how far the search still reaches. */
  hit: Hit;
  /** The `MaterialFlag`s that may make the ray pass a triangle by. */
  passes: u32;
  /** The triangle that the ray leaves from, which it cannot hit again. */
  startInstance: usize;
  startTriangle: u32;
  /** Tells apart the rays of a path, so that each draws its own lots for partly transparent surfaces. */
  dimension: u32;

  /**
   * Judges the crossings in `lanes`, keeping the nearest that counts, or with `anyWillDo` the first. `firstInstance`
   * is the instance of the tree's part 0.
   * @inline
   */
  offer(block: Block, lanes: u32, crossings: Crossings, ray: Ray, firstInstance: usize, anyWillDo: bool): bool {
    const hit = this.hit;
    let found = false;
    for (; lanes; lanes &= lanes - 1) {
      const lane = ctz(lanes);
      const distance = crossings.distance(lane);
      const triangle = block.triangle(lane);
      const instance = changetype<Instance>(firstInstance + triangle.part * INSTANCE_BYTES);
      if (distance >= hit.distance) continue;
      if (triangle.index === this.startTriangle && changetype<usize>(instance) === this.startInstance) continue;
      const weights = crossings.weights(lane);
      const flags = materialAt(instance.material).flags & this.passes;
      // The weights' sign says which way the triangle winds, seen along the w axis.
      if (flags & MaterialFlag.CulledFromBehind && dot(weights, splat(1)) * getX(ray.inverseW) > 0) continue;
      if (flags & ~MaterialFlag.CulledFromBehind) {
        record(candidate, instance, block, lane, weights, distance);
        if (this.passesThrough(flags)) continue;
      }
      if (anyWillDo) return true;
      record(hit, instance, block, lane, weights, distance);
      found = true;
    }
    return found;
  }

  private passesThrough(flags: u32): bool {
    const material = materialAt(candidate.instance.material);
    if (flags & MaterialFlag.HasAlpha) {
      probe.describeColor(candidate, material);
      const alpha = opacity(material, probe);
      if (alpha <= 0 || (alpha < 1 && this.lotOf(candidate) >= alpha)) return true;
    }
    if (!(flags & MaterialFlag.SeeThrough)) return false;
    probe.describe(candidate, material);
    this.transmittance = mul(this.transmittance, shadowTransmittance(material, probe, this.direction));
    return !isBlack(this.transmittance);
  }

  /** Each triangle has a sample dimension of its own, so the order in which triangles are met does not matter. */
  private lotOf(hit: Hit): f32 {
    return sample1d(hash(hash(this.dimension ^ (hit.instance.number << 12)) + hit.triangle.index));
  }
}

/** Leaves the nearest triangle that counts in `hit`. */
@unmanaged
export class NearestQuery extends Query {}

/** Stops at the first triangle that counts. */
@unmanaged
export class ShadowQuery extends Query {}

/** @inline */
function record(hit: Hit, instance: Instance, block: Block, lane: u32, weights: v128, distance: f32): void {
  hit.weights = div(weights, splat(dot(weights, splat(1))));
  hit.instance = instance;
  hit.block = block;
  hit.lane = lane;
  hit.distance = distance;
}
