import { minf, ONE_MINUS_EPSILON } from '../math/scalar';
import { getX, getY, scale, splat, sub, vec3 } from '../math/vector';

// A density over the unit square, as nested grids of 16 × 16 cells. Inverting running sums keeps well-spread random
// numbers well spread, which an alias table would not, and sixteen sums are searched at once with no branch.
// src/pack/light/grid.ts writes a grid as:
//
//   16 × f32        the running sum of the rows' chances
//   16 × 16 × f32   for each row, the running sum of its cells' chances
//   16 × 16 × u16   for each cell, the number of the grid that divides it further, or 0

export const SIDE = 16;
const SUMS_BYTES = SIDE * 4;
export const CHILDREN_OFFSET = (1 + SIDE) * SUMS_BYTES;
export const GRID_BYTES = CHILDREN_OFFSET + SIDE * SIDE * 2;

/**
 * How many of the sixteen sums are at most `u`.
 * @inline
 */
function search(sums: usize, u: f32): u32 {
  const target = splat(u);
  const low = i16x8.narrow_i32x4_s(f32x4.le(v128.load(sums), target), f32x4.le(v128.load(sums, 16), target));
  const high = i16x8.narrow_i32x4_s(f32x4.le(v128.load(sums, 32), target), f32x4.le(v128.load(sums, 48), target));
  return popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(low, high)));
}

/** @inline */
function sumBefore(sums: usize, index: u32): f32 {
  return reinterpret<f32>(select<u32>(load<u32>(sums + (index << 2) - 4), 0, index !== 0));
}

/** @inline */
function chanceOf(sums: usize, index: u32): f32 {
  return load<f32>(sums + (index << 2)) - sumBefore(sums, index);
}

/** @inline */
function childOf(grid: usize, row: u32, column: u32): u32 {
  return load<u16>(grid + ((row * SIDE + column) << 1), CHILDREN_OFFSET);
}

/**
 * Gives (x, y, density), starting from grid number `top` of those at `grids`.
 * @inline
 */
export function sampleGrids(grids: usize, top: u32, u: f32, v: f32): v128 {
  let number = top;
  let x: u32 = 0;
  let y: u32 = 0;
  let cellSize: f32 = 1;
  let density: f32 = 1;
  do {
    const grid = grids + number * GRID_BYTES;
    const row = search(grid, v);
    const cells = grid + (1 + row) * SUMS_BYTES;
    const column = search(cells, u);
    u = minf(ONE_MINUS_EPSILON, (u - sumBefore(cells, column)) / chanceOf(cells, column));
    v = minf(ONE_MINUS_EPSILON, (v - sumBefore(grid, row)) / chanceOf(grid, row));
    density *= chanceOf(grid, row) * chanceOf(cells, column) * <f32>(SIDE * SIDE);
    x = x * SIDE + column;
    y = y * SIDE + row;
    cellSize /= <f32>SIDE;
    number = childOf(grid, row, column);
  } while (number !== 0);
  return vec3((<f32>(<i32>x) + u) * cellSize, (<f32>(<i32>y) + v) * cellSize, density);
}

/**
 * The density with which `sampleGrids` gives `point`, whose coordinates are in [0, 1).
 * @inline
 */
export function gridsDensity(grids: usize, top: u32, point: v128): f32 {
  let number = top;
  let density: f32 = 1;
  do {
    const grid = grids + number * GRID_BYTES;
    const scaled = scale(point, <f32>SIDE);
    const column = <u32>(<i32>getX(scaled));
    const row = <u32>(<i32>getY(scaled));
    density *= chanceOf(grid, row) * chanceOf(grid + (1 + row) * SUMS_BYTES, column) * <f32>(SIDE * SIDE);
    point = sub(scaled, f32x4.floor(scaled));
    number = childOf(grid, row, column);
  } while (number !== 0);
  return density;
}
