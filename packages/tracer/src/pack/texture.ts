import type { FlatImage, FlatTexture, Wrap } from '@rayfabric/scene';
import { STRIP_TEXELS, type TextureFields } from '../generated/layouts.js';
import type { Packing } from './packing.js';

/** The UV sets that a surface carries in the kernel. */
export const MAX_UV_SETS = 4;

export const SRGB_TO_LINEAR = Float32Array.from({ length: 256 }, (_, byte) => {
  const encoded = byte / 255;
  return encoded <= 0.04045 ? encoded / 12.92 : ((encoded + 0.055) / 1.055) ** 2.4;
});

const stripBytes = (height: number): number => STRIP_TEXELS * height * 4;

/** The texels in upright strips, of which the last is padded to the full width. */
export function packImage(image: FlatImage): Packing {
  const { width, height } = image;
  return {
    byteLength: Math.ceil(width / STRIP_TEXELS) * stripBytes(height),
    write(target: Uint8Array): void {
      const { rgba } = image;
      const aligned = rgba.byteOffset % 4 === 0 ? rgba : new Uint8Array(rgba);
      const rows = new Uint32Array(aligned.buffer, aligned.byteOffset, width * height);
      const strips = new Uint32Array(target.buffer, target.byteOffset, target.length / 4);
      for (let y = 0; y < height; y++) {
        for (let left = 0; left < width; left += STRIP_TEXELS) {
          const [from, to] = [y * width + left, left * height + y * STRIP_TEXELS];
          const count = Math.min(STRIP_TEXELS, width - left);
          for (let i = 0; i < count; i++) strips[to + i] = rows[from + i];
        }
      }
    },
  };
}

export function uvSetOf(texture: FlatTexture): number {
  return Math.min(texture.uvSet, MAX_UV_SETS - 1);
}

const pair = (x: number, y: number): number[] => [x, y, x, y];

/** The fields of the kernel's `Wrapping`. */
export function wrappingFields(
  width: number,
  height: number,
  wrapU: Wrap,
  wrapV: Wrap,
): Pick<TextureFields, 'period' | 'inversePeriod' | 'mirror' | 'last'> {
  const perAxis = (field: (size: number, wrap: Wrap) => number) => pair(field(width, wrapU), field(height, wrapV));
  const period = (size: number, wrap: Wrap) => (wrap === 'mirror' ? 2 * size : size);
  return {
    period: perAxis(period),
    inversePeriod: perAxis((size, wrap) => (wrap === 'clamp' ? 0 : 1 / period(size, wrap))),
    mirror: perAxis((size, wrap) => (wrap === 'mirror' ? 2 * size - 1 : Number.POSITIVE_INFINITY)),
    last: perAxis((size) => size - 1),
  };
}

export function textureFields(texture: FlatTexture, imageIndex: number): TextureFields {
  const { width, height } = texture.image;
  const [a, b, c, d, e, f] = texture.transform;
  const smoothing = texture.filter === 'linear' ? 1 : 0;
  return {
    ...wrappingFields(width, height, texture.wrapU, texture.wrapV),
    perU: pair(a * width, b * height),
    perV: pair(c * width, d * height),
    origin: pair(e * width - smoothing / 2, f * height - smoothing / 2),
    smoothing: pair(smoothing, smoothing),
    image: imageIndex,
    stripBytes: stripBytes(height),
    uvSet: uvSetOf(texture),
    srgb: texture.srgb,
  };
}

function wrapIndex(index: number, size: number, wrap: Wrap): number {
  if (wrap === 'clamp') return Math.min(size - 1, Math.max(0, index));
  const period = wrap === 'mirror' ? 2 * size : size;
  const repeated = index - Math.floor(index / period) * period;
  return repeated < size ? repeated : period - 1 - repeated;
}

/** The mean of the linear red, green and blue of the texel nearest to (u, v). */
export function brightnessAt(texture: FlatTexture, u: number, v: number): number {
  const { transform: t, wrapU, wrapV, srgb } = texture;
  const image = texture.image.deferred?.preview ?? texture.image;
  if (image.deferred) return 1;
  const x = wrapIndex(Math.floor((t[0] * u + t[2] * v + t[4]) * image.width), image.width, wrapU);
  const y = wrapIndex(Math.floor((t[1] * u + t[3] * v + t[5]) * image.height), image.height, wrapV);
  const { rgba } = image;
  const at = (y * image.width + x) * 4;
  if (!srgb) return (rgba[at] + rgba[at + 1] + rgba[at + 2]) / (3 * 255);
  return (SRGB_TO_LINEAR[rgba[at]] + SRGB_TO_LINEAR[rgba[at + 1]] + SRGB_TO_LINEAR[rgba[at + 2]]) / 3;
}
