import { maxf } from '../math/scalar';
import { add, cross, dot, getX, getY, getZ, lerp, maxComponent, scale, splat, sub } from '../math/vector';
import { reserve } from '../memory';
import { type Box, partAt, REFERENCE_BYTES, type Reference, referenceAt } from './reference';
import { halfArea, type Run } from './split';

// A long, thin triangle that lies askew has a large box with almost nothing in it. Before a BVH is planned, such
// triangles are pre-split into several references with small boxes (after Karras and Aila 2013).

// Pre-splitting may add GROWTH references for each that there is, and SMALL_GROWTH more for each of the first SMALL_COUNT.
// src/pack/bvh.ts leaves room for them.
export const GROWTH: f32 = 0.5;
export const SMALL_GROWTH: f32 = 3;
export const SMALL_COUNT: u32 = 8192;
/** Pre-splitting stops when a box wastes this many times its share of the whole run's area. */
const TOLERATED_WASTE: f32 = 4;
/** A box may be this many times the size of its triangle's shadows on the three axis planes before it wastes anything. */
const TOLERATED_SLACK: f32 = 3;
/** Covers the rounding of a point on an edge, relative to the edge's coordinates. */
const PADDING: f32 = 1 / <f32>(1 << 20);

@unmanaged
class Corners {
  a: v128;
  b: v128;
  c: v128;
}

let corners = changetype<Corners>(0);
let below = changetype<Box>(0);
let above = changetype<Box>(0);

export function startPreSplitter(): void {
  corners = reserve<Corners>();
  below = reserve<Box>();
  above = reserve<Box>();
}

/** Loads `corners`, and gives the root of the area that the triangle's box wastes: n fragments waste 1/n² each. */
function rootWaste(reference: Reference, parts: usize, tolerated: f32): f32 {
  const part = partAt(parts, reference.part);
  const area = halfArea(reference.lower, reference.upper);
  // Most boxes are too small to matter whatever is in them, which saves fetching the corners.
  if (!part.mayBePreSplit || area < tolerated * tolerated) return 0;
  corners.a = part.position(reference.item, 0);
  corners.b = part.position(reference.item, 1);
  corners.c = part.position(reference.item, 2);
  const shadows = dot(f32x4.abs(cross(sub(corners.b, corners.a), sub(corners.c, corners.a))), splat(1));
  return Mathf.sqrt(maxf(0, area - TOLERATED_SLACK * shadows));
}

/** Copies a run's references to `target`, pre-splitting those that gain by it, and returns their new number. */
export function preSplit(run: Run, parts: usize, target: usize): u32 {
  const tolerated = Mathf.sqrt((TOLERATED_WASTE * halfArea(run.lower, run.upper)) / <f32>run.count);
  let total: f64 = 0;
  for (let i: u32 = 0; i < run.count; i++) {
    const waste = rootWaste(referenceAt(run.references, i), parts, tolerated);
    if (waste >= tolerated) total += waste;
  }
  const budget = <f32>run.count * GROWTH + <f32>min(run.count, SMALL_COUNT) * SMALL_GROWTH + 1;
  const wastePerCut = maxf(tolerated, <f32>total / budget);
  let end = target;
  for (let i: u32 = 0; i < run.count; i++) {
    const reference = referenceAt(run.references, i);
    const cuts = u32(rootWaste(reference, parts, tolerated) / wastePerCut);
    end = writeFragments(reference, reference.lower, reference.upper, cuts + 1, end);
  }
  return (end - target) / REFERENCE_BYTES;
}

/** Writes up to `count` references that between them cover as much of `corners` as lies in the box. */
function writeFragments(whole: Reference, lower: v128, upper: v128, count: u32, end: usize): usize {
  if (i32x4.bitmask(f32x4.gt(lower, upper))) return end;
  if (count === 1) {
    changetype<Reference>(end).set(lower, upper, whole.item, whole.part);
    return end + REFERENCE_BYTES;
  }
  const size = sub(upper, lower);
  const axis = i32x4.eq(i32x4(0, 1, 2, 3), i32x4.splat(ctz(i32x4.bitmask(f32x4.eq(size, splat(maxComponent(size)))))));
  const plane = roundestBetween(along(lower, axis), along(upper, axis));
  boundSides(axis, plane);
  const share = (plane - along(lower, axis)) / along(size, axis);
  const countBelow = min(count - 1, max<u32>(1, u32(<f32>count * share + 0.5)));
  const belowUpper = f32x4.pmin(below.upper, v128.bitselect(splat(plane), upper, axis));
  const aboveLower = f32x4.pmax(above.lower, v128.bitselect(splat(plane), lower, axis));
  const aboveUpper = f32x4.pmin(above.upper, upper);
  end = writeFragments(whole, f32x4.pmax(below.lower, lower), belowUpper, countBelow, end);
  return writeFragments(whole, aboveLower, aboveUpper, count - countBelow, end);
}

/** The component that a lane mask picks. */
function along(v: v128, axis: v128): f32 {
  const picked = v128.and(v, axis);
  return getX(picked) + getY(picked) + getZ(picked);
}

/** A round binary number near the middle, so that neighbouring triangles are cut by the same planes. */
function roundestBetween(low: f32, high: f32): f32 {
  const step = reinterpret<f32>(reinterpret<u32>((high - low) * 0.75) & 0x7f800000);
  return step > 0 ? nearest<f32>(((low + high) * 0.5) / step) * step : low;
}

/** Leaves in `below` and `above` the bounds of what lies of `corners` on each side of a plane. */
function boundSides(axis: v128, plane: f32): void {
  below.clear();
  above.clear();
  boundEdge(corners.a, corners.b, axis, plane);
  boundEdge(corners.b, corners.c, axis, plane);
  boundEdge(corners.c, corners.a, axis, plane);
}

function boundEdge(from: v128, to: v128, axis: v128, plane: f32): void {
  const start = along(from, axis) - plane;
  const end = along(to, axis) - plane;
  if (start <= 0) below.grow(from, from);
  if (start >= 0) above.grow(from, from);
  if (start < 0 === end < 0) return;
  const crossing = lerp(from, to, start / (start - end));
  const padding = scale(add(f32x4.abs(from), f32x4.abs(to)), PADDING);
  below.grow(sub(crossing, padding), add(crossing, padding));
  above.grow(sub(crossing, padding), add(crossing, padding));
}
