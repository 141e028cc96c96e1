import { add, div, getX, getY, getZ, mul, splat, sub } from '../math/vector';
import { reserveBytes } from '../memory';
import { Box, REFERENCE_BYTES, type Reference, referenceAt } from './reference';

// Splits a run of references in two by the surface area heuristic, over bins along all three axes (Wald 2007).

const MAX_BINS: u32 = 32;
/** From here down, runs are halved whatever the cost, which bounds the depth of any BVH. */
const HALVING_DEPTH: u32 = 40;
/** Halving uses up 2³² references. */
export const MAX_DEPTH: u32 = HALVING_DEPTH + 32;

/** A run of references, and their bounds. */
@unmanaged
export class Run extends Box {
  /** The bounds of the references' centres, doubled. */
  centreLower: v128;
  centreUpper: v128;
  references: usize;
  count: u32;

  measure(references: usize, count: u32): void {
    this.clear();
    let lower = this.lower;
    let upper = this.upper;
    let centreLower = lower;
    let centreUpper = upper;
    for (let i: u32 = 0; i < count; i++) {
      const reference = referenceAt(references, i);
      const centre = add(reference.lower, reference.upper);
      lower = f32x4.pmin(lower, reference.lower);
      upper = f32x4.pmax(upper, reference.upper);
      centreLower = f32x4.pmin(centreLower, centre);
      centreUpper = f32x4.pmax(centreUpper, centre);
    }
    this.lower = lower;
    this.upper = upper;
    this.centreLower = centreLower;
    this.centreUpper = centreUpper;
    this.references = references;
    this.count = count;
  }
}

/** The same bin along each of the three axes. */
@unmanaged
class Bin {
  /** @inline */
  box(axis: u32): Box {
    return changetype<Box>(changetype<usize>(this) + axis * offsetof<Box>());
  }

  /** @inline */
  add(axis: u32, lower: v128, upper: v128): void {
    this.box(axis).grow(lower, upper);
    const counter = changetype<usize>(this) + axis * 4;
    store<u32>(counter, load<u32>(counter, BIN_COUNTS) + 1, BIN_COUNTS);
  }
}
const BIN_COUNTS: u32 = 96;
const BIN_RIGHT_COSTS: u32 = 112;
const BIN_BYTES: u32 = 128;

let bins: usize = 0;

export function startSplitter(): void {
  bins = reserveBytes((MAX_BINS + 1) * BIN_BYTES);
}

/** @inline */
function binAt(index: u32): Bin {
  return changetype<Bin>(bins + index * BIN_BYTES);
}

/**
 * Half the surface area.
 * @inline
 */
export function halfArea(lower: v128, upper: v128): f32 {
  const size = sub(upper, lower);
  const faces = mul(size, v128.shuffle<f32>(size, size, 1, 2, 0, 3));
  return getX(faces) + getY(faces) + getZ(faces);
}

/**
 * The bin of a reference along each axis, in the low bits of each lane.
 * @inline
 */
function binsOf(reference: Reference, start: v128, binsPerUnit: v128): v128 {
  const place = mul(sub(add(reference.lower, reference.upper), start), binsPerUnit);
  // Adding 2²³ rounds to a whole number and leaves it in the mantissa: far cheaper than a saturating conversion.
  return v128.and(add(f32x4.floor(place), splat(8388608)), i32x4.splat(MAX_BINS - 1));
}

function fillBins(run: Run, binCount: u32, binsPerUnit: v128): void {
  for (let i: u32 = 0; i < binCount; i++) clearBin(binAt(i));
  const start = run.centreLower;
  const end = run.references + run.count * REFERENCE_BYTES;
  for (let at = run.references; at < end; at += REFERENCE_BYTES) {
    const reference = changetype<Reference>(at);
    const lower = reference.lower;
    const upper = reference.upper;
    const indices = binsOf(reference, start, binsPerUnit);
    binAt(i32x4.extract_lane(indices, 0)).add(0, lower, upper);
    binAt(i32x4.extract_lane(indices, 1)).add(1, lower, upper);
    binAt(i32x4.extract_lane(indices, 2)).add(2, lower, upper);
  }
}

/** @inline */
function clearBin(bin: Bin): void {
  bin.box(0).clear();
  bin.box(1).clear();
  bin.box(2).clear();
  v128.store(changetype<usize>(bin), i32x4.splat(0), BIN_COUNTS);
}

/**
 * Adds `bin` to `total`, and gives the total's cost along each axis: not finite where it is empty.
 * @inline
 */
function sweep(total: Bin, bin: Bin, blockShift: u32): v128 {
  total.box(0).grow(bin.box(0).lower, bin.box(0).upper);
  total.box(1).grow(bin.box(1).lower, bin.box(1).upper);
  total.box(2).grow(bin.box(2).lower, bin.box(2).upper);
  const counts = i32x4.add(
    v128.load(changetype<usize>(total), BIN_COUNTS),
    v128.load(changetype<usize>(bin), BIN_COUNTS),
  );
  v128.store(changetype<usize>(total), counts, BIN_COUNTS);
  const blocks = i32x4.shr_u(i32x4.add(counts, i32x4.splat((1 << blockShift) - 1)), blockShift);
  const areas = f32x4(
    halfArea(total.box(0).lower, total.box(0).upper),
    halfArea(total.box(1).lower, total.box(1).upper),
    halfArea(total.box(2).lower, total.box(2).upper),
    Infinity,
  );
  // The usual heuristic takes a side's cost to be its size, but a side will be a BVH, whose cost grows more slowly.
  const sizes = f32x4.convert_i32x4_s(blocks);
  return mul(areas, f32x4.sqrt(mul(sizes, f32x4.sqrt(sizes))));
}

/** In the lane of the best axis, the first bin of the right side; zero elsewhere, and everywhere if no split works. */
function chooseSplit(binCount: u32, blockShift: u32): v128 {
  const total = binAt(MAX_BINS);
  clearBin(total);
  for (let i = binCount - 1; i > 0; i--) {
    v128.store(changetype<usize>(binAt(i)), sweep(total, binAt(i), blockShift), BIN_RIGHT_COSTS);
  }
  clearBin(total);
  let bestCosts = splat(Infinity);
  let bestBins = i32x4.splat(0);
  for (let i: u32 = 1; i < binCount; i++) {
    const costs = add(sweep(total, binAt(i - 1), blockShift), v128.load(changetype<usize>(binAt(i)), BIN_RIGHT_COSTS));
    bestBins = v128.bitselect(i32x4.splat(i), bestBins, f32x4.lt(costs, bestCosts));
    bestCosts = f32x4.pmin(bestCosts, costs);
  }
  const x = getX(bestCosts);
  const y = getY(bestCosts);
  const z = getZ(bestCosts);
  const axis = x <= y && x <= z ? 0 : y <= z ? 1 : 2;
  return v128.and(bestBins, i32x4.eq(i32x4(0, 1, 2, 3), i32x4.splat(axis)));
}

/** Moves the references that lie before `firstRightBins` to the front, and counts them. No branch depends on them. */
function partition(run: Run, binsPerUnit: v128, firstRightBins: v128): u32 {
  const start = run.centreLower;
  const end = run.references + run.count * REFERENCE_BYTES;
  let boundary = run.references;
  for (let at = run.references; at < end; at += REFERENCE_BYTES) {
    const reference = changetype<Reference>(at);
    const firstRight = changetype<Reference>(boundary);
    const isLeft = v128.any_true(i32x4.lt_s(binsOf(reference, start, binsPerUnit), firstRightBins));
    const lower = reference.lowerAndItem;
    const upper = reference.upperAndPart;
    reference.lowerAndItem = firstRight.lowerAndItem;
    reference.upperAndPart = firstRight.upperAndPart;
    firstRight.lowerAndItem = lower;
    firstRight.upperAndPart = upper;
    boundary += u32(isLeft) * REFERENCE_BYTES;
  }
  return (boundary - run.references) / REFERENCE_BYTES;
}

/**
 * Reorders a run of at least two references, and returns the size of its left side, which is never none or all.
 * Leaves are paid for in blocks of 2^`blockShift` references.
 */
export function split(run: Run, blockShift: u32, depth: u32): u32 {
  if (depth >= HALVING_DEPTH) return run.count / 2;
  const binCount = min(MAX_BINS, 6 + run.count / 8);
  const density = div(splat(<f32>binCount * 0.999), sub(run.centreUpper, run.centreLower));
  const binsPerUnit = v128.and(density, f32x4.lt(density, splat(Infinity)));
  fillBins(run, binCount, binsPerUnit);
  const firstRightBins = chooseSplit(binCount, blockShift);
  return v128.any_true(firstRightBins) ? partition(run, binsPerUnit, firstRightBins) : run.count / 2;
}
