export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = JSON.stringify([keyOf(item)]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return [...groups.values()];
}

/** The first of the items that score least. There must be one. */
export function minBy<T>(items: readonly T[], score: (item: T) => number): T {
  return items.reduce((best, item) => (score(item) < score(best) ? item : best));
}

export const maxBy = <T>(items: readonly T[], score: (item: T) => number): T => minBy(items, (item) => -score(item));

export const unique = <T>(items: readonly T[]): T[] => [...new Set(items)];

/** By nearest rank, so that it is always one of the values. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

/** The largest value over the smallest. */
export const spreadOf = (values: readonly number[]): number => Math.max(...values) / Math.min(...values);
