// What a path does at a matte surface once the light there has been learned. The cell's lobes choose some of the rays,
// and effort goes where it lessens the pixel's variance most: each of the two estimates, the light samples and the next
// ray, is made in proportion to its size beside the pixel (Vorba and Křivánek 2016; Rath and others 2022).
import type { Cell } from '../guide/cell';
import { sampleLight } from '../light';
import { type Bsdf, evaluateBsdf, Scatter, sampleBsdf } from '../material';
import { Lobe } from '../material/lobes/lobe';
import { clamp, maxf, minf, mix, ONE_MINUS_EPSILON } from '../math/scalar';
import { add, average, getW, isBlack, mul, scale, sub } from '../math/vector';
import { choice, lightGroup, pointU, pointV, roulette, scatterGroup } from './dimensions';
import { gather, lightVisibility, lightWeight } from './gather';
import type { Image } from './image';
import { splitGathered, splitToward } from './light-split';
import type { Path } from './path';
import { sample4d } from './sampler';
import { countWork, GUIDE_WORK, LIGHT_WORK } from './work';

/** A surface is matte if its diffuse lobe has this share of the samples. */
const MIN_DIFFUSE_SHARE: f32 = 0.25;
/** Noise counts for less in a pixel that is darker than this share of the picture's mean. */
const DARK: f32 = 0.25;
/** The number of light samples, and the chance of a next ray, for an estimate as large as the pixel. */
const LIGHT_EFFORT: f32 = 3;
const RAY_EFFORT: f32 = 2;
/** Training may have missed something, so nothing is ever given up. */
const MIN_LIGHT_SAMPLES: f32 = 0.05;
const MAX_LIGHT_SAMPLES: f32 = 4;
const MIN_SURVIVAL: f32 = 0.05;
/** What the camera sees would show the cells' edges if it were skimped. */
const MIN_FIRST_EFFORT: f32 = 0.5;

/**
 * Each guided vertex multiplies the path's weight by a random factor. Among pale walls paths are long, and the product
 * would grow into fireflies; light that has bounced so often is even, and gains little from a guide.
 */
export const MAX_GUIDED_BOUNCES: u32 = 8;

/** @inline */
export function isMatte(bsdf: Bsdf): bool {
  return bsdf.has(Lobe.Diffuse) && !bsdf.transmits && bsdf.chance(Lobe.Diffuse) >= MIN_DIFFUSE_SHARE * bsdf.totalChance;
}

/** @inline */
export function aimLobes(path: Path, cell: Cell): void {
  path.cell = cell;
  path.guidedShare = 0;
  if (changetype<usize>(cell) === 0 || cell.guidedShare === 0) return;
  path.guidedShare = (cell.guidedShare * path.bsdf.chance(Lobe.Diffuse)) / path.bsdf.totalChance;
  cell.aim(path.lobeAxes, path.interaction.position);
  countWork(GUIDE_WORK);
}

/**
 * Decides how many light samples to take, and how likely the path is to go on.
 * @inline
 */
export function allotEffort(path: Path, image: Image): void {
  const cell = path.cell;
  const reflected = average(path.throughput) * path.bsdf.totalChance;
  const isFirst = path.pixelEstimate === 0;
  if (isFirst) path.pixelEstimate = reflected * cell.typical + DARK * image.guide.brightness + f32.MIN_NORMAL_VALUE;
  const importance = reflected / path.pixelEstimate;
  // Skipping a sample adds noise by its whole size, while a second one takes away only what varies.
  const skipping = minf(1, LIGHT_EFFORT * importance * cell.directRms);
  const lightSamples = maxf(skipping, LIGHT_EFFORT * importance * cell.directDeviation);
  path.lightSamples = clamp(lightSamples, isFirst ? MIN_FIRST_EFFORT : MIN_LIGHT_SAMPLES, MAX_LIGHT_SAMPLES);
  path.survival = clamp(RAY_EFFORT * importance * cell.indirectRms, isFirst ? MIN_FIRST_EFFORT : MIN_SURVIVAL, 1);
}

/**
 * The density of the next ray, from that which the BSDF alone would give it.
 * @inline
 */
function guidedPdf(path: Path, direction: v128, bsdfPdf: f32): f32 {
  return path.guidedShare > 0 ? mix(bsdfPdf, path.cell.density(path.lobeAxes, direction), path.guidedShare) : bsdfPdf;
}

/** @inline */
function gatherOneLight(path: Path, image: Image, factors: Cell, u: v128): void {
  const bsdf = path.bsdf;
  const light = path.light;
  if (!sampleLight(light, path.interaction.position, bsdf.receivingNormal, factors, choice(u), pointU(u), pointV(u)))
    return;
  countWork(LIGHT_WORK);
  const unshadowed = mul(evaluateBsdf(bsdf, light.direction), light.radiance);
  if (isBlack(unshadowed)) return;
  const bsdfPdf = bsdf.pdf;
  const reflected = mul(unshadowed, lightVisibility(path));
  if (isBlack(reflected)) return;
  const weight = lightWeight(light, path.lightSamples, guidedPdf(path, light.direction, bsdfPdf) * path.survival);
  gather(path, image, scale(reflected, weight), path.bounces + 1);
}

/**
 * Takes `lightSamples` samples on average. Each is the last, shifted, so together they are well spread.
 * @inline
 */
export function gatherLights(path: Path, image: Image, factors: Cell, splits: bool): void {
  let u = sample4d(lightGroup(path.segments));
  for (let left = path.lightSamples - roulette(u); left > 0; left--) {
    gatherOneLight(path, image, factors, u);
    if (splits) {
      splitToward(path, path.light.direction, false);
      splitGathered(path);
    }
    // Powers of the number whose fourth is one more than itself (Roberts's R3 sequence).
    u = add(u, f32x4(0.8191725, 0.6710436, 0.5497005, 0));
    u = sub(u, f32x4.floor(u));
  }
}

/**
 * As `sampleBsdf`, after the roulette. False if the path ends.
 * @inline
 */
export function sampleGuided(path: Path): bool {
  const bsdf = path.bsdf;
  const share = path.guidedShare;
  const u = sample4d(scatterGroup(path.segments));
  if (roulette(u) >= path.survival) return false;
  if (choice(u) < share) {
    bsdf.direction = path.cell.sample(path.lobeAxes, choice(u) / share, pointU(u), pointV(u));
    const response = evaluateBsdf(bsdf, bsdf.direction);
    if (!(bsdf.pdf > 0)) return false;
    bsdf.weight = scale(response, 1 / bsdf.pdf);
    // Objects may be hidden from one kind of ray, so the kinds keep the odds that the BSDF gives them.
    const diffusePdf = (getW(bsdf.diffuse.evaluate(bsdf.direction)) * bsdf.chance(Lobe.Diffuse)) / bsdf.totalChance;
    const isDiffuse = bsdf.roughLobes === 1 << Lobe.Diffuse || (roulette(u) / path.survival) * bsdf.pdf < diffusePdf;
    bsdf.event = isDiffuse ? Scatter.Diffuse : Scatter.Glossy;
  } else if (!sampleBsdf(bsdf, minf(ONE_MINUS_EPSILON, (choice(u) - share) / (1 - share)), pointU(u), pointV(u))) {
    return false;
  }
  let preference: f32 = 1 - share;
  if (bsdf.event !== Scatter.Specular && share > 0) {
    const pdf = guidedPdf(path, bsdf.direction, bsdf.pdf);
    preference = bsdf.pdf > 0 ? pdf / bsdf.pdf : preference;
    bsdf.pdf = pdf;
  }
  bsdf.weight = scale(bsdf.weight, 1 / (preference * path.survival));
  // A ray that the lobes favour carries little because they expect it to bring much.
  path.rouletteBoost = maxf(1, preference);
  return true;
}
