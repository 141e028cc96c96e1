import type { Cell } from '../guide/cell';
import { LIST_SLOTS } from '../guide/vertex';
import { aboutAxis } from '../math/basis';
import { pow4, unitCircle } from '../math/functions';
import { clamp, maxf, minf, ONE_MINUS_EPSILON, PI, safeSqrt, square, TWO_PI } from '../math/scalar';
import { average, dot, getX, lengthSquared, negate, scale, splat, sub, withZ } from '../math/vector';
import { bytesOf } from '../memory';
import { inLightBlob, lights } from './lights';
import type { LightSample } from './sample';

/** A light that looks smaller than this sine, squared, is taken to have no size: single precision cannot aim within it. */
const MIN_SINE_SQUARED: f32 = 1e-8;

/**
 * A directional, point or spot light, by KHR_lights_punctual. src/pack/light/punctual.ts writes it. One with a size
 * brings the same irradiance, spread evenly over the cone that it fills.
 */
@unmanaged
export class PunctualLight {
  position: v128;
  /** The way that the light travels. */
  axis: v128;
  /** Candela, or lux for a directional light. */
  intensity: v128;
  /** The cone's falloff is a ramp in the cosine to the axis; a point light's is flat at 1. */
  coneSlope: f32;
  coneOffset: f32;
  inverseRangeSquared: f32;
  decay: f32;
  /** For a directional light, the sine of its angular radius. */
  radius: f32;
  isDirectional: bool;
  /** It is a disk that faces whatever it lights, and no ball. */
  isDisk: bool;
  /** The cone's ramp is a smoothstep, and no square. */
  hasSmoothEdge: bool;
  hittable: bool;

  /** Aims `sample` at the light's centre, and gives it the irradiance. Returns the squared sine of its angular radius. */
  illuminate(sample: LightSample, position: v128): f32 {
    if (this.isDirectional) {
      sample.direction = negate(this.axis);
      sample.distance = Infinity;
      sample.radiance = this.intensity;
      return square(this.radius);
    }
    const offset = sub(this.position, position);
    const squared = maxf(f32.MIN_NORMAL_VALUE, lengthSquared(offset));
    sample.distance = Mathf.sqrt(squared);
    sample.direction = scale(offset, 1 / sample.distance);
    const ramp = clamp(this.coneOffset - this.coneSlope * dot(sample.direction, this.axis), 0, 1);
    const cone = square(ramp) * (this.hasSmoothEdge ? 3 - 2 * ramp : 1);
    const window = maxf(0, 1 - square(squared * this.inverseRangeSquared));
    const toRim = this.isDisk ? squared + square(this.radius) : maxf(squared, square(this.radius));
    const falloff: f32 = this.decay === 2 ? 1 / toRim : getX(pow4(splat(toRim), splat(-0.5 * this.decay)));
    sample.radiance = scale(this.intensity, cone * window * falloff);
    return square(this.radius) / toRim;
  }

  /** Fills in `sample`, with the density of the direction given this light. */
  sample(sample: LightSample, position: v128, u: f32, v: f32): void {
    const sineSquared = this.illuminate(sample, position);
    sample.pdf = 1;
    sample.hittable = false;
    if (sineSquared < MIN_SINE_SQUARED) return;
    const drop = u * dropAtRim(sineSquared);
    sample.direction = aboutAxis(
      sample.direction,
      withZ(scale(unitCircle(v), Mathf.sqrt(drop * (2 - drop))), 1 - drop),
    );
    this.spread(sample, sineSquared, drop);
  }

  /** Fills in `sample` as if it had been drawn in this direction. False if that misses the light. */
  meet(sample: LightSample, position: v128, direction: v128): bool {
    const sineSquared = this.illuminate(sample, position);
    const drop: f32 = 0.5 * lengthSquared(sub(direction, sample.direction));
    if (sineSquared < MIN_SINE_SQUARED || drop > dropAtRim(sineSquared)) return false;
    this.spread(sample, sineSquared, drop);
    return true;
  }

  /** Turns the centre's irradiance and distance into those of a direction whose cosine to it is 1 − `drop`. */
  private spread(sample: LightSample, sineSquared: f32, drop: f32): void {
    sample.radiance = scale(sample.radiance, 1 / (PI * sineSquared));
    sample.pdf = 1 / (TWO_PI * dropAtRim(sineSquared));
    sample.misPdf = sample.pdf;
    sample.hittable = this.hittable;
    if (this.isDirectional) return;
    if (this.isDisk) sample.distance /= 1 - drop;
    else if (sineSquared < 1) sample.distance *= 1 - drop - safeSqrt(sineSquared - drop * (2 - drop));
  }
}

/**
 * One less the cosine, which subtracting would lose for a small light.
 * @inline
 */
function dropAtRim(sineSquared: f32): f32 {
  return sineSquared / (1 + safeSqrt(1 - sineSquared));
}

/** @inline */
export function hittableLamps(): u32 {
  return lights.lampCount;
}

/** @inline */
export function hittableLamp(index: u32): PunctualLight {
  return inLightBlob<PunctualLight>(load<u32>(inLightBlob<usize>(lights.lamps) + (index << 2)));
}

/** @inline */
function listed(index: u32): PunctualLight {
  return inLightBlob<PunctualLight>(lights.list + index * bytesOf<PunctualLight>());
}

/** @inline */
function irradiance(light: PunctualLight, sample: LightSample, position: v128, normal: v128): f32 {
  // The rim of a light may be above the horizon when its centre is not.
  const rise = Mathf.sqrt(light.illuminate(sample, position));
  const cosine = lengthSquared(normal) > 0 ? maxf(0, dot(sample.direction, normal) + rise) : <f32>1;
  return average(sample.radiance) * cosine;
}

/** What the listed lights would bring with nothing in the way. Overwrites `spare`. */
export function listIrradiance(spare: LightSample, position: v128, normal: v128): f32 {
  let total: f32 = 0;
  for (let i: u32 = 0; i < lights.listLength; i++) total += irradiance(listed(i), spare, position, normal);
  return total;
}

/** Chooses a listed light in proportion to its irradiance, in one pass. */
export function sampleList(
  sample: LightSample,
  position: v128,
  normal: v128,
  cell: Cell,
  uPick: f32,
  u: f32,
  v: f32,
): bool {
  let total: f32 = 0;
  let chosen: u32 = 0;
  let chosenWeight: f32 = 0;
  for (let i: u32 = 0; i < lights.listLength; i++) {
    const weight = irradiance(listed(i), sample, position, normal) * (cell ? cell.listFactor(i) : 1);
    if (!(weight > 0)) continue;
    total += weight;
    const chance = weight / total;
    if (uPick < chance) {
      chosen = i;
      chosenWeight = weight;
    }
    uPick = minf(ONE_MINUS_EPSILON, uPick < chance ? uPick / chance : (uPick - chance) / (1 - chance));
  }
  if (chosenWeight === 0) return false;
  sample.slot = LIST_SLOTS + (chosen % 4);
  listed(chosen).sample(sample, position, u, v);
  sample.pdf *= chosenWeight / total;
  return true;
}
