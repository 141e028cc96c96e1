import { getX } from '../math/vector';
import { reserveBytes } from '../scratch';

// Owen-scrambled Sobol points, four dimensions at a time (Burley 2020). Every group of four takes the samples in an
// order of its own, which makes the groups independent. A point depends on the seed, pixel, sample and group alone.
//
// Scrambling works from a number's high bits down and multiplication from its low bits up, so numbers stay
// bit-reversed until the end.

const DIMENSIONS: u32 = 4;
const INDEX_BYTES: u32 = 3;
const TABLE_BYTES: u32 = 256 * 16;

/** For each byte of a reversed index and each value of that byte, its share of the four reversed coordinates. */
let tables: usize = 0;
let imageSeed: u32 = 0;
let pixelSeed: u32 = 0;
let reversedIndex: u32 = 0;
/** The bits of a reversed index that the image's sample count can reach; keeping to them keeps the tables in cache. */
let indexMask: u32 = 0;

/** @inline */
export function hash(value: u32): u32 {
  let x = (value ^ (value >> 16)) * 0x21f0aaad;
  x = (x ^ (x >> 15)) * 0x735a2d97;
  return x ^ (x >> 15);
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

export function beginImage(seed: u32, sampleCount: u32): void {
  imageSeed = hash(seed + 0x9e3779b9);
  indexMask = reverseBits(sampleCount > 1 ? u32.MAX_VALUE >> clz(sampleCount - 1) : 0);
}

/** @inline */
export function beginPixel(x: u32, y: u32): void {
  pixelSeed = hash(hash(x + imageSeed) ^ y);
}

/** @inline */
export function beginSample(index: u32): void {
  reversedIndex = reverseBits(index);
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

/** @inline */
function scramble4(reversed: v128, seeds: v128): v128 {
  let x = v128.xor(reversed, i32x4.mul(reversed, i32x4.splat(0x3d20adea)));
  x = i32x4.mul(i32x4.add(x, seeds), v128.or(i32x4.shr_u(seeds, 16), i32x4.splat(1)));
  x = v128.xor(x, i32x4.mul(x, i32x4.splat(0x05526c56)));
  return v128.xor(x, i32x4.mul(x, i32x4.splat(0x53a22864)));
}

/** @inline */
function reverseBits4(x: v128): v128 {
  const reversedNibbles = i8x16(0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15);
  const nibble = i8x16.splat(15);
  const high = i16x8.shl(i8x16.swizzle(reversedNibbles, v128.and(x, nibble)), 4);
  const bytes = v128.or(high, i8x16.swizzle(reversedNibbles, v128.and(i16x8.shr_u(x, 4), nibble)));
  return i8x16.shuffle(bytes, bytes, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
}

/** Four numbers in [0, 1). The first two are the best pair. */
export function sample4d(group: u32): v128 {
  const seed = hash(pixelSeed + group * 0x9e3779b9);
  const index = scramble(reversedIndex, seed) & indexMask;
  const low = v128.load(tables + (index >> 24) * 16);
  const middle = v128.load(tables + ((index >> 16) & 255) * 16, TABLE_BYTES);
  const high = v128.load(tables + ((index >> 8) & 255) * 16, 2 * TABLE_BYTES);
  const spread = i32x4.mul(i32x4.splat(seed), i32x4(0x21f0aaad, 0x735a2d97, 0x7feb352d, 0x2c1b3c6d));
  const seeds = v128.xor(spread, i32x4.shr_u(spread, 15));
  const fixed = reverseBits4(scramble4(v128.xor(v128.xor(low, middle), high), seeds));
  return f32x4.mul(f32x4.convert_i32x4_s(i32x4.shr_u(fixed, 8)), f32x4.splat(1 / <f32>(1 << 24)));
}

/** @inline */
export function sample1d(group: u32): f32 {
  return getX(sample4d(group));
}
