import { getX, splat, sub } from '../math/vector';
import { state } from './state';

// An extensible rank-1 lattice (Hickernell and others 2000), four dimensions at a time. A point is the sample's number,
// with its bits reversed, times a generator, so each power of two of samples makes a whole lattice. Its points keep
// further apart than scrambled Sobol points do, which measures edges better, and it needs no tables.
//
// Each pixel shifts each dimension at random (Cranley and Patterson 1976). That makes every point uniform, and a pixel's
// error unrelated to its neighbours'. A point depends on the seed, pixel, sample and group alone, and not on how many
// samples there will be.

/** 2³² over the golden ratio: its multiples are spread evenly. */
const GOLDEN: u32 = 0x9e3779b9;
const HASH_FIRST: u32 = 0x21f0aaad;
const HASH_SECOND: u32 = 0x735a2d97;

/** The first groups' generators, from scripts/search-lattice.js. Later groups have random ones. */
const SEARCHED_GROUPS: u32 = 11;
// biome-ignore format: a group to a line
const GENERATORS = memory.data<u32>([
  166217, 60019, 9729, 2371,
  228171, 12143, 66567, 234309,
  867, 95771, 201085, 163607,
  183827, 149089, 110193, 52843,
  156195, 50007, 98369, 246869,
  60723, 43359, 61519, 103021,
  246321, 193831, 227923, 133643,
  89121, 183675, 188441, 190735,
  107335, 178463, 135701, 156929,
  148001, 161147, 52275, 80991,
  167457, 10317, 38761, 82457,
], 16);

let imageSeed: u32 = 0;

/** @inline */
export function hash(value: u32): u32 {
  let x = (value ^ (value >> 16)) * HASH_FIRST;
  x = (x ^ (x >> 15)) * HASH_SECOND;
  return x ^ (x >> 15);
}

/**
 * Only the high bits of each lane are well mixed.
 * @inline
 */
function hashLanes(values: v128): v128 {
  const x = i32x4.mul(v128.xor(values, i32x4.shr_u(values, 16)), i32x4.splat(HASH_FIRST));
  return i32x4.mul(v128.xor(x, i32x4.shr_u(x, 15)), i32x4.splat(HASH_SECOND));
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

export function beginImage(seed: u32): void {
  imageSeed = hash(seed + GOLDEN);
}

/** @inline */
export function beginPixel(x: u32, y: u32): void {
  state.pixelBits = hash4(hash(x + imageSeed) ^ hash(y));
}

/** @inline */
export function beginSample(index: u32): void {
  state.reversedSample = reverseBits(index);
}

function randomGenerator(group: u32): v128 {
  return v128.or(hash4(hash(group) ^ i32x4.extract_lane(state.pixelBits, 0)), i32x4.splat(1));
}

/**
 * Four numbers in [0, 1). The first two are the best pair.
 * @inline
 */
export function sample4d(group: u32): v128 {
  const generator = group < SEARCHED_GROUPS ? v128.load(GENERATORS + (group << 4)) : randomGenerator(group);
  const shift = hashLanes(i32x4.add(state.pixelBits, i32x4.splat(group * GOLDEN)));
  const point = i32x4.add(i32x4.mul(generator, i32x4.splat(state.reversedSample)), shift);
  return sub(v128.or(i32x4.shr_u(point, 9), splat(1)), splat(1));
}

/** @inline */
export function sample1d(group: u32): f32 {
  return getX(sample4d(group));
}
