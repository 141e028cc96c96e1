// How a tile's sums travel. Only exactly rounded arithmetic is used, so every Node version gives the same bytes.
import { getFloat16, setFloat16 } from '@petamoriken/float16';

export const TILE_FORMATS = ['f32', 'f16', 'rgba8'] as const;

/** `f32` is exact. The others carry means, as sums would overflow them. `rgba8` holds r, g, b and a, and no layers. */
export type TileFormat = (typeof TILE_FORMATS)[number];

const BYTES_PER_FLOAT: Record<TileFormat, number> = { f32: 4, f16: 2, rgba8: 1 };
const LARGEST_HALF = 65504;
const BRIGHTEST_RGBA8 = 64;
const SQUEEZE = 1 + 1 / BRIGHTEST_RGBA8;

/** The size of `floatCount` (pixels × channels) values in a format. */
export function tileBytes(floatCount: number, format: TileFormat): number {
  return floatCount * BYTES_PER_FLOAT[format];
}

/** For `f32` the result shares the memory of `sums`. */
export function encodeTile(sums: Float32Array, sampleCount: number, format: TileFormat): Uint8Array {
  if (format === 'f32') return new Uint8Array(sums.buffer, sums.byteOffset, sums.byteLength);
  const bytes = new Uint8Array(tileBytes(sums.length, format));
  const view = new DataView(bytes.buffer);
  for (let i = 0; i < sums.length; i++) {
    const mean = sums[i] / sampleCount;
    if (format === 'f16') setFloat16(view, 2 * i, Math.min(mean, LARGEST_HALF), true);
    else bytes[i] = Math.round(255 * (isAlpha(i) ? mean : compand(mean)));
  }
  return bytes;
}

/** For `f32` the result shares the memory of `bytes`, which must start at a multiple of four. */
export function decodeTile(bytes: Uint8Array, sampleCount: number, format: TileFormat): Float32Array {
  const floatCount = bytes.length / BYTES_PER_FLOAT[format];
  if (format === 'f32') return new Float32Array(bytes.buffer, bytes.byteOffset, floatCount);
  const sums = new Float32Array(floatCount);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let i = 0; i < floatCount; i++) {
    if (format === 'f16') sums[i] = sampleCount * getFloat16(view, 2 * i, true);
    else sums[i] = sampleCount * (isAlpha(i) ? bytes[i] / 255 : expand(bytes[i] / 255));
  }
  return sums;
}

function isAlpha(index: number): boolean {
  return index % 4 === 3;
}

/** Maps 0..BRIGHTEST_RGBA8 to 0..1: a square root in the darks, as displays have, with room left for highlights. */
function compand(radiance: number): number {
  const held = Math.min(Math.max(radiance, 0), BRIGHTEST_RGBA8);
  return Math.sqrt((SQUEEZE * held) / (1 + held));
}

function expand(code: number): number {
  return (code * code) / (SQUEEZE - code * code);
}
