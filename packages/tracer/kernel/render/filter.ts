import { exp, unitCircle } from '../math/functions';
import { mix } from '../math/scalar';
import { getX, getY, splat, sub, vec3 } from '../math/vector';
import { reserveBytes } from '../memory';

// A pixel's samples are placed with the filter as their density and all weigh the same, so no sample touches another
// pixel, or another tile.

export enum Filter {
  Box,
  Tent,
  Gaussian,
  BlackmanHarris,
}

export const FILTER_COUNT: u32 = Filter.BlackmanHarris + 1;

const QUANTILES: u32 = 256;
export const FILTER_TABLE_BYTES: u32 = (QUANTILES + 1) * 4;
const INTEGRATION_STEPS: u32 = 2048;
const GAUSSIAN_SIGMA: f32 = 0.5;

/** The offsets from the pixel's centre that divide the filter into equal shares. */
let quantiles: usize = 0;
let tabulated: i32 = -1;

export function startFilter(): void {
  quantiles = reserveBytes(FILTER_TABLE_BYTES);
}

/** How far a sample can be from its pixel's centre, along each axis. */
export function radiusOf(filter: Filter): f32 {
  if (filter === Filter.Box) return 0.5;
  return filter === Filter.Tent ? 1 : 1.5;
}

function weightAt(filter: Filter, offset: f32): f32 {
  if (filter === Filter.Tent) return 1 - abs(offset);
  if (filter === Filter.Gaussian) return exp((offset * offset) / (-2 * GAUSSIAN_SIGMA * GAUSSIAN_SIGMA));
  const turns = offset / (2 * radiusOf(filter));
  return 0.35875 + 0.48829 * cosTurns(turns) + 0.14128 * cosTurns(2 * turns) + 0.01168 * cosTurns(3 * turns);
}

function cosTurns(turns: f32): f32 {
  return getX(unitCircle(turns));
}

export function useFilter(filter: Filter): void {
  if (filter !== tabulated) tabulateFilter(filter, quantiles);
  tabulated = filter;
}

/** For a table that `tabulateFilter` has already filled. */
export function bindFilter(filter: Filter, table: usize): void {
  tabulated = filter;
  quantiles = table;
}

export function tabulateFilter(filter: Filter, table: usize): void {
  if (filter === Filter.Box) return;
  const radius = radiusOf(filter);
  const step: f32 = (2 * radius) / <f32>INTEGRATION_STEPS;
  let total: f64 = 0;
  for (let i: u32 = 0; i < INTEGRATION_STEPS; i++) total += weightAt(filter, (<f32>i + 0.5) * step - radius);
  let below: f64 = 0;
  let quantile: u32 = 0;
  for (let i: u32 = 0; i < INTEGRATION_STEPS; i++) {
    const share = (<f64>weightAt(filter, (<f32>i + 0.5) * step - radius) * QUANTILES) / total;
    for (; quantile < below + share; quantile++) {
      store<f32>(table + quantile * 4, (<f32>i + <f32>((quantile - below) / share)) * step - radius);
    }
    below += share;
  }
  store<f32>(table + QUANTILES * 4, radius);
}

/**
 * Turns the first two of `u` into an offset from the pixel's centre, in pixels.
 * @inline
 */
export function filterOffset(u: v128): v128 {
  if (tabulated === Filter.Box) return sub(u, splat(0.5));
  return vec3(quantileAt(getX(u)), quantileAt(getY(u)), 0);
}

/** @inline */
function quantileAt(u: f32): f32 {
  const place = u * <f32>QUANTILES;
  const index = i32(place);
  return mix(load<f32>(quantiles + index * 4), load<f32>(quantiles + index * 4, 4), place - <f32>index);
}
