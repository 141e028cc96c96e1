import type { Cell } from '../guide/cell';
import { TREE_SLOTS } from '../guide/vertex';
import { minf, ONE_MINUS_EPSILON } from '../math/scalar';
import { getW, getX, mul, runningSums, scale, splatW, sumLanes } from '../math/vector';
import { type PathState, state } from '../render/state';
import { inLightBlob, lights } from './lights';
import type { PunctualLight } from './punctual';
import type { LightSample } from './sample';
import type { TreeNode } from './tree-node';
import type { TriangleLight } from './triangle';

// A light is chosen by walking down a four-wide tree, at each node in proportion to its clusters' estimated irradiance
// (after Conty and Kulla 2018).
//
// A link is an offset with two low bits to spare. Going down they hold a `Kind`; going up, a lane of the node above.

export enum Kind {
  Node,
  Triangle,
  Punctual,
}

const LOW_BITS: u32 = 3;
/** By the time a walk is this unlikely, it has used up half the bits of its random number. */
const STALE_CHANCE: f32 = 1.0 / 4096;

/**
 * Through memory, which is quicker than a swizzle.
 * @inline
 */
function laneOf(v: v128, lane: u32): f32 {
  state.lanes = v;
  return load<f32>(changetype<usize>(state) + (lane << 2), offsetof<PathState>('lanes'));
}

/** Fills the low bits of a random number again, from the noise in two others. */
function refresh(uPick: f32, u: f32, v: f32): f32 {
  const mixed = (reinterpret<u32>(u) * 0x9e3779b1) ^ (reinterpret<u32>(v) * 0x85ebca6b);
  const sum = uPick + <f32>(((mixed ^ (mixed >> 15)) * 0x2c1b3c6d) >> 8) / <f32>(1 << 24);
  return sum - Mathf.floor(sum);
}

/** @inline */
function weigh(link: u32, position: v128, normal: v128, cell: Cell): v128 {
  const weights = inLightBlob<TreeNode>(link).irradiance(position, normal);
  return cell && link === lights.tree ? mul(weights, cell.treeFactors) : weights;
}

/** What the tree's lights would bring with nothing in the way, roughly. */
export function treeIrradiance(position: v128, normal: v128): f32 {
  return sumLanes(inLightBlob<TreeNode>(lights.tree).irradiance(position, normal));
}

export function sampleTree(
  sample: LightSample,
  position: v128,
  normal: v128,
  cell: Cell,
  uPick: f32,
  u: f32,
  v: f32,
): bool {
  let link = lights.tree;
  let chance: f32 = 1;
  let staleChance = STALE_CHANCE;
  do {
    const node = inLightBlob<TreeNode>(link);
    const weights = weigh(link, position, normal, cell);
    const sums = runningSums(weights);
    const target = scale(splatW(sums), uPick);
    const lane = <u32>popcnt(i32x4.bitmask(f32x4.le(sums, target)) & 0b111);
    const weight = laneOf(weights, lane);
    if (!(weight > 0)) return false;
    if (link === lights.tree) sample.slot = TREE_SLOTS + lane;
    link = node.child(lane);
    chance *= weight / getW(sums);
    uPick = minf(ONE_MINUS_EPSILON, Mathf.abs(1 - (laneOf(sums, lane) - getX(target)) / weight));
    if (chance < staleChance) {
      uPick = refresh(uPick, u, v);
      staleChance = 0;
    }
  } while ((link & LOW_BITS) === Kind.Node);

  if ((link & LOW_BITS) === Kind.Punctual) {
    inLightBlob<PunctualLight>(link & ~LOW_BITS).sample(sample, position, u, v);
  } else if (!inLightBlob<TriangleLight>(link & ~LOW_BITS).sample(sample, position, u, v)) return false;
  sample.pdf *= chance;
  return true;
}

/** @inline */
export function triangleAt(place: u32): TriangleLight {
  const link = inLightBlob<TreeNode>(place & ~LOW_BITS).child(place & LOW_BITS);
  return inLightBlob<TriangleLight>(link & ~LOW_BITS);
}

/** The density, per solid angle, with which `sampleTree` gives `point` of the triangle at `place`. */
export function treePdf(place: u32, position: v128, normal: v128, cell: Cell, point: v128): f32 {
  let pdf = triangleAt(place).pdf(position, point);
  do {
    const node = inLightBlob<TreeNode>(place & ~LOW_BITS);
    const weights = weigh(place & ~LOW_BITS, position, normal, cell);
    const weight = laneOf(weights, place & LOW_BITS);
    if (!(weight > 0)) return 0;
    pdf *= weight / sumLanes(weights);
    place = node.parent;
  } while (place !== 0);
  return pdf;
}
