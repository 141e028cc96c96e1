import type { Rgb } from './flat-material.js';

/** Rounded to single precision, which hides the last-bit differences between one Node's `**` and another's. */
export function srgbToLinear(encoded: number): number {
  return Math.fround(encoded <= 0.04045 ? encoded / 12.92 : ((encoded + 0.055) / 1.055) ** 2.4);
}

export function linearToSrgb(linear: number): number {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * linear ** (1 / 2.4) - 0.055;
}

/** Reads linear `r,g,b`, one linear grey level, or sRGB `#rrggbb` or `#rgb`. Gives undefined for anything else. */
export function parseColor(text: string): Rgb | undefined {
  const hex = /^#([\da-f]{3}|[\da-f]{6})$/i.exec(text.trim())?.[1];
  if (hex) {
    const [r, g, b] = Buffer.from(hex.length === 3 ? hex.replace(/./g, '$&$&') : hex, 'hex');
    return [srgbToLinear(r / 255), srgbToLinear(g / 255), srgbToLinear(b / 255)];
  }
  const levels = text.split(',').map((part) => (part.trim() === '' ? Number.NaN : Number(part)));
  if (![1, 3].includes(levels.length) || !levels.every((level) => level >= 0 && level < Infinity)) return undefined;
  const [r, g = r, b = r] = levels;
  return [r, g, b];
}

/** A three.js colour, scaled. A channel that is negative or not finite would poison every pixel, so it becomes 0. */
export function rgbOf(color: { r: number; g: number; b: number }, scale = 1): Rgb {
  const channel = (level: number): number =>
    level * scale > 0 && level * scale < Infinity ? Math.fround(level * scale) : 0;
  return [channel(color.r), channel(color.g), channel(color.b)];
}

export function isBlack(color: Rgb): boolean {
  return Math.max(...color) === 0;
}
