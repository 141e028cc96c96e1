// The ways in which a path finds light: by sampling it, and by hitting it. Multiple importance sampling weighs the two
// (Veach 1997).
import { noCell } from '../guide/cell';
import {
  background,
  crossRectangleHalf,
  emitterPdf,
  glassShowsBackdrop,
  hasSampledLights,
  hittableLamp,
  hittableLamps,
  type LightSample,
  rectangleHalves,
  sampleLight,
  skyPdf,
  skyRadiance,
} from '../light';
import { type Bsdf, emission, evaluateBsdf, type Material } from '../material';
import { Lobe } from '../material/lobes/lobe';
import { minf, square } from '../math/scalar';
import { add, addScaled, dot, isBlack, luminance, mul, negate, scale, splat, sub } from '../math/vector';
import { choice, lightGroup, pointU, pointV, roulette } from './dimensions';
import type { Image } from './image';
import type { Path } from './path';
import { sample4d } from './sampler';
import { countWork, LIGHT_WORK } from './work';

/** Below this roughness a reflection takes light samples ever more seldom, down to the least chance. */
const SHARP_ROUGHNESS: f32 = 0.3;
const MIN_LIGHT_CHANCE: f32 = 0.05;

/**
 * The power heuristic: the weight of a sample drawn with density `pdf` that another strategy draws with `otherPdf`.
 * @inline
 */
function misWeight(pdf: f32, otherPdf: f32): f32 {
  return 1 / (1 + square(otherPdf / pdf));
}

/**
 * The balance heuristic, for the sky. Neither strategy suits all of a sky, and smoother weights keep more of the
 * samples' even spread.
 * @inline
 */
export function skyWeight(pdf: f32, otherPdf: f32): f32 {
  return 1 / (1 + otherPdf / pdf);
}

/**
 * The factor for one of `count` light samples, whose direction the next ray takes with density `rayPdf`.
 * @inline
 */
export function lightWeight(light: LightSample, count: f32, rayPdf: f32): f32 {
  const pdf = light.misPdf * count;
  const share = light.isSky ? skyWeight(pdf, rayPdf) : light.hittable ? misWeight(pdf, rayPdf) : <f32>1;
  return share / (light.pdf * count);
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
      skyWeight(path.pdf, skyPdf(direction, path.vertexPosition, path.vertexNormal, path.vertexCell)),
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
  return scale(reflected, lightWeight(light, 1, bsdf.pdf));
}

/** @inline */
export function lightVisibility(path: Path): v128 {
  const light = path.light;
  return path.visibility(light.direction, light.distance, path.bsdf.passesThrough(light.direction));
}

/**
 * A light sample seldom falls in a sharp reflection, whose own rays find nearly all of its light.
 * @inline
 */
export function chanceOfLightSample(bsdf: Bsdf): f32 {
  if (bsdf.roughLobes !== 1 << Lobe.Specular) return 1;
  return minf(1, MIN_LIGHT_CHANCE + square(bsdf.specular.roughness / SHARP_ROUGHNESS));
}

/**
 * Takes a light sample with the chance `path.lightSamples`. The shadow ray goes first, as it often saves the BSDF's cost.
 * @inline
 */
export function gatherLight(path: Path, image: Image): void {
  if (!hasSampledLights()) return;
  const u = sample4d(lightGroup(path.segments));
  if (roulette(u) >= path.lightSamples) return;
  const bsdf = path.bsdf;
  const light = path.light;
  if (!sampleLight(light, path.interaction.position, bsdf.receivingNormal, noCell(), choice(u), pointU(u), pointV(u)))
    return;
  if (keepsBackdrop(path, image, light.direction) && light.isSky) return;
  countWork(LIGHT_WORK);
  if (dot(bsdf.receivingNormal, light.direction) < 0) return;
  const arriving = mul(lightVisibility(path), light.radiance);
  if (isBlack(arriving)) return;
  const reflected = mul(evaluateBsdf(bsdf, light.direction), arriving);
  gather(path, image, scale(reflected, lightWeight(light, path.lightSamples, bsdf.pdf)), path.bounces + 1);
}
