import {
  background,
  crossRectangleHalf,
  emitterPdf,
  rectangleHalves,
  sampleLight,
  skyPdf,
  skyRadiance,
} from '../light';
import {
  emission,
  evaluateBsdf,
  type Material,
  MaterialFlag,
  materialAt,
  prepareBsdf,
  Scatter,
  sampleBsdf,
  shadowTransmittance,
} from '../material';
import { clamp, maxf, minf, mix } from '../math/scalar';
import {
  add,
  addScaled,
  average,
  dot,
  getX,
  getY,
  isBlack,
  luminance,
  maxComponent,
  mul,
  negate,
  scale,
  splat,
  vec3,
  withW,
} from '../math/vector';
import { Aov } from './channels';
import { choice, lightGroup, pointU, pointV, roulette, scatterGroup } from './dimensions';
import type { Image } from './image';
import type { Path } from './path';
import { sample4d } from './sampler';
import { finishSurvey, surveyPassed, surveySurface } from './survey';
import { countWork, LAMBERT_WORK, LAYERED_WORK, LIGHT_WORK } from './work';

// A path tracer that finds each light both by sampling the lights and by following the BSDF, and weighs the two by
// multiple importance sampling (Veach 1997).

/** Sheets of glass that a path may go straight through, on top of its bounces. */
const MAX_PANES: u32 = 64;
/** Roulette spares a path while its throughput is above this. */
const ROULETTE_THROUGHPUT: f32 = 0.2;
/** A caught shadow fades out between these shares of the way from the picture's centre to its edge. */
const SHADOW_FADE_START: f32 = 0.76;
const SHADOW_FADE_END: f32 = 0.97;

/** Follows a path that the camera has aimed into the BVH `seen`, and leaves what it finds in its `result`. */
export function tracePath(path: Path, image: Image, seen: usize): void {
  const bsdf = path.bsdf;
  let alpha: f32 = 1;
  path.result.clear(image.aovs);
  if (image.wants(Aov.Passed)) surveyPassed(path, seen);
  while (true) {
    const hasHit = path.extend(path.segments === 0 ? seen : image.world);
    if (rectangleHalves() > 0) gatherRectangles(path, image, hasHit ? path.hit.distance : Infinity);
    if (!hasHit) {
      // Glass in front of a transparent background is as opaque as the light that it holds back.
      if (path.scatterings === 0 && image.transparentBackground) alpha = clamp(1 - average(path.throughput), 0, 1);
      else gatherSky(path, image);
      break;
    }
    if (path.interior.absorbs) path.throughput = mul(path.throughput, path.interior.transmittance(path.hit.distance));
    const material = materialAt(path.hit.instance.material);
    const isSpent = path.scatterings > image.bounces;
    if (isSpent && !(material.flags & (MaterialFlag.Emissive | MaterialFlag.SeeThrough | MaterialFlag.OpenFromBehind)))
      break;
    countWork(material.flags & MaterialFlag.Lambert ? LAMBERT_WORK : LAYERED_WORK);
    path.interaction.describe(path.hit, material);
    const isOpen = (material.flags & MaterialFlag.OpenFromBehind) !== 0 && letsPathThrough(path, material);
    // An unlit dome or bulb only stands for light that comes from elsewhere.
    if (material.flags & MaterialFlag.Emissive && !(isOpen && material.flags & MaterialFlag.Unlit)) {
      gatherEmission(path, image, material);
    }
    if (path.segments > path.scatterings + MAX_PANES) break;
    if (isOpen) {
      path.leave(path.direction, true);
      continue;
    }
    if (isSpent) {
      if (!(material.flags & MaterialFlag.SeeThrough)) break;
      // Shadow rays go on through such glass, so the ray that shares their light must too.
      path.throughput = mul(path.throughput, shadowTransmittance(material, path.interaction, path.direction));
      path.leave(path.direction, true);
      continue;
    }

    prepareBsdf(bsdf, material, path.interaction, negate(path.direction), path.interior);
    if (image.aovs && path.scatterings === 0) {
      if (image.wants(Aov.Shadow) && material.flags & MaterialFlag.ShadowCatcher) {
        catchShadow(path, image);
        alpha = clamp(1 - average(path.throughput), 0, 1);
        break;
      }
      if (path.segments === 1) recordAovs(path, image);
    }
    if (!bsdf.scatters) break;
    if (bsdf.isDiffuseOrGlossy) gatherLight(path, image);
    if (!scatter(path)) break;
  }
  // One sample that overflowed must not blot out its pixel.
  const isSound = (i32x4.bitmask(f32x4.lt(f32x4.abs(path.radiance), splat(Infinity))) & 0b111) === 0b111;
  path.result.rgba = withW(isSound ? path.radiance : splat(0), alpha);
  if (image.wants(Aov.Lighting)) finishSurvey(path);
}

/** Shadow rays pass an open surface, so the rays that share their light must too. */
function letsPathThrough(path: Path, material: Material): bool {
  return path.isDiffused && material.passesLight(dot(path.direction, path.interaction.geometricNormal) > 0);
}

/**
 * The power heuristic: the weight of a sample drawn with density `pdf` that another strategy draws with `otherPdf`.
 * @inline
 */
function misWeight(pdf: f32, otherPdf: f32): f32 {
  const ratio = otherPdf / pdf;
  return 1 / (1 + ratio * ratio);
}

/**
 * Adds light that reaches the camera after `scatterings` changes of direction.
 * @inline
 */
function gather(path: Path, image: Image, radiance: v128, scatterings: u32): void {
  let contribution = mul(path.throughput, radiance);
  if (image.clamp < Infinity && scatterings > 1) {
    contribution = scale(contribution, minf(1, image.clamp / luminance(contribution)));
  }
  path.radiance = add(path.radiance, contribution);
}

/** @inline */
function gatherSky(path: Path, image: Image): void {
  const direction = path.direction;
  let radiance = path.scatterings === 0 ? backgroundRadiance(path, image) : skyRadiance(direction);
  if (path.pdf > 0) {
    radiance = scale(radiance, misWeight(path.pdf, skyPdf(direction, path.vertexPosition, path.vertexNormal)));
  }
  gather(path, image, radiance, path.scatterings);
}

/** What the camera sees where it hits nothing. */
function backgroundRadiance(path: Path, image: Image): v128 {
  const sky = background();
  return sky.isBackdrop ? sky.backdropAt(image.placeOf(path.origin, path.direction)) : sky.radiance(path.direction);
}

/** Rectangle lights stop no ray, and the camera does not see them. */
function gatherRectangles(path: Path, image: Image, reach: f32): void {
  if (path.scatterings === 0) return;
  const light = path.light;
  for (let half: u32 = 0; half < rectangleHalves(); half++) {
    const emitter = crossRectangleHalf(light, half, path.origin, path.direction, reach);
    if (emitter < 0) continue;
    let radiance = mul(light.radiance, path.interior.transmittance(light.distance));
    if (path.pdf > 0) {
      const point = addScaled(path.origin, path.direction, light.distance);
      const lightPdf = emitterPdf(emitter, path.vertexPosition, path.vertexNormal, point);
      radiance = scale(radiance, misWeight(path.pdf, lightPdf));
    }
    gather(path, image, radiance, path.scatterings);
  }
}

function gatherEmission(path: Path, image: Image, material: Material): void {
  let radiance = emission(material, path.interaction, negate(path.direction));
  if (path.pdf > 0 && !isBlack(radiance)) {
    const lightPdf = emitterPdf(path.hit.emitter, path.vertexPosition, path.vertexNormal, path.interaction.position);
    radiance = scale(radiance, misWeight(path.pdf, lightPdf));
  }
  gather(path, image, radiance, path.scatterings);
}

/**
 * Samples a light, and gives what it would add with nothing in its way: black if nothing.
 * @inline
 */
function unshadowedLight(path: Path): v128 {
  const bsdf = path.bsdf;
  const light = path.light;
  const u = sample4d(lightGroup(path.segments));
  if (!sampleLight(light, path.interaction.position, bsdf.receivingNormal, choice(u), pointU(u), pointV(u)))
    return splat(0);
  countWork(LIGHT_WORK);
  const reflected = mul(evaluateBsdf(bsdf, light.direction), light.radiance);
  return scale(reflected, (light.hittable ? misWeight(light.pdf, bsdf.pdf) : 1) / light.pdf);
}

/** @inline */
function lightVisibility(path: Path, image: Image): v128 {
  const light = path.light;
  return path.visibility(image.world, light.direction, light.distance, path.bsdf.passesThrough(light.direction));
}

/** @inline */
function gatherLight(path: Path, image: Image): void {
  const radiance = unshadowedLight(path);
  if (!isBlack(radiance)) gather(path, image, mul(radiance, lightVisibility(path, image)), path.scatterings + 1);
}

/**
 * Samples the BSDF and plays Russian roulette; false if the path ends.
 * @inline
 */
function scatter(path: Path): bool {
  const bsdf = path.bsdf;
  const u = sample4d(scatterGroup(path.segments));
  if (!sampleBsdf(bsdf, choice(u), pointU(u), pointV(u))) return false;
  let throughput = mul(path.throughput, bsdf.weight);
  if (bsdf.event !== Scatter.Straight) {
    if (path.scatterings > 0) {
      const survival = minf(1, maxComponent(throughput) / ROULETTE_THROUGHPUT);
      if (roulette(u) >= survival) return false;
      throughput = scale(throughput, 1 / survival);
    }
    path.scatterings++;
    if (bsdf.event !== Scatter.Specular) path.isDiffused = true;
    path.pdf = bsdf.event === Scatter.Specular ? 0 : bsdf.pdf;
    path.vertexPosition = path.interaction.position;
    path.vertexNormal = bsdf.receivingNormal;
  }
  path.throughput = throughput;
  path.leave(bsdf.direction, bsdf.passesThrough(bsdf.direction));
  return true;
}

function recordAovs(path: Path, image: Image): void {
  path.result.setAov(Aov.Albedo, path.bsdf.albedo);
  path.result.setAov(Aov.Normal, path.bsdf.normal);
  path.result.setAov(Aov.Depth, splat(image.camera.depthOf(path.interaction.position)));
  if (image.wants(Aov.Lighting)) surveySurface(path);
}

/** Measures the direct light on a shadow catcher twice over, with the same samples: as it is, and with nothing in the way. */
function catchShadow(path: Path, image: Image): void {
  const interaction = path.interaction;
  let unshadowed = unshadowedLight(path);
  let shadowed = isBlack(unshadowed) ? unshadowed : mul(unshadowed, lightVisibility(path, image));
  const bsdf = path.bsdf;
  const u = sample4d(scatterGroup(path.segments));
  if (sampleBsdf(bsdf, choice(u), pointU(u), pointV(u))) {
    const direction = bsdf.direction;
    const lightPdf =
      bsdf.event === Scatter.Specular ? <f32>0 : skyPdf(direction, interaction.position, bsdf.receivingNormal);
    const sky = scale(mul(bsdf.weight, skyRadiance(direction)), misWeight(bsdf.pdf, lightPdf));
    const visible = path.visibility(image.world, direction, Infinity, false);
    unshadowed = add(unshadowed, sky);
    shadowed = add(shadowed, mul(sky, visible));
  }
  const catches = vec3(
    1,
    luminance(unshadowed),
    mix(luminance(shadowed), luminance(unshadowed), fadeAtEdge(path, image)),
  );
  path.result.setAov(Aov.Shadow, scale(catches, average(path.throughput)));
}

/** From 0 to 1. An even sky's shadow has no end, and would show as an edge where the picture is put on a page. */
function fadeAtEdge(path: Path, image: Image): f32 {
  const place = f32x4.abs(image.placeOf(path.origin, path.direction));
  const t = clamp((maxf(getX(place), getY(place)) - SHADOW_FADE_START) / (SHADOW_FADE_END - SHADOW_FADE_START), 0, 1);
  return t * t * (3 - 2 * t);
}
