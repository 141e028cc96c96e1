import * as Plot from '@observablehq/plot';
import { formatNumber } from '../format.js';
import { type Axis, axisOf, colourOf, drawPlot, FAILED, MUTED, spacedTicks } from './plot.js';

/** Of a plot's width. */
const MARGINS = 128;

export interface Point {
  readonly x: number;
  readonly y: number;
  readonly series: string;
  /** Shown on hovering. */
  readonly hint?: string;
}

export interface LineChart {
  readonly x: Axis;
  readonly y: Axis;
  /** Each series is joined in order of x. */
  readonly points: readonly Point[];
  /** Drawn faintly, and not joined. */
  readonly others?: readonly Point[];
  /** Drawn as dashes. */
  readonly reference?: readonly Point[];
  /** Drawn as crosses along the top. */
  readonly failures?: readonly Omit<Point, 'y'>[];
}

const seriesIn = (points: readonly Point[]): string[] => [...new Set(points.map((point) => point.series))];

export function lineChart(
  { x, y, points, others = [], reference = [], failures = [] }: LineChart,
  width: number,
): string {
  const keys = seriesIn(points).map((label, index, all) => ({ label, colour: colourOf(index, all.length) }));
  const xs = [...new Set([...points, ...failures].map((point) => point.x))];
  const ys = [...points, ...others, ...reference].map((point) => point.y);
  const [across, up] = [axisOf(x, xs), axisOf(y, ys)];
  const title = (point: Point): string => `${point.hint ?? point.series}: ${(y.format ?? formatNumber)(point.y)}`;
  const along = { x: 'x', y: 'y', z: 'series', sort: 'x' };
  const dashes = { stroke: MUTED, strokeDasharray: '5 4' };
  const lines = keys.flatMap(({ label, colour }, index) => {
    const own = (all: readonly Point[]): Point[] => all.filter((point) => point.series === label);
    // Where series coincide, the later and narrower leave the earlier showing.
    const weight = 1 + (0.6 * (keys.length - 1 - index)) / Math.max(1, keys.length - 1);
    return [
      Plot.dot(own(others), { x: 'x', y: 'y', fill: colour, title, r: 2.5, fillOpacity: 0.35 }),
      Plot.line(own(points), { ...along, stroke: colour, strokeWidth: 1.5 * weight }),
      Plot.dot(own(points), { x: 'x', y: 'y', fill: colour, title, r: 3 * weight }),
    ];
  });
  const legend = [
    ...keys,
    ...seriesIn(reference).map((label) => ({ label, colour: MUTED, symbol: '- -' })),
    ...(failures.length > 0 ? [{ label: 'a run failed', colour: FAILED, symbol: '×' }] : []),
  ];
  const scaled = across.scale.type === 'log' ? Math.log : Number;
  const span = scaled(Math.max(...xs)) - (across.scale.type === 'log' ? scaled(Math.min(...xs)) : 0);
  const ticks = spacedTicks(xs, (value) => ((width - MARGINS) * scaled(value)) / (span || 1), x.format ?? formatNumber);
  const isOnePlace = new Set(reference.map((point) => point.x)).size === 1;
  return drawPlot(
    {
      width,
      height: Math.min(320, 0.8 * width),
      x: { ...across.scale, inset: 12 },
      y: { ...up.scale, insetTop: failures.length > 0 ? 22 : 6, insetBottom: 6 },
      marks: [
        Plot.gridY(up.grid),
        Plot.axisY(up.axis),
        Plot.axisX({ ...across.axis, ticks }),
        isOnePlace ? Plot.ruleY(reference, { y: 'y', ...dashes }) : Plot.line(reference, { ...along, ...dashes }),
        Plot.text(failures, { x: 'x', frameAnchor: 'top', text: () => '×', fill: FAILED, fontSize: 18, title: 'hint' }),
        ...lines,
      ],
    },
    legend.filter(({ label }) => label),
  );
}
