import type { BufferGeometry } from 'three';

/** A run of a geometry's indices, or of its vertices if it has none. */
export interface Range {
  start: number;
  count: number;
}

export const EVERYTHING: Range = { start: 0, count: Infinity };

/** The indices that the ranges draw, within the geometry's draw range. With `mayShare`, perhaps the geometry's own. */
export function indicesOf(geometry: BufferGeometry, ranges: readonly Range[], mayShare: boolean): Uint32Array {
  const { index, drawRange, attributes } = geometry;
  const total = index?.count ?? attributes.position.count;
  const runs = ranges.map(({ start, count }) => {
    const first = Math.max(start, drawRange.start);
    const length = Math.max(0, Math.min(start + count, drawRange.start + drawRange.count, total) - first);
    return { first, length: length - (length % 3) };
  });
  if (mayShare && runs.length === 1 && index?.array instanceof Uint32Array) {
    return index.array.subarray(runs[0].first, runs[0].first + runs[0].length);
  }
  const indices = new Uint32Array(runs.reduce((sum, run) => sum + run.length, 0));
  let next = 0;
  for (const { first, length } of runs) {
    if (index) indices.set(index.array.subarray(first, first + length), next);
    else for (let i = 0; i < length; i++) indices[next + i] = first + i;
    next += length;
  }
  return indices;
}

export function spanOf(indices: Uint32Array): { lowest: number; highest: number } {
  let lowest = indices[0];
  let highest = lowest;
  for (let i = 1; i < indices.length; i++) {
    if (indices[i] > highest) highest = indices[i];
    else if (indices[i] < lowest) lowest = indices[i];
  }
  return { lowest, highest };
}

/** Renumbers the indices to count only the vertices that they use, and lists those vertices. */
export function compact(indices: Uint32Array): { indices: Uint32Array; vertices: Uint32Array } {
  const { lowest, highest } = spanOf(indices);
  const numbers = new Int32Array(highest - lowest + 1).fill(-1);
  const vertices = new Uint32Array(Math.min(numbers.length, indices.length));
  const renumbered = new Uint32Array(indices.length);
  let used = 0;
  for (let i = 0; i < indices.length; i++) {
    const slot = indices[i] - lowest;
    if (numbers[slot] < 0) {
      vertices[used] = indices[i];
      numbers[slot] = used++;
    }
    renumbered[i] = numbers[slot];
  }
  return { indices: renumbered, vertices: vertices.subarray(0, used) };
}

export function reversed(indices: Uint32Array): Uint32Array {
  const result = indices.slice();
  for (let i = 0; i < result.length; i += 3) {
    result[i + 1] = indices[i + 2];
    result[i + 2] = indices[i + 1];
  }
  return result;
}

export function finiteTriangles(indices: Uint32Array, positions: Float32Array): Uint32Array {
  const isSound = (corner: number): boolean => {
    const at = 3 * indices[corner];
    return Number.isFinite(positions[at] + positions[at + 1] + positions[at + 2]);
  };
  return indices.filter((_, i) => {
    const first = i - (i % 3);
    return isSound(first) && isSound(first + 1) && isSound(first + 2);
  });
}

/** 0, 1, 2 and so on. */
export function sequence(length: number): Uint32Array {
  const indices = new Uint32Array(length);
  for (let i = 0; i < length; i++) indices[i] = i;
  return indices;
}
