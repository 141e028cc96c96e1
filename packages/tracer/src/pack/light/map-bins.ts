import type { EnvironmentMap } from '@rayfabric/scene';

/** For each bin along one axis, `count` texels and the share of the bin's mean that each gives. */
interface Taps {
  count: number;
  texels: Int32Array;
  weights: Float64Array;
}

/** The integral, up to `x`, of the tent that bilinear filtering spreads a texel into. */
function tentIntegral(x: number): number {
  const t = Math.min(1, Math.max(-1, x));
  return 0.5 + t - (t * Math.abs(t)) / 2;
}

function tapsFor(size: number, start: number, extent: number, bins: number, wraps: boolean): Taps {
  const width = (extent * size) / bins;
  const count = Math.ceil(width) + 2;
  const taps = { count, texels: new Int32Array(bins * count), weights: new Float64Array(bins * count) };
  for (let bin = 0; bin < bins; bin++) {
    const from = start * size + bin * width - 0.5;
    for (let tap = 0; tap < count; tap++) {
      const texel = Math.floor(from) + tap;
      taps.texels[bin * count + tap] = wraps ? (texel + 2 * size) % size : Math.min(size - 1, Math.max(0, texel));
      taps.weights[bin * count + tap] = (tentIntegral(from + width - texel) - tentIntegral(from - texel)) / width;
    }
  }
  return taps;
}

function binRow(rgb: Float32Array, rowStart: number, { count, texels, weights }: Taps, means: Float64Array): void {
  for (let bin = 0, tap = 0; bin < means.length; bin++) {
    let sum = 0;
    for (const end = tap + count; tap < end; tap++) {
      const at = rowStart + 3 * texels[tap];
      sum += weights[tap] * (rgb[at] + rgb[at + 1] + rgb[at + 2]);
    }
    means[bin] = sum / 3;
  }
}

/**
 * The mean brightness, as the kernel filters the map, in each of `side` × `side` bins. They cover the square of the
 * map's coordinates that starts at (u, v) and is `extent` wide. Following the filter matters at the sun's edge, where
 * light spills into texels that are dark themselves.
 */
export function binBrightness(map: EnvironmentMap, u: number, v: number, extent: number, side: number): Float64Array {
  const across = tapsFor(map.width, u, extent, side, true);
  const down = tapsFor(map.height, v, extent, side, false);
  const bins = new Float64Array(side * side);
  const binnedRows = new Map<number, Float64Array>();
  for (const [tap, texelRow] of down.texels.entries()) {
    let means = binnedRows.get(texelRow);
    if (!means) {
      means = new Float64Array(side);
      binRow(map.rgb, texelRow * map.width * 3, across, means);
      binnedRows.set(texelRow, means);
    }
    addScaled(bins, Math.floor(tap / down.count) * side, means, down.weights[tap]);
  }
  return bins;
}

function addScaled(target: Float64Array, start: number, values: Float64Array, factor: number): void {
  for (let i = 0; i < values.length; i++) target[start + i] += factor * values[i];
}
