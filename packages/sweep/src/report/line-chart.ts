import * as Plot from '@observablehq/plot';
import { formatNumber } from '../format.js';
import { type Axis, axisOf, drawPlot, HALF_WIDTH, MUTED, PALETTE } from './plot.js';

const MAX_TICKS = 12;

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
}

const seriesIn = (points: readonly Point[]): string[] => [...new Set(points.map((point) => point.series))];

export function lineChart({ x, y, points, others = [], reference = [] }: LineChart): string {
  const keys = seriesIn(points).map((label, index) => ({ label, colour: PALETTE[index % PALETTE.length] }));
  const xs = [...new Set(points.map((point) => point.x))];
  const ys = [...points, ...others, ...reference].map((point) => point.y);
  const [across, up] = [axisOf(x, xs), axisOf(y, ys)];
  const title = (point: Point): string => `${point.hint ?? point.series}: ${(y.format ?? formatNumber)(point.y)}`;
  const along = { x: 'x', y: 'y', z: 'series', sort: 'x' };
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
  const legend = [...keys, ...seriesIn(reference).map((label) => ({ label, colour: MUTED, dashed: true }))];
  return drawPlot(
    {
      width: HALF_WIDTH,
      height: 320,
      x: { ...across.scale, inset: 12 },
      y: { ...up.scale, insetTop: 6, insetBottom: 6 },
      marks: [
        Plot.gridY(up.grid),
        Plot.axisY(up.axis),
        Plot.axisX({ ...across.axis, ...(xs.length <= MAX_TICKS && { ticks: xs }) }),
        Plot.line(reference, { ...along, stroke: MUTED, strokeDasharray: '5 4' }),
        ...lines,
      ],
    },
    legend.filter(({ label }) => label),
  );
}
