import type { FlatImage, FlatTexture, Wrap } from '@rayfabric/scene';
import type { Packing } from './packing.js';
import type { RecordWriter } from './record-writer.js';

export const TEXTURE_BYTES = 144;
/** The UV sets that a surface carries in the kernel. */
export const MAX_UV_SETS = 4;

export const SRGB_TO_LINEAR = Float32Array.from({ length: 256 }, (_, byte) => {
  const encoded = byte / 255;
  return encoded <= 0.04045 ? encoded / 12.92 : ((encoded + 0.055) / 1.055) ** 2.4;
});

export function packImage(image: FlatImage): Packing {
  return { byteLength: image.width * image.height * 4, write: (target) => target.set(image.rgba) };
}

export function uvSetOf(texture: FlatTexture): number {
  return Math.min(texture.uvSet, MAX_UV_SETS - 1);
}

/** The kernel's `Wrapping`. */
export function writeWrapping(out: RecordWriter, width: number, height: number, wrapU: Wrap, wrapV: Wrap): void {
  const perAxis = (field: (size: number, wrap: Wrap) => number) => {
    const [x, y] = [field(width, wrapU), field(height, wrapV)];
    out.v128(x, y, x, y);
  };
  const period = (size: number, wrap: Wrap) => (wrap === 'mirror' ? 2 * size : size);
  perAxis(period);
  perAxis((size, wrap) => (wrap === 'clamp' ? 0 : 1 / period(size, wrap)));
  perAxis((size, wrap) => (wrap === 'mirror' ? 2 * size - 1 : Number.POSITIVE_INFINITY));
  perAxis((size) => size - 1);
}

/** The kernel's `Texture`. */
export function writeTexture(out: RecordWriter, texture: FlatTexture, imageIndex: number): void {
  const { width, height } = texture.image;
  const [a, b, c, d, e, f] = texture.transform;
  const smoothing = texture.filter === 'linear' ? 1 : 0;
  const pair = (x: number, y: number) => out.v128(x, y, x, y);
  writeWrapping(out, width, height, texture.wrapU, texture.wrapV);
  pair(a * width, b * height);
  pair(c * width, d * height);
  pair(e * width - smoothing / 2, f * height - smoothing / 2);
  pair(smoothing, smoothing);
  out
    .u32(imageIndex)
    .u32(width * 4)
    .u32(uvSetOf(texture))
    .u32(texture.srgb);
}

function wrapIndex(index: number, size: number, wrap: Wrap): number {
  if (wrap === 'clamp') return Math.min(size - 1, Math.max(0, index));
  const period = wrap === 'mirror' ? 2 * size : size;
  const repeated = index - Math.floor(index / period) * period;
  return repeated < size ? repeated : period - 1 - repeated;
}

/** The mean of the linear red, green and blue of the texel nearest to (u, v). */
export function brightnessAt({ image, transform: t, wrapU, wrapV, srgb }: FlatTexture, u: number, v: number): number {
  const x = wrapIndex(Math.floor((t[0] * u + t[2] * v + t[4]) * image.width), image.width, wrapU);
  const y = wrapIndex(Math.floor((t[1] * u + t[3] * v + t[5]) * image.height), image.height, wrapV);
  const { rgba } = image;
  const at = (y * image.width + x) * 4;
  if (!srgb) return (rgba[at] + rgba[at + 1] + rgba[at + 2]) / (3 * 255);
  return (SRGB_TO_LINEAR[rgba[at]] + SRGB_TO_LINEAR[rgba[at + 1]] + SRGB_TO_LINEAR[rgba[at + 2]]) / 3;
}
