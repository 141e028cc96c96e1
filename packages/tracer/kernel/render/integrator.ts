// A path tracer that finds each light both by sampling the lights and by following the BSDF.
import { type Cell, noCell } from '../guide/cell';
import { facingOf } from '../guide/guide';
import {
  type Material,
  MaterialFlag,
  materialAt,
  prepareBsdf,
  Scatter,
  sampleBsdf,
  shadowTransmittance,
} from '../material';
import { Lobe } from '../material/lobes/lobe';
import { minf } from '../math/scalar';
import { dot, maxComponent, mul, negate, scale, splat, withW } from '../math/vector';
import { catchShadow, showBackdrop } from './backdrop';
import { Aov } from './channels';
import { alphaGroup, choice, pointU, pointV, roulette, scatterGroup } from './dimensions';
import {
  chanceOfLightSample,
  gatherEmission,
  gatherLight,
  gatherPassedLights,
  gatherSky,
  keepsBackdrop,
} from './gather';
import { aimLobes, allotEffort, gatherLights, isMatte, MAX_GUIDED_BOUNCES, sampleGuided } from './guided';
import type { Image } from './image';
import { beginSplit, SPLIT_AOVS, splitGathered, splitToward } from './light-split';
import { recordSurface } from './passes';
import type { Path } from './path';
import { sample1d, sample4d } from './sampler';
import { scene } from './scene';
import { finishSurvey, surveyPassed } from './survey';
import { beginTraining, finishRay, recordHit, recordLight, recordRay, recordVertex } from './training';
import { countWork, LAMBERT_WORK, LAYERED_WORK } from './work';

/** Faces of glass that a path may go through, or be reflected inside, on top of its bounces. */
const MAX_REFRACTIONS: u32 = 64;
/** Roulette spares a path while its throughput is above this. */
const ROULETTE_THROUGHPUT: f32 = 0.2;
/** Surfaces that a ray may pass, or end on, without their BSDF being asked. */
const UNUSUAL: u32 =
  MaterialFlag.Emissive | MaterialFlag.OpenFromBehind | MaterialFlag.HiddenFromShadows | MaterialFlag.Holdout;
/** Those that matter to a path that has had its last bounce, and only looks for light. */
const SEEN_WHEN_SPENT: u32 = UNUSUAL | MaterialFlag.SeeThrough | MaterialFlag.Slab | MaterialFlag.Volume;

enum Outcome {
  Scatters,
  Passes,
  Ends,
}

/** Follows a path that the camera has aimed into the BVH `seen`, and leaves what it finds in its `result`. */
export function tracePath(path: Path, image: Image, seen: usize): void {
  beginPath(path, image, seen);
  while (continuePath(path, image, seen));
  finishPath(path, image);
}

// The parts of `tracePath`. A GPU's lane calls them itself, so as to start a new path while its neighbours go on.

/** @inline */
export function beginPath(path: Path, image: Image, seen: usize): void {
  path.result.clear(image.aovs);
  if (image.aovs) beginAovs(path, image, seen);
}

/** @inline */
export function continuePath(path: Path, image: Image, seen: usize): bool {
  return step(path, image, path.segments === 0 ? seen : scene.world);
}

/** @inline */
export function finishPath(path: Path, image: Image): void {
  // One sample that overflowed must not blot out its pixel.
  if ((i32x4.bitmask(f32x4.lt(f32x4.abs(path.radiance), splat(Infinity))) & 0b111) !== 0b111) {
    path.radiance = splat(0);
    beginSplit(path);
  }
  path.result.rgba = withW(path.radiance, path.alpha);
  if (image.aovs) finishAovs(path, image);
}

function beginAovs(path: Path, image: Image, seen: usize): void {
  if (image.aovs & SPLIT_AOVS) beginSplit(path);
  if (image.wants(Aov.Passed)) surveyPassed(path, seen);
  if (image.wants(Aov.Vertices)) beginTraining(path);
}

function finishAovs(path: Path, image: Image): void {
  if (image.aovs & SPLIT_AOVS) splitGathered(path);
  if (image.wants(Aov.Lighting)) finishSurvey(path);
  if (image.wants(Aov.Vertices)) finishRay(path);
}

/**
 * Follows one ray, and aims the next. False if the path has ended.
 * @inline
 */
function step(path: Path, image: Image, world: usize): bool {
  const hasHit = path.extend(world);
  if (path.awaitsHit) recordHit(path, hasHit);
  gatherPassedLights(path, image, hasHit);
  if (!hasHit) {
    if (path.seesBackdrop && image.transparentBackground) showBackdrop(path, image, 1);
    else gatherSky(path, image);
    return false;
  }
  if (path.interior.absorbs) path.throughput = mul(path.throughput, path.interior.transmittance(path.hit.distance));
  const material = materialAt(path.hit.instance.material);
  const isSpent = path.bounces > image.bounces;
  if (isSpent && !(material.flags & SEEN_WHEN_SPENT)) return false;
  if (path.segments > path.bounces + MAX_REFRACTIONS) return false;
  countWork(material.flags & MaterialFlag.Lambert ? LAMBERT_WORK : LAYERED_WORK);
  path.interaction.describe(path.hit, material);
  if (material.flags & UNUSUAL) {
    const outcome = meetUnusual(path, image, material);
    if (outcome !== Outcome.Scatters) return outcome === Outcome.Passes;
  }
  return isSpent ? crossGlass(path, image, material) : shade(path, image, material);
}

function meetUnusual(path: Path, image: Image, material: Material): Outcome {
  if (material.has(MaterialFlag.Holdout) && path.scatterings === 0) {
    showBackdrop(path, image, 1);
    return Outcome.Ends;
  }
  // Shadow rays pass an open surface, so the rays that share their light must too.
  const isOpen = path.isDiffused && material.passesLight(dot(path.direction, path.interaction.geometricNormal) > 0);
  // An unlit dome or bulb only stands for light that comes from elsewhere.
  if (material.has(MaterialFlag.Emissive) && !(isOpen && material.has(MaterialFlag.Unlit)))
    gatherEmission(path, image, material);
  if (!isOpen && !(material.has(MaterialFlag.HiddenFromShadows) && passesShadowless(path, image, material)))
    return Outcome.Scatters;
  path.leave(path.direction, true);
  return Outcome.Passes;
}

/**
 * A surface that casts no shadow still reflects. So of the rays that share the shadow rays' light, half go on in search
 * of that light alone, and half are scattered. Glass is simply passed, or its light would come through twice.
 */
function passesShadowless(path: Path, image: Image, material: Material): bool {
  if (path.pdf === 0 || path.seesBackdrop) return false;
  if (material.transmission === 0 && path.bounces <= image.bounces) {
    path.throughput = scale(path.throughput, 2);
    if (sample1d(alphaGroup(path.segments, path.hit.instance.number, u32.MAX_VALUE)) < 0.5) return false;
    path.bounces = image.bounces + 1;
  }
  return true;
}

/** A path that has had its last bounce still finds the light behind glass. */
function crossGlass(path: Path, image: Image, material: Material): bool {
  if (material.has(MaterialFlag.SeeThrough) || (material.has(MaterialFlag.Slab) && path.crossesSlabs)) {
    path.throughput = mul(path.throughput, shadowTransmittance(material, path.interaction, path.direction));
    path.leave(path.direction, true);
    return true;
  }
  if (!material.has(MaterialFlag.Volume)) return false;
  const bounces = path.bounces;
  prepareBsdf(path.bsdf, material, path.interaction, negate(path.direction), true);
  if (!scatter(path, image) || path.bounces > bounces) return false;
  // No light was sampled here.
  path.pdf = 0;
  return true;
}

/** @inline */
function shade(path: Path, image: Image, material: Material): bool {
  const bsdf = path.bsdf;
  const isSlab = material.has(MaterialFlag.Slab) && path.crossesSlabs;
  // It may have been refracted in, and scattered by something inside.
  if (isSlab && path.interior.absorbs) path.interior.cross(material, false);
  prepareBsdf(bsdf, material, path.interaction, negate(path.direction), !isSlab);
  let splits: bool = false;
  if (image.aovs && path.seesBackdrop) {
    if (image.wants(Aov.Shadow) && material.has(MaterialFlag.ShadowCatcher)) {
      catchShadow(path, image);
      return false;
    }
    if (path.segments === 1) recordSurface(path, image, material);
    splits = path.segments === 1 && (image.aovs & SPLIT_AOVS) !== 0;
    if (splits) splitGathered(path);
  }
  if (!bsdf.scatters) return false;
  const isTraining = image.wants(Aov.Vertices);
  const cell =
    image.guide && path.bounces <= MAX_GUIDED_BOUNCES && isMatte(bsdf)
      ? image.guide.cellAt(changetype<usize>(path.interaction), facingOf(bsdf.normal))
      : noCell();
  const goesOn =
    cell || (isTraining && isMatte(bsdf)) ? shadeGuided(path, image, cell, splits) : shadeUnguided(path, image, splits);
  if (goesOn && splits)
    splitToward(path, bsdf.direction, bsdf.event === Scatter.Specular || bsdf.event === Scatter.Straight);
  return goesOn;
}

/** @inline */
function shadeUnguided(path: Path, image: Image, splits: bool): bool {
  path.lightSamples = chanceOfLightSample(path.bsdf);
  if (path.bsdf.isDiffuseOrGlossy) gatherLight(path, image);
  if (splits) {
    splitToward(path, path.light.direction, false);
    splitGathered(path);
  }
  return scatter(path, image);
}

/** A training path follows the lobes, if there are any yet. It spends the same effort everywhere, to learn of all lights. */
function shadeGuided(path: Path, image: Image, cell: Cell, splits: bool): bool {
  const bsdf = path.bsdf;
  const isTraining = image.wants(Aov.Vertices);
  const lightChooser = isTraining ? noCell() : cell;
  aimLobes(path, cell);
  if (isTraining) recordVertex(path);
  else allotEffort(path, image);
  gatherLights(path, image, lightChooser, splits);
  if ((isTraining && !recordLight(path)) || !sampleGuided(path)) return false;
  turn(path, image, false);
  path.pdf *= path.survival / path.lightSamples;
  path.vertexCell = lightChooser;
  path.throughput = mul(path.throughput, bsdf.weight);
  path.leave(bsdf.direction, false);
  if (isTraining) recordRay(path);
  return true;
}

/**
 * Samples the BSDF and plays Russian roulette; false if the path ends.
 * @inline
 */
function scatter(path: Path, image: Image): bool {
  const bsdf = path.bsdf;
  const u = sample4d(scatterGroup(path.segments));
  if (!sampleBsdf(bsdf, choice(u), pointU(u), pointV(u))) return false;
  let throughput = mul(path.throughput, bsdf.weight);
  const passesThrough = bsdf.passesThrough(bsdf.direction);
  if (bsdf.event !== Scatter.Straight) {
    if (path.scatterings > 0) {
      const survival = minf(1, (maxComponent(throughput) * path.rouletteBoost) / ROULETTE_THROUGHPUT);
      if (roulette(u) >= survival) return false;
      throughput = scale(throughput, 1 / survival);
    }
    turn(path, image, passesThrough);
    if (bsdf.pdf > 0) path.pdf /= path.lightSamples;
  }
  path.throughput = throughput;
  path.leave(bsdf.direction, passesThrough);
  return true;
}

/**
 * Notes that the path has changed direction, and how.
 * @inline
 */
function turn(path: Path, image: Image, passesThrough: bool): void {
  const bsdf = path.bsdf;
  path.scatterings++;
  if (bsdf.event === Scatter.Diffuse) {
    path.bounces++;
    path.seesBackdrop = false;
    path.passes = MaterialFlag.HasAlpha | MaterialFlag.HiddenFromDiffuse;
  } else {
    if (!(bsdf.has(Lobe.Glass) && bsdf.refracts(bsdf.direction))) path.bounces++;
    path.seesBackdrop = keepsBackdrop(path, image, bsdf.direction);
    path.passes =
      MaterialFlag.HasAlpha | (passesThrough ? MaterialFlag.HiddenFromRefractions : MaterialFlag.HiddenFromReflections);
  }
  path.pdf = bsdf.pdf;
  if (bsdf.event !== Scatter.Specular) {
    path.isDiffused = true;
    if (!bsdf.has(Lobe.Glass)) path.crossesSlabs = true;
  }
  path.vertexPosition = path.interaction.position;
  path.vertexNormal = bsdf.receivingNormal;
  path.vertexCell = noCell();
}
