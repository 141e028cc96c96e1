import type { Vector } from '@rayfabric/scene';

// Only + − × ÷ here: those give the same bits in every JavaScript engine.

/** A 3 × 3 matrix, by columns. */
export type Linear = readonly [Vector, Vector, Vector];

export interface Affine {
  linear: Linear;
  translation: Vector;
}

export const add = (a: Vector, b: Vector): Vector => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const subtract = (a: Vector, b: Vector): Vector => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scale = (v: Vector, factor: number): Vector => [v[0] * factor, v[1] * factor, v[2] * factor];
export const largest = (v: Vector): number => Math.max(Math.abs(v[0]), Math.abs(v[1]), Math.abs(v[2]));

const cross = (a: Vector, b: Vector): Vector => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** One of a run of 4 × 4 column-major matrices. */
export function affineAt(matrices: ArrayLike<number>, index: number): Affine {
  const column = (c: number): Vector => {
    const at = 16 * index + 4 * c;
    return [matrices[at], matrices[at + 1], matrices[at + 2]];
  };
  return { linear: [column(0), column(1), column(2)], translation: column(3) };
}

export function transform({ linear: [x, y, z], translation }: Affine, point: Vector): Vector {
  return add(add(add(scale(x, point[0]), scale(y, point[1])), scale(z, point[2])), translation);
}

export function determinant([x, y, z]: Linear): number {
  const [a, b, c] = cross(y, z);
  return x[0] * a + x[1] * b + x[2] * c;
}

const cofactors = ([x, y, z]: Linear): Linear => [cross(y, z), cross(z, x), cross(x, y)];
const scaleLinear = ([x, y, z]: Linear, factor: number): Linear => [
  scale(x, factor),
  scale(y, factor),
  scale(z, factor),
];

export const largestEntry = (linear: Linear): number => Math.max(...linear.map(largest));

/** Not finite for a singular matrix. */
export function inverse(linear: Linear): Linear {
  const [x, y, z] = scaleLinear(cofactors(linear), 1 / determinant(linear));
  const row = (i: number): Vector => [x[i], y[i], z[i]];
  return [row(0), row(1), row(2)];
}

/** Turns normals as `linear` turns surfaces, even if it squashes them flat. Its largest entry is ±1. */
export function normalMatrix(linear: Linear): Linear {
  const matrix = cofactors(linear);
  return scaleLinear(matrix, (determinant(linear) < 0 ? -1 : 1) / (largestEntry(matrix) || 1));
}
