import type { Cell } from '../guide/cell';
import { LIGHT_SLOTS, SKY_SLOT } from '../guide/vertex';
import { minf, ONE_MINUS_EPSILON } from '../math/scalar';
import { getX, getY, getZ, mul, scale, splat, sumLanes, vec3 } from '../math/vector';
import { state } from '../render/state';
import { bindLightBlob, inLightBlob, lights, placeOf } from './lights';
import { listIrradiance, sampleList } from './punctual';
import type { LightSample } from './sample';
import type { Sky } from './sky';
import { sampleTree, treeIrradiance, treePdf } from './tree';

export { hittableLamp, hittableLamps } from './punctual';
export { crossRectangleHalf, rectangleHalves } from './rectangle';
export { LightSample } from './sample';

// Lights come in three groups: the sky, a short list of punctual lights, and a tree of all the others. Throughout,
// `position` is the point being lit, and `normal` the BSDF's receiving normal there, which is zero for any side.
// `cell` is what has been learned of which lights get there, or 0.

/** Points this thread at a scene's lights blob, and at a table of its environment maps' addresses. */
export function bindLights(address: usize, mapTable: usize): void {
  bindLightBlob(address, mapTable);
  state.weighedPosition = splat(NaN);
}

/** @inline */
function sky(): Sky {
  return inLightBlob<Sky>(lights.lighting);
}

/** @inline */
function normalized(weights: v128): v128 {
  return sumLanes(weights) > 0 ? scale(weights, 1 / sumLanes(weights)) : splat(0);
}

/** The square root hedges: indoors, the sky and the sun promise the most and mostly bring nothing. */
function weighGroups(position: v128, normal: v128): v128 {
  const same = v128.and(f32x4.eq(position, state.weighedPosition), f32x4.eq(normal, state.weighedNormal));
  if ((i32x4.bitmask(same) & 0b111) === 0b111) return state.groupChances;
  const irradiances = vec3(
    getX(lights.groups) > 0 ? sky().irradiance(normal) : 0,
    lights.listLength > 0 ? listIrradiance(state.spareLight, position, normal) : 0,
    lights.tree !== 0 ? treeIrradiance(position, normal) : 0,
  );
  const weights = f32x4.sqrt(irradiances);
  state.weighedPosition = position;
  state.weighedNormal = normal;
  state.groupChances = normalized(weights);
  return state.groupChances;
}

/**
 * The chance of sampling the sky, the list and the tree.
 * @inline
 */
function groupChances(position: v128, normal: v128, cell: Cell): v128 {
  if (lights.groupCount <= 1) return lights.groups;
  const chances = weighGroups(position, normal);
  return cell ? normalized(mul(chances, cell.groupFactors)) : chances;
}

/** Chooses one light, and a direction towards it. False if that brings nothing. */
export function sampleLight(
  sample: LightSample,
  position: v128,
  normal: v128,
  cell: Cell,
  uPick: f32,
  u: f32,
  v: f32,
): bool {
  const chances = groupChances(position, normal, cell);
  const pastSky = uPick - getX(chances);
  const pastList = pastSky - getY(chances);
  let chance: f32 = 0;
  sample.misPdf = 0;
  sample.slot = pastSky < 0 ? SKY_SLOT : LIGHT_SLOTS;
  if (pastSky < 0) {
    if (sky().sample(sample, normal, u, v)) chance = getX(chances);
  } else if (pastList < 0) {
    const uList = minf(ONE_MINUS_EPSILON, pastSky / getY(chances));
    if (sampleList(sample, position, normal, cell, uList, u, v)) chance = getY(chances);
  } else if (getZ(chances) > 0) {
    const uTree = minf(ONE_MINUS_EPSILON, pastList / getZ(chances));
    if (sampleTree(sample, position, normal, cell, uTree, u, v)) chance = getZ(chances);
  }
  sample.pdf *= chance;
  if (sample.misPdf === 0) sample.misPdf = sample.pdf;
  return sample.pdf > 0;
}

/** The density with which `sampleLight` gives `point` of an emissive triangle; 0 for a negative `emitter`. */
export function emitterPdf(emitter: i32, position: v128, normal: v128, cell: Cell, point: v128): f32 {
  const place = placeOf(emitter);
  return place === 0 ? 0 : getZ(groupChances(position, normal, cell)) * treePdf(place, position, normal, cell, point);
}

/** The density with which `sampleLight` gives a direction of the sky. */
export function skyPdf(direction: v128, position: v128, normal: v128, cell: Cell): f32 {
  return getX(lights.groups) === 0 ? 0 : getX(groupChances(position, normal, cell)) * sky().pdf(direction, normal);
}

/** @inline */
export function skyRadiance(direction: v128): v128 {
  return sky().radiance(direction);
}

/** @inline */
export function background(): Sky {
  return inLightBlob<Sky>(lights.background);
}

/**
 * Whether glass should show something other than the light that is behind it.
 * @inline
 */
export function glassShowsBackdrop(isTransparent: bool): bool {
  return !lights.glassShowsLighting && (isTransparent || lights.background !== lights.lighting);
}

/**
 * An even sky is not sampled.
 * @inline
 */
export function hasSampledLights(): bool {
  return lights.groupCount > 0;
}
