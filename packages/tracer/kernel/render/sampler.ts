import { getX, splat, sub } from '../math/vector';
import { reserveBytes } from '../memory';
import { inGroupOrder, ORDERED_BITS, ORDERED_GROUPS } from './order';
import { state } from './state';

// Owen-scrambled Sobol points, four dimensions at a time (Burley 2020). Every group of four takes the samples in an
// order of its own, which keeps the groups apart. A point depends on the seed, pixel, sample and group alone, and not on
// how many samples there will be.
//
// Scrambling is slow, so the image has one scrambled sequence, kept for a window of samples at a time, and each pixel
// flips bits of its own in it. That leaves a pixel's points Owen-scrambled, and its error unrelated to its neighbours'.
//
// Scrambling works from a number's high bits down and multiplication from its low bits up, so numbers stay
// bit-reversed until the end.

/** 2³² over the golden ratio: its multiples are spread evenly. */
const GOLDEN: u32 = 0x9e3779b9;
const DIMENSIONS: u32 = 4;
const INDEX_BYTES: u32 = 3;
const TABLE_BYTES: u32 = 256 * 16;
/** Taking pixels in turn through this many samples, from a multiple of it, scrambles each point only once. */
export const SAMPLE_WINDOW: u32 = 64;
const KEPT_GROUPS: u32 = 16;
const ROW_BYTES: u32 = KEPT_GROUPS * 16;
const MULTIPLIERS_OFFSET: u32 = SAMPLE_WINDOW * ROW_BYTES;

/** For each byte of a reversed index and each value of that byte, its share of the four reversed coordinates. */
let tables: usize = 0;
let imageSeed: u32 = 0;
let isSeeded = false;
/** The kept points: a row of groups for each sample of the window, then a row of each group's `multipliers`. */
let rows: usize = 0;
/** For each row, the sample that it holds, plus one. */
let rowSamples: usize = 0;

/** @inline */
export function hash(value: u32): u32 {
  let x = (value ^ (value >> 16)) * 0x21f0aaad;
  x = (x ^ (x >> 15)) * 0x735a2d97;
  return x ^ (x >> 15);
}

/** Four unrelated hashes. */
function hash4(value: u32): v128 {
  return i32x4(hash(value), hash(value + GOLDEN), hash(value + 2 * GOLDEN), hash(value + 3 * GOLDEN));
}

/** @inline */
function reverseBits(value: u32): u32 {
  let x = ((value >> 1) & 0x55555555) | ((value & 0x55555555) << 1);
  x = ((x >> 2) & 0x33333333) | ((x & 0x33333333) << 2);
  return bswap<u32>(((x >> 4) & 0x0f0f0f0f) | ((x & 0x0f0f0f0f) << 4));
}

/** Column `bit` of a dimension's generator matrix, from Joe and Kuo's polynomials x + 1, x² + x + 1 and x³ + x + 1. */
function directionNumbers(dimension: u32, numbers: usize): void {
  for (let bit: u32 = 0; bit < 8 * INDEX_BYTES; bit++) {
    const at = numbers + bit * 4;
    let value: u32;
    if (dimension === 0 || bit < dimension) {
      value = (dimension > 0 && bit === 1 ? 3 : 1) << (31 - bit);
    } else {
      const oldest = load<u32>(at - dimension * 4);
      value = oldest ^ (oldest >> dimension) ^ (dimension > 1 ? load<u32>(at - (dimension - 1) * 4) : 0);
    }
    store<u32>(at, value);
  }
}

export function startSampler(): void {
  tables = reserveBytes(INDEX_BYTES * TABLE_BYTES);
  rows = reserveBytes(MULTIPLIERS_OFFSET + ROW_BYTES);
  rowSamples = reserveBytes(SAMPLE_WINDOW * 4);
  const numbers = reserveBytes(8 * INDEX_BYTES * 4);
  for (let dimension: u32 = 0; dimension < DIMENSIONS; dimension++) {
    directionNumbers(dimension, numbers);
    for (let entry: u32 = 0; entry < INDEX_BYTES * 256; entry++) {
      let share: u32 = 0;
      for (let bit: u32 = 0; bit < 8; bit++) {
        if (entry & (0x80 >> bit)) share ^= load<u32>(numbers + ((entry >> 8) * 8 + bit) * 4);
      }
      store<u32>(tables + entry * 16 + dimension * 4, reverseBits(share));
    }
  }
}

export function beginImage(seed: u32): void {
  // The kept points serve every image with this seed.
  if (isSeeded && imageSeed === hash(seed + GOLDEN)) return;
  isSeeded = true;
  imageSeed = hash(seed + GOLDEN);
  memory.fill(rowSamples, 0, SAMPLE_WINDOW * 4);
  for (let group: u32 = 0; group < KEPT_GROUPS; group++) {
    v128.store(rows + group * 16, multipliers(group), MULTIPLIERS_OFFSET);
  }
}

/** @inline */
export function beginPixel(x: u32, y: u32): void {
  state.pixelBits = hash4(hash(x + imageSeed) ^ hash(y));
}

/** @inline */
export function beginSample(index: u32): void {
  const place = index % SAMPLE_WINDOW;
  state.sampleIndex = index;
  const row = rows + place * ROW_BYTES;
  state.samplerRow = row;
  if (load<u32>(rowSamples + place * 4) === index + 1) return;
  store<u32>(rowSamples + place * 4, index + 1);
  for (let group: u32 = 0; group < KEPT_GROUPS; group++) v128.store(row + group * 16, scrambledPoint(group));
}

/**
 * Each bit is flipped by a hash of those below it (Laine and Karras 2011, with Vegdahl's constants).
 * @inline
 */
function scramble(reversed: u32, seed: u32): u32 {
  let x = reversed ^ (reversed * 0x3d20adea);
  x = (x + seed) * ((seed >> 16) | 1);
  x ^= x * 0x05526c56;
  return x ^ (x * 0x53a22864);
}

/**
 * The mantissa of a scrambled coordinate.
 * @inline
 */
function coordinate(reversed: u32, seed: u32): u32 {
  return reverseBits(scramble(reversed, hash(seed))) >> 9;
}

/** Which Sobol point the current sample takes in a group, bit-reversed. */
function pointIndex(group: u32, seed: u32): u32 {
  if (group >= ORDERED_GROUPS) return scramble(reverseBits(state.sampleIndex), seed);
  // Each run of samples that an order covers is shifted anew, or two groups would meet in the same places for ever.
  const run = state.sampleIndex & ~ORDERED_BITS;
  return reverseBits(run | (inGroupOrder(state.sampleIndex, group) ^ (hash(run + seed) & ORDERED_BITS)));
}

/** The current sample's point of the image's sequence, as floats from 1 to 2. */
function scrambledPoint(group: u32): v128 {
  const seed = hash(imageSeed + group * GOLDEN);
  const index = pointIndex(group, seed);
  const low = v128.load(tables + (index >> 24) * 16);
  const middle = v128.load(tables + ((index >> 16) & 255) * 16, TABLE_BYTES);
  const high = v128.load(tables + ((index >> 8) & 255) * 16, 2 * TABLE_BYTES);
  const point = v128.xor(v128.xor(low, middle), high);
  const mantissas = i32x4(
    coordinate(i32x4.extract_lane(point, 0), seed + 1),
    coordinate(i32x4.extract_lane(point, 1), seed + 2),
    coordinate(i32x4.extract_lane(point, 2), seed + 3),
    coordinate(i32x4.extract_lane(point, 3), seed + 4),
  );
  return v128.or(mantissas, splat(1));
}

/** Odd numbers, which turn a pixel's bits into other flips for each group. */
function multipliers(group: u32): v128 {
  return v128.or(hash4(hash(group) ^ imageSeed), i32x4.splat(1));
}

/** @inline */
function forPixel(point: v128, multipliers: v128): v128 {
  return sub(v128.xor(point, i32x4.shr_u(i32x4.mul(state.pixelBits, multipliers), 9)), splat(1));
}

/**
 * Four numbers in [0, 1). The first two are the best pair.
 * @inline
 */
export function sample4d(group: u32): v128 {
  if (group >= KEPT_GROUPS) return forPixel(scrambledPoint(group), multipliers(group));
  return forPixel(v128.load(state.samplerRow + group * 16), v128.load(rows + group * 16, MULTIPLIERS_OFFSET));
}

/** @inline */
export function sample1d(group: u32): f32 {
  return getX(sample4d(group));
}
