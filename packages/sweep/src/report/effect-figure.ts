import * as Plot from '@observablehq/plot';
import { effectsOn, nodeCounts, secondsPerFrame, variedIn } from '../analysis/effects.js';
import { kindsOf } from '../analysis/findings.js';
import { counted, formatRatio } from '../format.js';
import type { Completed } from '../results.js';
import { describeSettings, flagOf, formatValue } from '../settings.js';
import type { Figure } from './page.js';
import { axisOf, type Drawing, drawPlot, FULL_WIDTH, MUTED, marginFor, shorten } from './plot.js';

const ROW_HEIGHT = 26;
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
  const dots = effectsOn(runs).flatMap(({ name, comparisons }) =>
    comparisons.flatMap(({ best, runs: compared }) =>
      compared.map((run) => ({
        row: `${flagOf(name)} ${formatValue(name, run.settings[name])}`,
        name,
        ratio: secondsPerFrame(run) / secondsPerFrame(best),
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
  const drawing: Drawing = {
    width: FULL_WIDTH,
    height: 56 + ROW_HEIGHT * rows.length,
    marginTop: 10,
    marginLeft: marginFor(rows),
    x: { ...x.scale, domain: [1, most], inset: 12 },
    y: { domain: rows, label: null, tickSize: 0, tickFormat: shorten },
    marks: [
      Plot.gridX(x.grid),
      Plot.axisX(x.axis),
      Plot.ruleY(firstRows, { y: 'row', dy: -ROW_HEIGHT / 2, stroke: MUTED, strokeOpacity: 0.5 }),
      Plot.ruleY(dots, Plot.groupY({ x2: 'max' }, { y: 'row', x1: 1, x2: 'ratio', stroke: '#dfe3ea', strokeWidth: 3 })),
      Plot.dot(dots, {
        x: 'ratio',
        y: 'row',
        fill: 'colour',
        r: 5,
        title: (dot) => `${dot.hint}: ${formatRatio(dot.ratio)}`,
      }),
    ],
  };
  const keys = counts.map((nodes, rank) => ({ label: counted(nodes, 'node'), colour: shadeOf(rank, counts.length) }));
  return {
    title: 'The effect of each setting',
    kind: kindsOf(runs),
    caption:
      'Each dot is a run, set against the fastest run that differs from it in this setting alone. ' +
      'A value whose dots all sit at 1× costs nothing.',
    svg: drawPlot(drawing, keys),
    wide: true,
  };
}
