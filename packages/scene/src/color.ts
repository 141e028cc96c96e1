import type { Rgb } from './flat-material.js';

/** Rounded to single precision, which hides the last-bit differences between one Node's `**` and another's. */
export function srgbToLinear(encoded: number): number {
  return Math.fround(encoded <= 0.04045 ? encoded / 12.92 : ((encoded + 0.055) / 1.055) ** 2.4);
}

export function linearToSrgb(linear: number): number {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * linear ** (1 / 2.4) - 0.055;
}

/** Reads linear `r,g,b`, one linear grey level, sRGB `#rrggbb` or `#rgb`, or a CSS name. Gives undefined for anything else. */
export async function parseColor(text: string): Promise<Rgb | undefined> {
  const typed = text.trim().toLowerCase();
  const hex = /^[a-z]+$/.test(typed) ? await hexOfName(typed) : /^#([\da-f]{3}|[\da-f]{6})$/.exec(typed)?.[1];
  if (hex) {
    const [r, g, b] = Buffer.from(hex.length === 3 ? hex.replace(/./g, '$&$&') : hex, 'hex');
    return [srgbToLinear(r / 255), srgbToLinear(g / 255), srgbToLinear(b / 255)];
  }
  const levels = text.split(',').map((part) => (part.trim() === '' ? Number.NaN : Number(part)));
  if (![1, 3].includes(levels.length) || !levels.every((level) => level >= 0 && level < Infinity)) return undefined;
  const [r, g = r, b = r] = levels;
  return [r, g, b];
}

async function hexOfName(name: string): Promise<string | undefined> {
  const { NAMES } = (await import('three')).Color;
  return Object.hasOwn(NAMES, name) ? NAMES[name as keyof typeof NAMES].toString(16).padStart(6, '0') : undefined;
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
