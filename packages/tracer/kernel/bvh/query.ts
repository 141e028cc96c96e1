import { Hit } from '../geometry/hit';
import { INSTANCE_BYTES, type Instance } from '../geometry/instance';
import { type Material, MaterialFlag, materialAt, opacity, shadowTransmittance } from '../material';
import { isBlack, mul } from '../math/vector';
import { alphaGroup } from '../render/dimensions';
import { sample1d } from '../render/sampler';
import { state } from '../render/state';
import type { Block } from './layout';
import type { Ray } from './ray';

/** More than any `depthBias`, so that a front face wins over any back face in the same place. */
const BACK_FACE_BIAS: f32 = 1 + 1 / <f32>(1 << 15);
/** The flags for which a surface must be looked at closely. */
const TRANSLUCENT: u32 = MaterialFlag.HasAlpha | MaterialFlag.SeeThrough | MaterialFlag.Slab;
const HIDDEN: u32 =
  MaterialFlag.HiddenFromCamera |
  MaterialFlag.HiddenFromShadows |
  MaterialFlag.HiddenFromReflections |
  MaterialFlag.HiddenFromRefractions |
  MaterialFlag.HiddenFromDiffuse;

/** A search along a ray: which triangles count, and the hit found. Until there is one, `distance` is the ray's reach. */
@unmanaged
export class Query extends Hit {
  /** In world space. */
  direction: v128;
  /** What the glass met so far lets through. */
  transmittance: v128;
  /** The `MaterialFlag`s that may make the ray pass a triangle by. */
  passes: u32;
  /** The triangle that the ray leaves from, which it cannot hit again. */
  startInstance: usize;
  startTriangle: u32;
  /** Tells apart the rays of a path, so that each draws its own samples for partly transparent surfaces. */
  rayNumber: u32;

  /**
   * Judges the triangles in `lanes`, which the ray has just crossed. Keeps the nearest that counts, or with `anyWillDo`
   * stops at the first.
   * @inline
   */
  offer(block: Block, lanes: u32, ray: Ray, anyWillDo: bool): bool {
    let found = false;
    do {
      const lane = ctz(lanes);
      lanes &= lanes - 1;
      if (ray.distanceAt(lane) >= this.distance) continue;
      const triangle = block.triangle(lane);
      const instance = changetype<Instance>(ray.firstInstance + triangle.part * INSTANCE_BYTES);
      if (!((triangle.index ^ this.startTriangle) | (changetype<usize>(instance) ^ this.startInstance))) continue;
      const material = materialAt(instance.material);
      const flags = material.flags & this.passes;
      if (flags) {
        if (flags & HIDDEN) continue;
        if (anyWillDo) {
          if (flags & MaterialFlag.OpenFromBehind && material.passesLight(ray.isBehind(lane))) continue;
        } else if (flags & MaterialFlag.CulledFromBehind && ray.isBehind(lane)) continue;
      }
      const distance = anyWillDo ? <f32>0 : biasedDistance(material, lane, ray);
      if (!anyWillDo && distance >= this.distance) continue;
      if (flags & TRANSLUCENT) {
        record(state.candidate, instance, block, lane, ray);
        if (this.passesCandidate(flags)) continue;
      }
      if (anyWillDo) return true;
      record(this, instance, block, lane, ray);
      this.distance = distance;
      found = true;
    } while (lanes);
    return found;
  }

  private passesCandidate(flags: u32): bool {
    const candidate = state.candidate;
    const probe = state.probe;
    const material = materialAt(candidate.instance.material);
    if (flags & MaterialFlag.HasAlpha) {
      probe.describeColor(candidate, material);
      const alpha = opacity(material, probe);
      if (alpha <= 0 || (alpha < 1 && this.alphaSample(candidate) >= alpha)) return true;
    }
    if (!(flags & (MaterialFlag.SeeThrough | MaterialFlag.Slab))) return false;
    probe.describe(candidate, material);
    this.transmittance = mul(this.transmittance, shadowTransmittance(material, probe, this.direction));
    return !isBlack(this.transmittance);
  }

  /** Each triangle has a sample dimension of its own, so the order in which triangles are met does not matter. */
  private alphaSample(hit: Hit): f32 {
    return sample1d(alphaGroup(this.rayNumber, hit.instance.number, hit.triangle.index));
  }
}

/** Finds the nearest triangle that counts. */
@unmanaged
export class NearestQuery extends Query {}

/** Stops at the first triangle that counts. */
@unmanaged
export class ShadowQuery extends Query {}

/**
 * Rounding alone would choose between surfaces in the same place, so each counts as a little further than it is. Unlike
 * a tolerance, that does not depend on the order in which they are met. A path must leave a volume by its back faces.
 * @inline
 */
function biasedDistance(material: Material, lane: u32, ray: Ray): f32 {
  const isBack = u32(ray.isBehind(lane)) & u32(!material.has(MaterialFlag.Volume));
  return ray.distanceAt(lane) * material.depthBias * select<f32>(BACK_FACE_BIAS, 1, isBack);
}

/** @inline */
function record(hit: Hit, instance: Instance, block: Block, lane: u32, ray: Ray): void {
  hit.weights = ray.weightsAt(lane);
  hit.instance = instance;
  hit.block = block;
  hit.lane = lane;
  hit.distance = ray.distanceAt(lane);
}
