import { saturate } from './picture.js';

/** Enough that interpolating stays within a third of a 16-bit step, at a fraction of the cost of a power. */
const STEPS = 8192;

const table = Float64Array.from({ length: STEPS + 2 }, (_, step) => {
  const linear = step / STEPS;
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
});

/** The sRGB transfer function (IEC 61966-2-1), clamped to 0..1. */
export function encodeSrgb(linear: number): number {
  const position = saturate(linear) * STEPS;
  const step = position | 0;
  return table[step] + (position - step) * (table[step + 1] - table[step]);
}
