import { blend } from '../geometry/mesh';
import { emission } from '../material/emission';
import { MaterialFlag, materialAt } from '../material/material';
import { opacity } from '../material/transparency';
import { atan2, unitCircle } from '../math/functions';
import { safeSqrt, square, TWO_PI } from '../math/scalar';
import {
  addScaled,
  cross,
  dot,
  dotEach,
  getX,
  getY,
  getZ,
  length,
  lengthSquared,
  negate,
  normalize,
  scale,
  splat,
  sub,
  vec3,
} from '../math/vector';
import { state } from '../render/state';
import { inLightBlob } from './lights';
import type { LightSample } from './sample';

/** In steradians. Single precision cannot cut up a smaller spherical triangle. */
const MIN_SOLID_ANGLE: f32 = 1e-3;

/** What a triangle's textures and alpha need: UV sets 0 and 1 at its corners, then sets 2 and 3, then their alpha. */
@unmanaged
export class EmitterAttributes {
  uv01A: v128;
  uv01B: v128;
  uv01C: v128;
  uv23A: v128;
  uv23B: v128;
  uv23C: v128;
  alphas: v128;
}

/** An emissive triangle, or half of a rectangle light, in world space. src/pack/light/emitters.ts writes it. */
@unmanaged
export class TriangleLight {
  a: v128;
  b: v128;
  c: v128;
  /** Unit, out of the front. */
  normal: v128;
  radiance: v128;
  centre: v128;
  /**
   * From further than this, squared, the triangle is much the same distance all over and is sampled by area. From
   * nearer it is sampled by solid angle, which costs more but has no 1/d² to spike.
   */
  farSquared: f32;
  area: f32;
  material: u32;
  /** Where its `EmitterAttributes` are; 0 if `radiance` holds all over. */
  attributes: u32;
  twoSided: bool;
  hittable: bool;
  /** Only the ellipse within the rectangle shines. The rectangle's corners are a, b, c and one opposite b. */
  isRound: bool;

  /** Fills in `sample`, with the density of the direction given this triangle. */
  sample(sample: LightSample, position: v128, u: f32, v: f32): bool {
    const height = dot(sub(position, this.a), this.normal);
    if (height === 0 || (height < 0 && !this.twoSided)) return false;
    const solidAngle = this.solidAngleIfNear(position, height);
    if (solidAngle > 0) {
      sample.direction = this.sampleSolidAngle(position, solidAngle, u, v);
      sample.distance = -height / dot(sample.direction, this.normal);
      sample.pdf = 1 / solidAngle;
    } else {
      const root = Mathf.sqrt(u);
      const offset = sub(blend(vec3(1 - root, root - root * v, root * v), this.a, this.b, this.c), position);
      sample.distance = length(offset);
      sample.direction = scale(offset, 1 / sample.distance);
      sample.pdf = this.areaPdf(sample.distance, height);
    }
    if (!(sample.distance > 0 && sample.distance < f32.MAX_VALUE)) return false;
    if (this.isRound && !isInEllipse(this.weightsAt(addScaled(position, sample.direction, sample.distance))))
      return false;
    sample.hittable = this.hittable;
    sample.radiance = this.attributes === 0 ? this.radiance : this.shade(position, sample);
    return true;
  }

  /** The density, per solid angle, with which `sample` gives `point`. */
  pdf(position: v128, point: v128): f32 {
    const height = dot(sub(position, this.a), this.normal);
    if (height === 0) return 0;
    const solidAngle = this.solidAngleIfNear(position, height);
    return solidAngle > 0 ? 1 / solidAngle : this.areaPdf(length(sub(point, position)), height);
  }

  /** How far a ray goes before it meets the front of the triangle; Infinity if it never does. */
  distanceAlong(origin: v128, direction: v128): f32 {
    const height = dot(sub(origin, this.a), this.normal);
    const descent = -dot(direction, this.normal);
    if (!(height > 0 && descent > 0)) return Infinity;
    const weights = this.weightsAt(addScaled(origin, direction, height / descent));
    if (this.isRound && !isInEllipse(weights)) return Infinity;
    return (i32x4.bitmask(f32x4.ge(weights, splat(0))) & 0b111) === 0b111 ? height / descent : Infinity;
  }

  /** The barycentric coordinates of a point of the triangle's plane. */
  private weightsAt(point: v128): v128 {
    const a = sub(this.a, point);
    const b = sub(this.b, point);
    const c = sub(this.c, point);
    const areas = dotEach(this.normal, cross(b, c), cross(c, a), cross(a, b));
    return scale(areas, 1 / dot(areas, splat(1)));
  }

  /** @inline */
  private areaPdf(distance: f32, height: f32): f32 {
    return (square(distance) / this.area) * (distance / Mathf.abs(height));
  }

  /**
   * By Van Oosterom and Strackee's formula; 0 where the triangle is to be sampled by area.
   * @inline
   */
  private solidAngleIfNear(position: v128, height: f32): f32 {
    if (lengthSquared(sub(this.centre, position)) > this.farSquared) return 0;
    const a = sub(this.a, position);
    const b = sub(this.b, position);
    const c = sub(this.c, position);
    const lengths = f32x4.sqrt(vec3(lengthSquared(a), lengthSquared(b), lengthSquared(c)));
    const volume: f32 = 2 * this.area * Mathf.abs(height);
    const spread = getX(lengths) * getY(lengths) * getZ(lengths) + dot(lengths, vec3(dot(b, c), dot(a, c), dot(a, b)));
    return volume * 2 > MIN_SOLID_ANGLE * spread ? 2 * atan2(volume, spread) : 0;
  }

  /** Arvo's (1995) map, in half angles: cuts off a share `u` of the spherical triangle, and goes `v` along the cut. */
  private sampleSolidAngle(position: v128, solidAngle: f32, u: f32, v: f32): v128 {
    const a = normalize(sub(this.a, position));
    const b = normalize(sub(this.b, position));
    const edge = sub(this.c, this.a);
    const towardsC = normalize(addScaled(edge, a, -dot(edge, a)));
    const half = unitCircle((u * solidAngle) / (2 * TWO_PI));
    // The cut meets the arc from a to c at an angle whose half has the tangent rise / run.
    const rise = getY(half) * (1 + dot(a, b));
    const run = getX(half) * Mathf.abs(dot(cross(a, towardsC), b)) - getY(half) * dot(b, towardsC);
    const cut = normalize(addScaled(scale(a, square(run) - square(rise)), towardsC, 2 * rise * run));
    const chord = sub(cut, b);
    const drop: f32 = 0.5 * lengthSquared(chord);
    const sideways = safeSqrt((v * (2 - v * drop)) / (2 - drop));
    return normalize(addScaled(scale(b, 1 - v * drop), addScaled(chord, b, drop), sideways));
  }

  /** The radiance at a sampled point of a triangle whose look varies. */
  private shade(position: v128, sample: LightSample): v128 {
    const weights = this.weightsAt(addScaled(position, sample.direction, sample.distance));
    const attributes = inLightBlob<EmitterAttributes>(this.attributes);
    const surface = state.probe;
    surface.uv01 = blend(weights, attributes.uv01A, attributes.uv01B, attributes.uv01C);
    surface.uv23 = blend(weights, attributes.uv23A, attributes.uv23B, attributes.uv23C);
    surface.color = splat(dot(attributes.alphas, weights));
    surface.geometricNormal = this.normal;
    const material = materialAt(this.material);
    const radiance = emission(material, surface, negate(sample.direction));
    return material.has(MaterialFlag.HasAlpha) ? scale(radiance, opacity(material, surface)) : radiance;
  }
}

/** @inline */
function isInEllipse(weights: v128): bool {
  return square(1 - 2 * getX(weights)) + square(1 - 2 * getZ(weights)) <= 1;
}
