import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { formatNumber } from '../format.js';

/** A plot is drawn for each width at which it is shown, so that its text keeps its size. */
export const WIDTHS = { phone: 344, half: 510, full: 1076 };
export const MUTED = '#8a94a3';

/** Mostly Okabe and Ito's colours, which stay apart for colour-blind readers. */
export const PALETTE = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#d55e00', '#56b4e9', '#1c2430', '#8c6d31'];
export const FAILED = '#a3231b';
export const CHARACTER_WIDTH = 6.8;
const LEGEND_ROW = 18;
const MAX_LABEL = 64;
const MAX_TICKS = 10;
const MAX_LINEAR_STEPS = 8;
const MIN_RANGE_LOG = 6;

const { document } = parseHTML('<!doctype html><html></html>');

/** Cuts the middle out of a label that would not fit, as paths differ most at their ends. */
export function shorten(label: string): string {
  const half = MAX_LABEL / 2;
  return label.length > MAX_LABEL ? `${label.slice(0, half)}…${label.slice(1 - half)}` : label;
}

/** Distinct for any number of series. */
export function colourOf(index: number, count: number): string {
  return count <= PALETTE.length
    ? PALETTE[index]
    : `hsl(${Math.round((360 * index) / count)}, 70%, ${index % 2 ? 30 : 52}%)`;
}

/** Labels to the left of rows. Those that would take more than their share of the width are wrapped. */
export function rowLabels(
  labels: readonly string[],
  width: number,
): { marginLeft: number; rowHeight: number; lineWidth: number } {
  const longest = CHARACTER_WIDTH * Math.max(1, ...labels.map((label) => shorten(label).length));
  const room = Math.min(longest, 0.42 * width);
  const lines = longest > room ? Math.ceil((1.25 * longest) / room) : 1;
  return { marginLeft: room + 16, rowHeight: 12 + 13 * lines, lineWidth: lines > 1 ? room / 12.5 : Infinity };
}

/** As many of the values, from the last back, as have room for their labels. `place` gives a value's pixel. */
export function spacedTicks(
  values: readonly number[],
  place: (value: number) => number,
  format: (value: number) => string,
): number[] {
  const kept: number[] = [];
  const reach = (value: number): number => (CHARACTER_WIDTH * format(value).length) / 2 + 3;
  for (const value of values.toSorted((a, b) => b - a)) {
    if (kept.length === 0 || place(kept[0]) - place(value) >= reach(kept[0]) + reach(value)) kept.unshift(value);
  }
  return kept;
}

export interface Key {
  readonly label: string;
  readonly colour: string;
  /** In place of a dot. */
  readonly symbol?: string;
}

export type Drawing = Plot.PlotOptions & { width: number; height: number };

/** Gives an SVG that stands alone, with its legend drawn inside it, above the plot. */
export function drawPlot(drawing: Drawing, keys: readonly Key[] = []): string {
  const { width, height, marginLeft = 76, marginTop = 14, marks = [] } = drawing;
  const pen = { x: 0, y: LEGEND_ROW / 2 };
  const placed = keys.map((key) => {
    const length = 34 + CHARACTER_WIDTH * shorten(key.label).length;
    if (pen.x > 0 && pen.x + length > width) Object.assign(pen, { x: 0, y: pen.y + LEGEND_ROW });
    pen.x += length;
    return { ...key, x: pen.x - length, y: pen.y };
  });
  const legendHeight = keys.length > 0 ? pen.y + LEGEND_ROW / 2 : 0;
  const legend = placed.flatMap(({ label, colour, symbol, x, y }) => {
    const at = { frameAnchor: 'top-left', dx: x - marginLeft + 8, dy: y - marginTop - legendHeight } as const;
    return [
      symbol
        ? Plot.text([symbol], { ...at, fill: colour, fontWeight: 700, textAnchor: 'middle', lineAnchor: 'middle' })
        : Plot.dot([0], { ...at, fill: colour, r: 5 }),
      Plot.text([shorten(label)], {
        ...at,
        dx: at.dx + 10,
        lineWidth: (width - 24) / 12,
        textOverflow: 'ellipsis-middle',
        lineAnchor: 'middle',
      }),
    ];
  });
  const svg = Plot.plot({
    marginBottom: 40,
    marginRight: 28,
    ...drawing,
    document,
    height: height + legendHeight,
    marginLeft,
    marginTop: marginTop + legendHeight,
    x: { labelAnchor: 'center', labelArrow: false, ...drawing.x },
    y: { labelAnchor: 'center', labelArrow: false, ...drawing.y },
    color: { type: 'identity' },
    marks: [...marks, ...legend],
  });
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  svg.setAttribute('style', 'font-size: 12px; color: #1c2430; background: white');
  return svg.outerHTML;
}

export interface Axis {
  readonly label: string;
  /** Unless it is `always`, a range too narrow to need a logarithmic scale is shown from zero instead. */
  readonly log?: boolean | 'always';
  /** Its ticks are powers of this, or multiples of one. Default 10. */
  readonly base?: number;
  /** Its ticks are round numbers of this unit. Default 1. */
  readonly unit?: number;
  /** A linear axis reaches at least this far. */
  readonly most?: number;
  format?(value: number): string;
}

export interface PlotAxis {
  readonly scale: Plot.ScaleOptions;
  /** For an axis mark, which labels every tick that it is given. A logarithmic scale's own axis drops some labels. */
  readonly axis: Plot.AxisOptions;
  readonly grid: Pick<Plot.GridOptions, 'ticks'>;
}

export function axisOf(
  { label, log, base = 10, unit = 1, most = 0, format = formatNumber }: Axis,
  values: readonly number[],
): PlotAxis {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const axis = { label, labelAnchor: 'center', labelArrow: false, text: format } as const;
  if (!log || low <= 0 || (log !== 'always' && high / low < MIN_RANGE_LOG)) {
    const top = Math.max(high, most) || 1;
    if (base === 10) return { scale: { domain: [0, top], nice: true }, axis, grid: {} };
    const step = base ** Math.max(0, Math.ceil(Math.log(top / MAX_LINEAR_STEPS) / Math.log(base)));
    const ticks = Array.from({ length: Math.ceil(top / step) + 1 }, (_, index) => index * step);
    return { scale: { domain: [0, ticks.at(-1)] }, axis: { ...axis, ticks }, grid: { ticks } };
  }
  const ticks = roundValues(low / unit, high / unit, base).map((tick) => tick * unit);
  return { scale: { type: 'log' }, axis: { ...axis, ticks }, grid: { ticks } };
}

/** The finest of the usual series of ticks that is not crowded. */
function roundValues(low: number, high: number, base: number): number[] {
  const [first, last] = [low, high].map((value) => Math.floor(Math.log(value) / Math.log(base)));
  const powers = Array.from({ length: last - first + 2 }, (_, step) => base ** (first + step));
  const series = (base === 10 ? [[1, 2, 5], [1, 3], [1]] : [[1]]).map((multiples) =>
    powers
      .flatMap((power) => multiples.map((by) => by * power))
      .filter((tick) => tick >= low * 0.999 && tick <= high * 1.001),
  );
  const round = series.find(({ length }) => length <= MAX_TICKS) ?? series[series.length - 1];
  return round.filter((_, index) => index % Math.ceil(round.length / MAX_TICKS) === 0);
}
