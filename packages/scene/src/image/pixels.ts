import { linearToSrgb, srgbToLinear } from '../color.js';
import type { EnvironmentMap } from '../flat-scene.js';

export interface Size {
  width: number;
  height: number;
}

/** One to four channels a pixel, as in a three.js DataTexture: bytes, half floats (in a Uint16Array) or floats. */
export interface Pixels extends Size {
  data: Uint8Array | Uint8ClampedArray | Uint16Array | Float32Array;
}

export interface BytePixels extends Size {
  data: Uint8Array;
}

/** An image whose size is known before the memory for its pixels is spent. */
export interface OpenImage extends Size {
  /** Scaled to `size` if one is given. The pixels are the caller's to change. */
  decode(size?: Size): Promise<BytePixels>;
}

export function channelsOf({ width, height, data }: Pixels): number {
  return data.length / (width * height);
}

function halfToFloat(half: number): number {
  const exponent = (half >> 10) & 0x1f;
  const fraction = half & 0x3ff;
  const magnitude = exponent === 0 ? fraction / (1 << 24) : ((1024 + fraction) * (1 << exponent)) / (1 << 25);
  return half & 0x8000 ? -magnitude : magnitude;
}

/** Every element as a level from 0 to 1, or beyond for floats. */
function levelsOf({ data }: Pixels, srgb = false): Float32Array {
  const decode = (level: number): number => (srgb ? srgbToLinear(level) : level);
  if (data.BYTES_PER_ELEMENT === 4) return srgb ? (data as Float32Array).map(decode) : (data as Float32Array);
  const isByte = data.BYTES_PER_ELEMENT === 1;
  const table = Float32Array.from({ length: isByte ? 2 ** 8 : 2 ** 16 }, (_, code) =>
    decode(isByte ? code / 255 : halfToFloat(code)),
  );
  const levels = new Float32Array(data.length);
  for (let i = 0; i < data.length; i++) levels[i] = table[data[i]];
  return levels;
}

/** Eight-bit rgba, shared with the source if that is what it holds. Missing channels read as on a GPU: 0, 0, 1. */
export function toBytes(pixels: Pixels, options: { encodeSrgb: boolean }): BytePixels {
  const { width, height, data } = pixels;
  const channels = channelsOf(pixels);
  if (channels === 4 && data.BYTES_PER_ELEMENT === 1) {
    return { width, height, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
  }
  const levels = levelsOf(pixels);
  const bytes = new Uint8ClampedArray(width * height * 4);
  for (let pixel = 0; pixel < width * height; pixel++) {
    bytes[4 * pixel + 3] = 255;
    for (let channel = 0; channel < channels; channel++) {
      const value = levels[channels * pixel + channel];
      bytes[4 * pixel + channel] = 255 * (options.encodeSrgb && channel < 3 ? linearToSrgb(value) : value);
    }
  }
  return { width, height, data: new Uint8Array(bytes.buffer) };
}

/** In place. */
export function flipRows(pixels: BytePixels): BytePixels {
  const { width, height, data } = pixels;
  const stride = 4 * width;
  const row = new Uint8Array(stride);
  for (let top = 0, bottom = (height - 1) * stride; top < bottom; top += stride, bottom -= stride) {
    row.set(data.subarray(top, top + stride));
    data.copyWithin(top, bottom, bottom + stride);
    data.set(row, bottom);
  }
  return pixels;
}

/** Suns in EXR files are often infinite: the largest half float is what was meant. */
const MAX_HALF_FLOAT = 65_504;

export function toEnvironmentMap(pixels: Pixels, options: { srgb: boolean; topRowFirst: boolean }): EnvironmentMap {
  const { width, height } = pixels;
  const stride = width * channelsOf(pixels);
  const levels = levelsOf(pixels, options.srgb);
  const rgb = new Float32Array(width * height * 3);
  for (let row = 0; row < height; row++) {
    const start = (options.topRowFirst ? row : height - 1 - row) * stride;
    copyRadiance(levels.subarray(start, start + stride), channelsOf(pixels), rgb.subarray(3 * width * row));
  }
  return { width, height, rgb };
}

/** Leaves 0 for what is negative or NaN. */
function copyRadiance(levels: Float32Array, channels: number, rgb: Float32Array): void {
  for (let channel = 0; channel < Math.min(channels, 3); channel++) {
    for (let from = channel, to = channel; from < levels.length; from += channels, to += 3) {
      if (levels[from] > 0) rgb[to] = levels[from] < Infinity ? levels[from] : MAX_HALF_FLOAT;
    }
  }
}
