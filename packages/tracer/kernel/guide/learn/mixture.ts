// Fits a cell's lobes to the light that its rays brought, by weighted expectation–maximisation. The cosine is one more
// component, of a fixed shape, so its weight says how often the BSDF should choose the ray.
import { clamp, maxf, square } from '../../math/scalar';
import {
  add,
  clamp4,
  div,
  getW,
  length,
  mul,
  runningSums,
  scale,
  splat,
  splatW,
  splatX,
  splatY,
  splatZ,
  sub,
  sumLanes,
  withW,
} from '../../math/vector';
import { bytesOf, reserveBytes } from '../../memory';
import { countWork } from '../../render/work';
import { AXES_BYTES, axesAt, type Cell } from '../cell';
import { LANES, LOBE_GROUPS, LOBES, type Lobes } from '../lobes';
import type { Leaf, TrainingSet } from './training-set';

const STEPS: u32 = 5;
/** Dim rays are thinned out, so that about this many are left at most. */
const KEPT_RAYS: u32 = 512;
const MAX_RAYS: u32 = KEPT_RAYS + 2;
const FIRST_SHARPNESS: f32 = 20;
const MIN_SHARPNESS: f32 = 2;
const MAX_SHARPNESS: f32 = 2000;
/** Each lobe is credited with one more ray, whose cosine to the axis is one less this. So a few rays make no spike. */
const PRIOR_DROP: f32 = 0.05;
/** The BSDF keeps some of the rays, which bounds the weight of any that the lobes did not foresee. */
const MAX_GUIDED_SHARE: f32 = 0.65;
/** Below this the lobes are not worth their time. */
const MIN_GUIDED_SHARE: f32 = 0.2;
/** Stands for nothing in a sum of weights that add up to one. */
const TINY: f32 = 1e-9;
const NEAREST: f32 = 1e-15;
const RAY_WORK: u32 = 3;
const STEP_WORK: u32 = 4;

@unmanaged
class Ray {
  origin: v128;
  direction: v128;
  /** To its hit, from the cell's centre; in the fourth lane, one over that distance. */
  fromCentre: v128;
  /** Its part of the cell's indirect light. */
  weight: f32;
  cosine: f32;
  pdf: f32;
  /** The light that it brought, over the cell's mean. */
  light: f32;
}

/** For four lobes: sums over the rays, each weighted by the lobe's responsibility for it. */
@unmanaged
class Moments {
  weight: v128;
  squaredWeight: v128;
  x: v128;
  y: v128;
  z: v128;
  nearness: v128;
  drop: v128;

  /** @inline */
  add(ray: Ray, weights: v128, cosines: v128): void {
    this.weight = add(this.weight, weights);
    this.squaredWeight = add(this.squaredWeight, mul(weights, weights));
    this.x = add(this.x, mul(weights, splatX(ray.fromCentre)));
    this.y = add(this.y, mul(weights, splatY(ray.fromCentre)));
    this.z = add(this.z, mul(weights, splatZ(ray.fromCentre)));
    this.nearness = add(this.nearness, mul(weights, splatW(ray.fromCentre)));
    this.drop = add(this.drop, mul(weights, sub(splat(1), cosines)));
  }
}

let rays: usize = 0;
let rayCount: u32 = 0;
let moments: usize = 0;
let axes: usize = 0;

export function startMixtureLearner(): void {
  rays = reserveBytes(MAX_RAYS * bytesOf<Ray>());
  moments = reserveBytes(LOBE_GROUPS * bytesOf<Moments>());
  axes = reserveBytes(AXES_BYTES);
}

/** @inline */
function rayAt(index: u32): Ray {
  return changetype<Ray>(rays + index * bytesOf<Ray>());
}

/** @inline */
function momentsAt(group: u32): Moments {
  return changetype<Moments>(moments + group * bytesOf<Moments>());
}

function centreOf(set: TrainingSet, leaf: Leaf): v128 {
  const first = withW(set.point(leaf.start).position, 0);
  let sum = splat(0);
  for (let i = leaf.start; i < leaf.end; i++) sum = add(sum, sub(withW(set.point(i).position, 0), first));
  return add(first, scale(sum, 1 / <f32>(leaf.end - leaf.start)));
}

/** Keeps each ray with a chance in proportion to its light, by systematic resampling. Gives the mean of the light. */
function keepRays(set: TrainingSet, leaf: Leaf, centre: v128): f32 {
  let total: f32 = 0;
  let count: f32 = 0;
  for (let i = leaf.start; i < leaf.end; i++) {
    const number = set.point(i).vertex;
    if (set.vertex(number).pdf === 0) continue;
    total += set.indirectAt(number);
    count++;
  }
  rayCount = 0;
  if (!(total > f32.MIN_NORMAL_VALUE)) return 0;
  let credit: f32 = 0.5;
  for (let i = leaf.start; i < leaf.end && rayCount < MAX_RAYS; i++) {
    const number = set.point(i).vertex;
    const vertex = set.vertex(number);
    if (vertex.pdf === 0) continue;
    const share = set.indirectAt(number) / total;
    credit += min<f32>(1, share * <f32>KEPT_RAYS);
    if (credit < 1) continue;
    credit--;
    const ray = rayAt(rayCount++);
    const fromCentre = add(sub(vertex.position, centre), vertex.offset);
    const nearness: f32 = 1 / maxf(NEAREST, length(fromCentre));
    ray.origin = vertex.position;
    ray.direction = scale(vertex.offset, 1 / maxf(NEAREST, length(vertex.offset)));
    ray.fromCentre = withW(scale(fromCentre, nearness), nearness);
    ray.weight = maxf(share, 1 / <f32>KEPT_RAYS);
    ray.cosine = vertex.cosine;
    ray.pdf = vertex.pdf;
    ray.light = share * count;
  }
  countWork((leaf.end - leaf.start) * RAY_WORK);
  return total / count;
}

/** Aims each lobe along the ray that the cosine and the lobes so far would make most noise of. */
function seedLobes(cell: Cell, centre: v128): void {
  const even = splat(1 / <f32>LOBES);
  for (let lobe: u32 = 0; lobe < LOBES; lobe++) {
    let worst = rayAt(0);
    let worstNoise: f32 = 0;
    for (let i: u32 = 0; i < rayCount; i++) {
      const ray = rayAt(i);
      const noise = (ray.weight * ray.light * ray.pdf) / (ray.cosine + cell.density(axes, ray.fromCentre));
      if (!(noise > worstNoise)) continue;
      worst = ray;
      worstNoise = noise;
    }
    const lobes = cell.lobes(lobe / LANES);
    lobes.set(lobe % LANES, add(centre, scale(worst.fromCentre, 1 / getW(worst.fromCentre))));
    lobes.shape(v128.and(even, i32x4.le_s(i32x4(0, 1, 2, 3), i32x4.splat(lobe % LANES))), splat(FIRST_SHARPNESS));
    cell.aim(axes, centre);
  }
  countWork(LOBES * rayCount * RAY_WORK);
}

/** Shares out each ray among the components. Gives the mean square of the light, were it sampled by the mixture as it is. */
function expect(cell: Cell, guidedShare: f32): f32 {
  memory.fill(moments, 0, LOBE_GROUPS * bytesOf<Moments>());
  let meanSquare: f32 = 0;
  for (let i: u32 = 0; i < rayCount; i++) {
    const ray = rayAt(i);
    cell.aim(axes, ray.origin);
    const firstCosines = axesAt(axes, 0).dot(ray.direction);
    const secondCosines = axesAt(axes, 1).dot(ray.direction);
    const first = cell.lobes(0).densities(firstCosines);
    const second = cell.lobes(1).densities(secondCosines);
    const density = guidedShare * sumLanes(add(first, second)) + (1 - guidedShare) * ray.cosine + TINY;
    const weight = (ray.weight * guidedShare) / density;
    momentsAt(0).add(ray, f32x4.pmax(scale(first, weight), splat(TINY)), firstCosines);
    momentsAt(1).add(ray, f32x4.pmax(scale(second, weight), splat(TINY)), secondCosines);
    meanSquare += (ray.weight * ray.light * ray.pdf) / density;
  }
  countWork(rayCount * STEP_WORK);
  return meanSquare;
}

/** The distance to a lobe's target is the harmonic mean of its rays', since parallax goes as one over distance. */
function maximise(lobes: Lobes, sums: Moments, centre: v128, total: f32): void {
  const squared = add(add(mul(sums.x, sums.x), mul(sums.y, sums.y)), mul(sums.z, sums.z));
  const distances = div(sums.weight, f32x4.pmax(sums.nearness, scale(sums.weight, NEAREST)));
  const toTarget = div(distances, f32x4.sqrt(f32x4.pmax(squared, splat(square(TINY)))));
  lobes.x = add(splatX(centre), mul(sums.x, toTarget));
  lobes.y = add(splatY(centre), mul(sums.y, toTarget));
  lobes.z = add(splatZ(centre), mul(sums.z, toTarget));
  const oneRay = div(sums.squaredWeight, sums.weight);
  const sharpness = div(add(sums.weight, oneRay), add(sums.drop, scale(oneRay, PRIOR_DROP)));
  lobes.shape(scale(sums.weight, 1 / total), clamp4(sharpness, splat(MIN_SHARPNESS), splat(MAX_SHARPNESS)));
}

/** Gives the lobes' share of the light. */
function step(cell: Cell, centre: v128, guidedShare: f32): f32 {
  expect(cell, guidedShare);
  const total = sumLanes(add(momentsAt(0).weight, momentsAt(1).weight));
  let before = splat(0);
  for (let group: u32 = 0; group < LOBE_GROUPS; group++) {
    const lobes = cell.lobes(group);
    maximise(lobes, momentsAt(group), centre, total);
    lobes.chanceSums = add(before, runningSums(scale(momentsAt(group).weight, 1 / total)));
    before = splatW(lobes.chanceSums);
  }
  return clamp(total, 0, MAX_GUIDED_SHARE);
}

/** Gives the mean of the indirect light. */
export function learnMixture(set: TrainingSet, leaf: Leaf): f32 {
  const cell = leaf.cell;
  const centre = centreOf(set, leaf);
  const mean = keepRays(set, leaf, centre);
  if (rayCount === 0) return 0;
  memory.fill(axes, 0, AXES_BYTES);
  seedLobes(cell, centre);
  let guidedShare: f32 = 0.3;
  for (let i: u32 = 0; i < STEPS; i++) guidedShare = step(cell, centre, guidedShare);
  cell.guidedShare = guidedShare < MIN_GUIDED_SHARE ? 0 : guidedShare;
  cell.indirectRms = mean * Mathf.sqrt(expect(cell, cell.guidedShare));
  return mean;
}
