import { Vector3 } from 'three';
import { srgbToLinear } from '../color.js';

const ORIGIN_SAMPLES = 255;
/** At this many times its own size from the origin, a model has lost 7 of single precision's 24 bits. */
const MAX_DISTANCE_IN_SIZES = 128;

const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;

/**
 * Moves surveyed coordinates, which lie far from the origin, close to it before they are rounded to single precision.
 * Gives where the object must stand to make up for that. Medians keep a stray vertex from deciding it.
 */
export function recenter(positions: number[] | Float32Array | Float64Array): Vector3 {
  const count = positions.length / 3;
  const samples = Math.min(count, ORIGIN_SAMPLES);
  const axes = [0, 1, 2].map((axis) =>
    Array.from({ length: samples }, (_, i) => positions[3 * Math.floor((i * count) / samples) + axis]).filter(
      Number.isFinite,
    ),
  );
  const center = axes.map((values) => median(values));
  const spreads = axes.map((values, axis) => median(values.map((value) => Math.abs(value - center[axis]))));
  if (Math.max(...center.map(Math.abs)) <= MAX_DISTANCE_IN_SIZES * Math.max(...spreads)) return new Vector3();
  for (let i = 0; i < positions.length; i++) positions[i] -= center[i % 3];
  return new Vector3(...center);
}

/** The level that means full intensity. Files write 0 to 1, 0 to 255 or 0 to 65,535, whatever type they declare. */
export function fullLevelOf(levels: ArrayLike<number>): number {
  let highest = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] > highest) highest = levels[i];
  return highest > 256 ? 65_535 : highest > 2 ? 255 : 1;
}

/** sRGB levels from 0 to `full` as linear ones from 0 to 1. NaN, for a vertex without a colour, becomes white. */
export function linearColors(
  levels: ArrayLike<number>,
  full: number,
  colors: Float32Array = new Float32Array(levels.length),
): Float32Array {
  const ofBytes = Float32Array.from({ length: levels.length > 256 ? 256 : 0 }, (_, level) =>
    srgbToLinear(level / full),
  );
  for (let i = 0; i < colors.length; i++) {
    const level = levels[i];
    if ((level & 255) === level && level < ofBytes.length) colors[i] = ofBytes[level];
    else colors[i] = Number.isNaN(level) ? 1 : srgbToLinear(level / full);
  }
  return colors;
}
