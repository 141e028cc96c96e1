import * as Plot from '@observablehq/plot';
import { effectsIn } from '../analysis/effects.js';
import { byKind, fastestOf, nodeCounts, variedIn } from '../analysis/table.js';
import { counted, formatRatio } from '../format.js';
import { type Completed, kindsOf, secondsPerFrame } from '../results.js';
import { describeSettings, flagOf, formatValue } from '../settings.js';
import type { Figure } from './page.js';
import { axisOf, type Drawing, drawPlot, MUTED, rowLabels, shorten, WIDTHS } from './plot.js';

/** Without a floor to the axis, differences too small to matter would fill it. */
const MIN_RANGE_AXIS = 1.25;

/** From light for the fewest nodes to dark for the most. */
function shadeOf(rank: number, count: number): string {
  const depth = count === 1 ? 0.7 : rank / (count - 1);
  return `hsl(${Math.round(150 + 125 * depth)}, 65%, ${Math.round(62 - 32 * depth)}%)`;
}

/** Sets each run against the fastest of those that differ from it in one setting. */
export function effectFigure(runs: readonly Completed[]): Figure | undefined {
  const varied = variedIn(runs);
  const counts = nodeCounts(runs);
  const dots = byKind(runs)
    .flatMap(effectsIn)
    .flatMap(({ name, groups }) =>
      (groups as Completed[][]).flatMap((group) =>
        group.map((run) => ({
          row: `${flagOf(name)} ${formatValue(name, run.settings[name])}`,
          name,
          ratio: secondsPerFrame(run) / secondsPerFrame(fastestOf(group)),
          colour: shadeOf(counts.indexOf(run.settings.nodes), counts.length),
          hint: describeSettings(run.settings, varied),
        })),
      ),
    );
  if (dots.length === 0) return undefined;
  const rows = [...new Set(dots.map(({ row }) => row))];
  const firstRows = dots.filter((dot, index) => index > 0 && dot.name !== dots[index - 1].name);
  const most = dots.reduce((highest, { ratio }) => Math.max(highest, ratio), MIN_RANGE_AXIS);
  const x = axisOf({ label: "frame time over the best value's", log: true, format: formatRatio }, [1, most]);
  const drawing = (width: number, { marginLeft, rowHeight, lineWidth } = rowLabels(rows, width)): Drawing => ({
    width,
    height: 56 + rowHeight * rows.length,
    marginTop: 10,
    marginLeft,
    x: { ...x.scale, domain: [1, most], inset: 12 },
    y: { domain: rows, label: null },
    marks: [
      Plot.axisY({ tickSize: 0, text: shorten, lineWidth, label: null }),
      Plot.gridX(x.grid),
      Plot.axisX({ ...x.axis, ...(width === WIDTHS.phone && { ticks: [1, most], label: 'time over the best' }) }),
      Plot.ruleY(firstRows, { y: 'row', dy: -rowHeight / 2, stroke: MUTED, strokeOpacity: 0.5 }),
      Plot.ruleY(dots, Plot.groupY({ x2: 'max' }, { y: 'row', x1: 1, x2: 'ratio', stroke: '#dfe3ea', strokeWidth: 3 })),
      Plot.dot(dots, {
        x: 'ratio',
        y: 'row',
        fill: 'colour',
        r: 5,
        title: (dot) => `${dot.hint}: ${formatRatio(dot.ratio)}`,
      }),
    ],
  });
  const keys = counts.map((nodes, rank) => ({ label: counted(nodes, 'node'), colour: shadeOf(rank, counts.length) }));
  return {
    title: 'The effect of each setting',
    kind: kindsOf(runs),
    caption:
      'Each dot is a run, set against the fastest run that differs from it in this setting alone. ' +
      'A value whose dots all sit at 1× costs nothing.',
    draw: (width) => drawPlot(drawing(width), keys),
    wide: true,
  };
}
