// How a tile's sums travel. Only exactly rounded arithmetic is used, so every Node version gives the same bytes.
import { fromHalf, toHalf } from './half.js';

export const TILE_FORMATS = ['f32', 'f16', 'rgba8'] as const;

/** `f32` is exact. The others carry means, as sums would overflow them. `rgba8` holds r, g, b and a, and no AOVs. */
export type TileFormat = (typeof TILE_FORMATS)[number];

const BYTES_PER_FLOAT: Record<TileFormat, number> = { f32: 4, f16: 2, rgba8: 1 };
const BRIGHTEST_RGBA8 = 64;
const SQUEEZE = 1 + 1 / BRIGHTEST_RGBA8;

/** The size of `floatCount` (pixels × channels) values in a format. */
export function tileBytes(floatCount: number, format: TileFormat): number {
  return floatCount * BYTES_PER_FLOAT[format];
}

/** For `f32` the result shares the memory of `sums`. */
export function encodeTile(sums: Float32Array, sampleCount: number, format: TileFormat): Uint8Array {
  if (format === 'f32') return new Uint8Array(sums.buffer, sums.byteOffset, sums.byteLength);
  return format === 'f16' ? encodeHalves(sums, sampleCount) : encodeRgba8(sums, sampleCount);
}

/** `bytes` must start at a multiple of four. The result lasts until the next call; for `f32` it is those bytes. */
export function decodeTile(bytes: Uint8Array, sampleCount: number, format: TileFormat): Float32Array {
  if (format === 'rgba8') return decodeRgba8(bytes, sampleCount);
  const floatCount = bytes.byteLength / BYTES_PER_FLOAT[format];
  if (format === 'f32') return new Float32Array(bytes.buffer, bytes.byteOffset, floatCount);
  return decodeHalves(new Uint16Array(bytes.buffer, bytes.byteOffset, floatCount), sampleCount);
}

function encodeHalves(sums: Float32Array, sampleCount: number): Uint8Array {
  const halves = new Uint16Array(sums.length);
  for (let i = 0; i < sums.length; i++) halves[i] = toHalf(sums[i] / sampleCount);
  return new Uint8Array(halves.buffer);
}

/** The coordinator decodes every tile of every node, so decoding is a look-up. */
let halfValues: Float32Array | undefined;
const RGBA8_VALUES = Float32Array.from({ length: 256 }, (_, code) => expand(code / 255));

let scratch = new Float32Array(0);

/** Faulting in fresh memory for each tile would cost more than decoding it. */
function scratchOf(length: number): Float32Array {
  if (scratch.length < length) scratch = new Float32Array(length);
  return scratch.subarray(0, length);
}

function decodeHalves(halves: Uint16Array, sampleCount: number): Float32Array {
  halfValues ??= new Float32Array(2 ** 16).map((_, half) => fromHalf(half));
  const values = halfValues;
  const sums = scratchOf(halves.length);
  for (let i = 0; i < halves.length; i++) sums[i] = sampleCount * values[halves[i]];
  return sums;
}

function encodeRgba8(sums: Float32Array, sampleCount: number): Uint8Array {
  const bytes = new Uint8Array(sums.length);
  for (let at = 0; at < sums.length; at += 4) {
    for (let c = at; c < at + 3; c++) bytes[c] = 255 * compand(sums[c] / sampleCount) + 0.5;
    bytes[at + 3] = (255 * sums[at + 3]) / sampleCount + 0.5;
  }
  return bytes;
}

function decodeRgba8(bytes: Uint8Array, sampleCount: number): Float32Array {
  const sums = scratchOf(bytes.length);
  const [values, { length }] = [RGBA8_VALUES, bytes];
  for (let at = 0; at < length; at += 4) {
    sums[at] = sampleCount * values[bytes[at]];
    sums[at + 1] = sampleCount * values[bytes[at + 1]];
    sums[at + 2] = sampleCount * values[bytes[at + 2]];
    sums[at + 3] = (sampleCount * bytes[at + 3]) / 255;
  }
  return sums;
}

/** Maps 0..BRIGHTEST_RGBA8 to 0..1: a square root in the darks, as displays have, with room left for highlights. */
function compand(radiance: number): number {
  const held = Math.min(Math.max(radiance, 0), BRIGHTEST_RGBA8);
  return Math.sqrt((SQUEEZE * held) / (1 + held));
}

function expand(code: number): number {
  return (code * code) / (SQUEEZE - code * code);
}
