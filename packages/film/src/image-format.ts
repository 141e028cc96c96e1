import { extname } from 'node:path';
import { FilmError } from './errors.js';

export interface ImageFormat {
  name: 'exr' | 'png' | 'jpeg' | 'webp' | 'avif';
  holdsAlpha: boolean;
  longestSide: number;
}

const JPEG: ImageFormat = { name: 'jpeg', holdsAlpha: false, longestSide: 65_500 };

const BY_EXTENSION = new Map<string, ImageFormat>([
  ['.png', { name: 'png', holdsAlpha: true, longestSide: Infinity }],
  ['.exr', { name: 'exr', holdsAlpha: true, longestSide: Infinity }],
  ['.jpg', JPEG],
  ['.jpeg', JPEG],
  ['.webp', { name: 'webp', holdsAlpha: true, longestSide: 16_383 }],
  ['.avif', { name: 'avif', holdsAlpha: true, longestSide: 16_384 }],
]);

export function formatOf(path: string): ImageFormat {
  const format = BY_EXTENSION.get(extname(path).toLowerCase());
  if (format) return format;
  const known = [...BY_EXTENSION.keys()].join(', ');
  throw new FilmError('unknown-format', `${path}: not an image format that can be written; end the name with ${known}`);
}
