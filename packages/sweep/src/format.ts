const figure = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
} as Intl.NumberFormatOptions);

/** Three significant digits, or all those before the point. */
export const formatNumber = (value: number): string => figure.format(value);

type Units = readonly (readonly [size: number, name: string])[];

/** Uses the first unit that the value fills, or else the last. */
function inUnits(units: Units): (value: number) => string {
  return (value) => {
    const [size, name] = units.find(([size]) => value >= size * 0.9995) ?? units[units.length - 1];
    return value === 0 ? '0' : `${formatNumber(value / size)} ${name}`;
  };
}

export const formatTime = inUnits([
  [1, 's'],
  [1e-3, 'ms'],
  [1e-6, 'µs'],
]);
export const formatSize = inUnits([
  [2 ** 30, 'GiB'],
  [2 ** 20, 'MiB'],
  [2 ** 10, 'KiB'],
  [1, 'B'],
]);
export const formatRatio = (ratio: number): string => `${formatNumber(ratio)}×`;

export function formatShare(share: number): string {
  const isNearAnEnd = share < 0.095 || share > 0.99;
  return `${Number((100 * share).toFixed(isNearAnEnd ? 1 : 0))}%`;
}

export const formatList = (items: readonly string[], type: Intl.ListFormatType = 'conjunction'): string =>
  new Intl.ListFormat('en-GB', { type }).format(items);

export const counted = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export const upTo = (nodes: number): string => `${nodes > 1 ? 'up to ' : ''}${counted(nodes, 'node')}`;
