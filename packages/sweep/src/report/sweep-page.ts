import { variedIn } from '../analysis/table.js';
import { maxBy } from '../collections.js';
import { counted } from '../format.js';
import { type Completed, isCompleted, kindsOf, type Result } from '../results.js';
import { asFlags, describeSettings, type SettingName } from '../settings.js';
import { effectFigure } from './effect-figure.js';
import type { Markup } from './html.js';
import { type Figure, figureSection, methodSection, page, summary, tableSection } from './page.js';
import { resultsTable } from './rows.js';
import {
  bufferFigure,
  coordinatorFigure,
  efficiencyFigure,
  frameTimeFigure,
  paceFigures,
  retryFigures,
  speedupFigure,
} from './scaling-figures.js';
import { cheapestIn, type Sweep } from './sweep.js';
import { breakdownFigure, extremesOf, linksFigure, timelineFigure } from './time-figures.js';

export function sweepPage({ results, findings, method }: Sweep): string {
  const runs = results.filter(isCompleted);
  const cheapest = cheapestIn(findings);
  const marked = cheapest ?? (runs.length > 1 ? findings[0].runs[0] : undefined);
  const meaning = cheapest ? 'the cheapest that reaches the target' : 'the one in the headline';
  const [headline, ...details] = findings.map(({ text }) => text);
  return page(
    `Frame time of ${method.scene}`,
    `${method.frame}. ${counted(results.length, 'run')}, ${kindsOf(results)}.${describeFixed(results)}`,
    [
      summary(headline, details, method.caveats),
      ...(runs.length > 0 ? plots(results, method.targetFps) : []),
      tableSection('Every run', resultsTable(results), marked && { row: results.indexOf(marked), meaning }),
      methodSection(method.paragraphs, method.command),
    ],
  );
}

/** The settings that all runs share, which the table leaves out. */
function describeFixed(results: readonly Result[]): string {
  const varied = variedIn(results);
  const { settings } = maxBy(results, (result) => Object.keys(result.settings).length);
  const fixed = (Object.keys(settings) as SettingName[]).filter(
    (name) => !varied.includes(name) && results.every((result) => name in result.settings),
  );
  const flags = asFlags(settings, fixed);
  return flags && ` Throughout: ${flags}.`;
}

function plots(results: readonly Result[], targetFps?: number): (Markup | false)[] {
  const runs = results.filter(isCompleted);
  const hasOthers = variedIn(runs).filter((name) => name !== 'nodes').length > 1;
  const note = hasOthers
    ? 'Lines take the best of the settings that they do not name; faint dots are the other runs.'
    : '';
  return [
    figureSection(
      'Scaling',
      [
        frameTimeFigure(results, targetFps),
        speedupFigure(runs),
        ...paceFigures(results, targetFps),
        efficiencyFigure(runs),
        coordinatorFigure(runs),
      ],
      note,
    ),
    figureSection('Settings', [effectFigure(runs)]),
    figureSection('Bottlenecks', bottleneckFigures(runs.filter(({ simulated }) => simulated))),
    figureSection('Memory and retries', [bufferFigure(runs), ...retryFigures(results)], note),
  ];
}

/** Looks closely at the most nodes, where the transport has most to do. */
function bottleneckFigures(runs: readonly Completed[]): (Figure | undefined)[] {
  if (runs.length === 0) return [];
  const varied = variedIn(runs);
  const most = Math.max(...runs.map(({ settings }) => settings.nodes));
  const examined = extremesOf(runs.filter(({ settings }) => settings.nodes === most));
  return [
    breakdownFigure(runs, varied),
    ...examined.flatMap((run, rank) => {
      const which = examined.length > 1 ? `${rank === 0 ? 'Fastest' : 'Slowest'}: ` : '';
      const about = `${which}${describeSettings(run.settings, varied)}.`;
      return [timelineFigure(run, about), linksFigure(run, about)];
    }),
  ];
}
