import type { FlatInstances } from '../flat-scene.js';

/** Some of a group's copies, given in ascending order. */
export function selectCopies(group: FlatInstances, copies: readonly number[]): FlatInstances {
  const { matrices, nextMatrices, colors, names } = group;
  if (copies.length === matrices.length / 16) return group;
  const select = <T>(values: ArrayLike<T>, width: number): T[] =>
    copies.flatMap((copy) => Array.from({ length: width }, (_, i) => values[width * copy + i]));
  return {
    ...group,
    matrices: Float64Array.from(select(matrices, 16)),
    nextMatrices: nextMatrices && Float64Array.from(select(nextMatrices, 16)),
    colors: colors && Float32Array.from(select(colors, 3)),
    names: names && select(names, 1),
  };
}
