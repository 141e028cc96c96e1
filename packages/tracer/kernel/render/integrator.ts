import {
  backgroundRadiance,
  crossRectangleHalf,
  emitterPdf,
  LIGHT_SAMPLE_BYTES,
  type LightSample,
  rectangleHalves,
  sampleLight,
  skyPdf,
  skyRadiance,
} from '../light';
import {
  BSDF_BYTES,
  type Bsdf,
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
import { clamp, minf } from '../math/scalar';
import {
  add,
  addScaled,
  average,
  getW,
  getX,
  getY,
  getZ,
  isBlack,
  luminance,
  maxComponent,
  mul,
  negate,
  scale,
  splat,
  vec3,
} from '../math/vector';
import { reserveBytes } from '../scratch';
import { Aov, type Channels, type Image } from './image';
import type { Path } from './path';
import { sample4d } from './sampler';
import { countWork, LAMBERT_WORK, LAYERED_WORK, LIGHT_WORK } from './work';

// A path tracer that finds each light both by sampling the lights and by following the BSDF, and weighs the two by
// multiple importance sampling (Veach 1997).

/** Sheets of glass that a path may go straight through, on top of its bounces. */
const MAX_PANES: u32 = 64;
/** Roulette spares a path while its throughput is above this. */
const ROULETTE_THROUGHPUT: f32 = 0.2;

let bsdf = changetype<Bsdf>(0);
let light = changetype<LightSample>(0);

export function startIntegrator(): void {
  bsdf = changetype<Bsdf>(reserveBytes(BSDF_BYTES));
  light = changetype<LightSample>(reserveBytes(LIGHT_SAMPLE_BYTES));
}

/** Follows a path that the camera has aimed into the BVH `seen`, and adds what it finds to `sums`. */
export function tracePath(path: Path, image: Image, seen: usize, sums: Channels): void {
  let alpha: f32 = 1;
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
    if (isSpent && !(material.flags & (MaterialFlag.Emissive | MaterialFlag.SeeThrough))) break;
    countWork(material.flags & MaterialFlag.Lambert ? LAMBERT_WORK : LAYERED_WORK);
    path.interaction.describe(path.hit, material);
    if (material.flags & MaterialFlag.Emissive) gatherEmission(path, image, material);
    if (path.segments > path.scatterings + MAX_PANES) break;
    if (isSpent) {
      if (!(material.flags & MaterialFlag.SeeThrough)) break;
      // Shadow rays go on through such glass, so the ray that shares their light must too.
      path.throughput = mul(path.throughput, shadowTransmittance(material, path.interaction, path.direction));
      path.leave(path.direction, true);
      continue;
    }

    prepareBsdf(bsdf, material, path.interaction, negate(path.direction), path.interior);
    if (image.aovs && path.scatterings === 0) {
      if (image.aovs & Aov.Shadow && material.flags & MaterialFlag.ShadowCatcher) {
        catchShadow(path, image, sums);
        alpha = clamp(1 - average(path.throughput), 0, 1);
        break;
      }
      if (path.segments === 1) addAovs(path, image, sums);
    }
    if (!bsdf.scatters) break;
    if (bsdf.isDiffuseOrGlossy) gatherLight(path, image);
    if (!scatter(path)) break;
  }
  // One sample that overflowed must not blot out its pixel.
  const isSound = (i32x4.bitmask(f32x4.lt(f32x4.abs(path.radiance), splat(Infinity))) & 0b111) === 0b111;
  sums.rgba = add(sums.rgba, f32x4.replace_lane(isSound ? path.radiance : splat(0), 3, alpha));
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
  let radiance = path.scatterings === 0 ? backgroundRadiance(direction) : skyRadiance(direction);
  if (path.pdf > 0) {
    radiance = scale(radiance, misWeight(path.pdf, skyPdf(direction, path.vertexPosition, path.vertexNormal)));
  }
  gather(path, image, radiance, path.scatterings);
}

/** Rectangle lights stop no ray, and the camera does not see them. */
function gatherRectangles(path: Path, image: Image, reach: f32): void {
  if (path.scatterings === 0) return;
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
  const u = sample4d(2 * path.segments - 1);
  if (!sampleLight(light, path.interaction.position, bsdf.receivingNormal, getZ(u), getX(u), getY(u))) return splat(0);
  countWork(LIGHT_WORK);
  const reflected = mul(evaluateBsdf(bsdf, light.direction), light.radiance);
  return scale(reflected, (light.hittable ? misWeight(light.pdf, bsdf.pdf) : 1) / light.pdf);
}

/** @inline */
function lightVisibility(path: Path, image: Image): v128 {
  return path.visibility(image.world, light.direction, light.distance, bsdf.passesThrough(light.direction));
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
  const u = sample4d(2 * path.segments);
  if (!sampleBsdf(bsdf, getZ(u), getX(u), getY(u))) return false;
  let throughput = mul(path.throughput, bsdf.weight);
  if (bsdf.event !== Scatter.Straight) {
    if (path.scatterings > 0) {
      const survival = minf(1, maxComponent(throughput) / ROULETTE_THROUGHPUT);
      if (getW(u) >= survival) return false;
      throughput = scale(throughput, 1 / survival);
    }
    path.scatterings++;
    path.pdf = bsdf.event === Scatter.Specular ? 0 : bsdf.pdf;
    path.vertexPosition = path.interaction.position;
    path.vertexNormal = bsdf.receivingNormal;
  }
  path.throughput = throughput;
  path.leave(bsdf.direction, bsdf.passesThrough(bsdf.direction));
  return true;
}

function addAovs(path: Path, image: Image, sums: Channels): void {
  const depth = image.camera.depthOf(path.interaction.position);
  sums.albedo = add(sums.albedo, bsdf.albedo);
  sums.normalAndDepth = add(sums.normalAndDepth, f32x4.replace_lane(bsdf.normal, 3, depth));
}

/** Measures the direct light on a shadow catcher twice over, with the same samples: as it is, and with nothing in the way. */
function catchShadow(path: Path, image: Image, sums: Channels): void {
  const interaction = path.interaction;
  let unshadowed = unshadowedLight(path);
  let shadowed = isBlack(unshadowed) ? unshadowed : mul(unshadowed, lightVisibility(path, image));
  const u = sample4d(2 * path.segments);
  if (sampleBsdf(bsdf, getZ(u), getX(u), getY(u))) {
    const direction = bsdf.direction;
    const lightPdf =
      bsdf.event === Scatter.Specular ? <f32>0 : skyPdf(direction, interaction.position, bsdf.receivingNormal);
    const sky = scale(mul(bsdf.weight, skyRadiance(direction)), misWeight(bsdf.pdf, lightPdf));
    const visible = path.visibility(image.world, direction, Infinity, false);
    unshadowed = add(unshadowed, sky);
    shadowed = add(shadowed, mul(sky, visible));
  }
  const catches = vec3(1, luminance(unshadowed), luminance(shadowed));
  sums.shadow = add(sums.shadow, scale(catches, average(path.throughput)));
}
