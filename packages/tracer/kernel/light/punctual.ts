import { pow4 } from '../math/functions';
import { clamp, maxf, minf, ONE_MINUS_EPSILON, square } from '../math/scalar';
import { average, dot, getX, lengthSquared, negate, scale, splat, sub } from '../math/vector';
import { bytesOf } from '../memory';
import { inLightBlob, lights } from './lights';
import type { LightSample } from './sample';

/** A directional, point or spot light, by KHR_lights_punctual. src/pack/light/punctual.ts writes it. */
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
  isDirectional: bool;

  /** Fills in all of `sample` but its density. */
  illuminate(sample: LightSample, position: v128): void {
    sample.hittable = false;
    if (this.isDirectional) {
      sample.direction = negate(this.axis);
      sample.distance = Infinity;
      sample.radiance = this.intensity;
      return;
    }
    const offset = sub(this.position, position);
    const squared = maxf(f32.MIN_NORMAL_VALUE, lengthSquared(offset));
    sample.distance = Mathf.sqrt(squared);
    sample.direction = scale(offset, 1 / sample.distance);
    const cone = square(clamp(this.coneOffset - this.coneSlope * dot(sample.direction, this.axis), 0, 1));
    const window = maxf(0, 1 - square(squared * this.inverseRangeSquared));
    const falloff: f32 = this.decay === 2 ? 1 / squared : getX(pow4(splat(sample.distance), splat(-this.decay)));
    sample.radiance = scale(this.intensity, cone * window * falloff);
  }
}

/** @inline */
function listed(index: u32): PunctualLight {
  return inLightBlob<PunctualLight>(lights.list + index * bytesOf<PunctualLight>());
}

/** @inline */
function irradiance(light: PunctualLight, sample: LightSample, position: v128, normal: v128): f32 {
  light.illuminate(sample, position);
  const cosine = lengthSquared(normal) > 0 ? maxf(0, dot(sample.direction, normal)) : <f32>1;
  return average(sample.radiance) * cosine;
}

/** What the listed lights would bring with nothing in the way. Overwrites `spare`. */
export function listIrradiance(spare: LightSample, position: v128, normal: v128): f32 {
  let total: f32 = 0;
  for (let i: u32 = 0; i < lights.listLength; i++) total += irradiance(listed(i), spare, position, normal);
  return total;
}

/** Chooses a listed light in proportion to its irradiance, in one pass. */
export function sampleList(sample: LightSample, position: v128, normal: v128, uPick: f32): bool {
  let total: f32 = 0;
  let chosen: u32 = 0;
  let chosenWeight: f32 = 0;
  for (let i: u32 = 0; i < lights.listLength; i++) {
    const weight = irradiance(listed(i), sample, position, normal);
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
  if (chosen !== lights.listLength - 1) listed(chosen).illuminate(sample, position);
  sample.pdf = chosenWeight / total;
  return true;
}
