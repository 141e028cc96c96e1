// The ways in which a path finds light: by sampling it, and by hitting it. Multiple importance sampling weighs the two
// (Veach 1997).
import { noCell } from '../guide/cell';
import {
  background,
  crossRectangleHalf,
  emitterPdf,
  glassShowsBackdrop,
  hittableLamp,
  hittableLamps,
  rectangleHalves,
  sampleLight,
  skyPdf,
  skyRadiance,
} from '../light';
import { emission, evaluateBsdf, type Material } from '../material';
import { minf } from '../math/scalar';
import { add, addScaled, dot, isBlack, luminance, mul, negate, scale, splat, sub } from '../math/vector';
import { choice, lightGroup, pointU, pointV } from './dimensions';
import type { Image } from './image';
import type { Path } from './path';
import { sample4d } from './sampler';
import { countWork, LIGHT_WORK } from './work';

/**
 * The power heuristic: the weight of a sample drawn with density `pdf` that another strategy draws with `otherPdf`.
 * @inline
 */
export function misWeight(pdf: f32, otherPdf: f32): f32 {
  const ratio = otherPdf / pdf;
  return 1 / (1 + ratio * ratio);
}

/**
 * Adds light that reaches the camera after `bounces`.
 * @inline
 */
export function gather(path: Path, image: Image, radiance: v128, bounces: u32): void {
  let contribution = mul(path.throughput, radiance);
  if (image.clamp < Infinity && bounces > 1) {
    contribution = scale(contribution, minf(1, image.clamp / luminance(contribution)));
  }
  path.radiance = add(path.radiance, contribution);
}

/** @inline */
export function gatherSky(path: Path, image: Image): void {
  const direction = path.direction;
  let radiance = path.seesBackdrop ? backgroundRadiance(path, image) : skyRadiance(direction);
  if (path.pdf > 0 && !path.seesBackdrop) {
    radiance = scale(
      radiance,
      misWeight(path.pdf, skyPdf(direction, path.vertexPosition, path.vertexNormal, path.vertexCell)),
    );
  }
  gather(path, image, radiance, path.bounces);
}

/** What the camera sees where it hits nothing. */
function backgroundRadiance(path: Path, image: Image): v128 {
  const sky = background();
  return sky.isBackdrop ? sky.backdropAt(image.placeOf(path.origin, path.direction)) : sky.radiance(path.direction);
}

/**
 * Lights with a size stop no ray, and the camera does not see them.
 * @inline
 */
export function gatherPassedLights(path: Path, image: Image, hasHit: bool): void {
  if ((rectangleHalves() | hittableLamps()) === 0 || path.scatterings === 0) return;
  const reach = hasHit ? path.hit.distance : <f32>Infinity;
  gatherRectangles(path, image, reach);
  gatherLamps(path, image, reach);
}

function gatherRectangles(path: Path, image: Image, reach: f32): void {
  const light = path.light;
  for (let half: u32 = 0; half < rectangleHalves(); half++) {
    const emitter = crossRectangleHalf(light, half, path.origin, path.direction, reach);
    if (emitter < 0) continue;
    let radiance = mul(light.radiance, path.interior.transmittance(light.distance));
    if (path.pdf > 0) {
      const point = addScaled(path.origin, path.direction, light.distance);
      const lightPdf = emitterPdf(emitter, path.vertexPosition, path.vertexNormal, path.vertexCell, point);
      radiance = scale(radiance, misWeight(path.pdf, lightPdf));
    }
    gather(path, image, radiance, path.bounces);
  }
}

/** A lamp is seen from the last vertex, as it is when it is sampled, and counts on the ray that gets as far as it. */
function gatherLamps(path: Path, image: Image, reach: f32): void {
  const light = path.light;
  const travelled = dot(sub(path.origin, path.vertexPosition), path.direction);
  for (let lamp: u32 = 0; lamp < hittableLamps(); lamp++) {
    if (!hittableLamp(lamp).meet(light, path.vertexPosition, path.direction)) continue;
    const distance = light.distance - travelled;
    if (!(distance > 0 && distance <= reach)) continue;
    const radiance = mul(light.radiance, path.interior.transmittance(distance));
    gather(path, image, path.pdf > 0 ? scale(radiance, misWeight(path.pdf, light.misPdf)) : radiance, path.bounces);
  }
}

export function gatherEmission(path: Path, image: Image, material: Material): void {
  let radiance = emission(material, path.interaction, negate(path.direction));
  if (path.pdf > 0 && !isBlack(radiance)) {
    const lightPdf = emitterPdf(
      path.hit.emitter,
      path.vertexPosition,
      path.vertexNormal,
      path.vertexCell,
      path.interaction.position,
    );
    radiance = scale(radiance, misWeight(path.pdf, lightPdf));
  }
  gather(path, image, radiance, path.bounces);
}

/**
 * Whether a ray that leaves the current hit in this direction still finds what the camera would behind the scene.
 * @inline
 */
export function keepsBackdrop(path: Path, image: Image, direction: v128): bool {
  return path.bsdf.refracts(direction) && path.seesBackdrop && glassShowsBackdrop(image.transparentBackground);
}

/**
 * Samples a light, and gives what it would add with nothing in its way: black if nothing.
 * @inline
 */
export function unshadowedLight(path: Path, image: Image): v128 {
  const bsdf = path.bsdf;
  const light = path.light;
  const u = sample4d(lightGroup(path.segments));
  if (!sampleLight(light, path.interaction.position, bsdf.receivingNormal, noCell(), choice(u), pointU(u), pointV(u)))
    return splat(0);
  if (keepsBackdrop(path, image, light.direction) && light.isSky) return splat(0);
  countWork(LIGHT_WORK);
  const reflected = mul(evaluateBsdf(bsdf, light.direction), light.radiance);
  return scale(reflected, (light.hittable ? misWeight(light.misPdf, bsdf.pdf) : 1) / light.pdf);
}

/** @inline */
export function lightVisibility(path: Path): v128 {
  const light = path.light;
  return path.visibility(light.direction, light.distance, path.bsdf.passesThrough(light.direction));
}

/** @inline */
export function gatherLight(path: Path, image: Image): void {
  const radiance = unshadowedLight(path, image);
  if (!isBlack(radiance)) gather(path, image, mul(radiance, lightVisibility(path)), path.bounces + 1);
}
