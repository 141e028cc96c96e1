// Each curve takes scene-linear sRGB to display-linear sRGB. The constants are those of three.js's curves of the same
// names, so that a render matches the viewer in which its scene was made.
import { type PixelStep, saturate } from './picture.js';

export const TONE_MAPPINGS = ['neutral', 'agx', 'aces', 'none'] as const;
export type ToneMapping = (typeof TONE_MAPPINGS)[number];

type Matrix = readonly (readonly [number, number, number])[];

function transform(rows: Matrix, rgb: Float32Array, at: number): void {
  const r = rgb[at];
  const g = rgb[at + 1];
  const b = rgb[at + 2];
  for (let c = 0; c < 3; c++) rgb[at + c] = rows[c][0] * r + rows[c][1] * g + rows[c][2] * b;
}

/** What a dielectric reflects face on: taken off, so that a surface under white light shows its base colour. */
const FRESNEL_OFFSET = 0.04;
const COMPRESSION_START = 0.8 - FRESNEL_OFFSET;
const DESATURATION = 0.15;

/** Khronos PBR Neutral. */
function neutral(rgb: Float32Array, at: number): void {
  const darkest = Math.min(rgb[at], rgb[at + 1], rgb[at + 2]);
  const offset = darkest < 2 * FRESNEL_OFFSET ? darkest - (darkest * darkest) / (4 * FRESNEL_OFFSET) : FRESNEL_OFFSET;
  for (let c = at; c < at + 3; c++) rgb[c] -= offset;

  const peak = Math.max(rgb[at], rgb[at + 1], rgb[at + 2]);
  if (peak < COMPRESSION_START) return;
  const headroom = 1 - COMPRESSION_START;
  const newPeak = 1 - (headroom * headroom) / (peak + headroom - COMPRESSION_START);
  const hueKept = 1 / (DESATURATION * (peak - newPeak) + 1);
  for (let c = at; c < at + 3; c++) rgb[c] = newPeak * (1 - hueKept + (hueKept * rgb[c]) / peak);
}

const SRGB_TO_REC2020: Matrix = [
  [0.6274, 0.3293, 0.0433],
  [0.0691, 0.9195, 0.0113],
  [0.0164, 0.088, 0.8956],
];
const REC2020_TO_SRGB: Matrix = [
  [1.6605, -0.5876, -0.0728],
  [-0.1246, 1.1329, -0.0083],
  [-0.0182, -0.1006, 1.1187],
];
const AGX_INSET: Matrix = [
  [0.8566272, 0.0951212, 0.0482516],
  [0.137319, 0.761242, 0.101439],
  [0.1118982, 0.0767994, 0.8113024],
];
const AGX_OUTSET: Matrix = [
  [1.1271006, -0.1106066, -0.0164939],
  [-0.1413298, 1.1578237, -0.0164939],
  [-0.1413298, -0.1106066, 1.2519364],
];
const AGX_DARKEST = 0.18 * 2 ** -10;
const AGX_STOPS = 16.5;
/** A polynomial fit of AgX's contrast curve, highest power first. */
const AGX_SIGMOID = [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
const AGX_GAMMA = 2.2;

function agx(rgb: Float32Array, at: number): void {
  transform(SRGB_TO_REC2020, rgb, at);
  transform(AGX_INSET, rgb, at);
  for (let c = at; c < at + 3; c++) {
    const level = saturate(Math.log2(rgb[c] / AGX_DARKEST) / AGX_STOPS);
    rgb[c] = AGX_SIGMOID.reduce((sum, coefficient) => sum * level + coefficient);
  }
  transform(AGX_OUTSET, rgb, at);
  for (let c = at; c < at + 3; c++) rgb[c] = Math.max(rgb[c], 0) ** AGX_GAMMA;
  transform(REC2020_TO_SRGB, rgb, at);
}

const ACES_INPUT: Matrix = [
  [0.59719, 0.35458, 0.04823],
  [0.076, 0.90834, 0.01566],
  [0.0284, 0.13383, 0.83777],
];
const ACES_OUTPUT: Matrix = [
  [1.60475, -0.53108, -0.07367],
  [-0.10208, 1.10813, -0.00605],
  [-0.00327, -0.07276, 1.07602],
];
/** ACES is graded for a dark cinema; a screen in a lit room needs more. */
const ACES_GAIN = 1 / 0.6;

/** Stephen Hill's rational fit of the ACES rendering and output transforms. */
function aces(rgb: Float32Array, at: number): void {
  transform(ACES_INPUT, rgb, at);
  for (let c = at; c < at + 3; c++) {
    const x = rgb[c] * ACES_GAIN;
    rgb[c] = (x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081);
  }
  transform(ACES_OUTPUT, rgb, at);
}

export const TONE_CURVES: Record<ToneMapping, PixelStep> = { neutral, agx, aces, none: () => {} };
