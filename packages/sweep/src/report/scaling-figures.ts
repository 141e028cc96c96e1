// Figures of one quantity against the number of nodes.
import {
  effectsOn,
  groupBy,
  least,
  nodeCounts,
  type Quantity,
  secondsPerFrame,
  variedIn,
} from '../analysis/effects.js';
import { kindsOf } from '../analysis/findings.js';
import { counted, formatRatio, formatShare, formatSize, formatTime } from '../format.js';
import type { Completed } from '../results.js';
import { describeSettings, flagOf, formatValue } from '../settings.js';
import { lineChart, type Point } from './line-chart.js';
import type { Figure } from './page.js';
import type { Axis } from './plot.js';

const NODES: Axis = { label: 'nodes', log: 'always' };

interface AgainstNodes {
  readonly title: string;
  readonly caption: string;
  readonly y: Axis;
  readonly value: Quantity;
  /** Decides the setting that gives the colours, and which run of each colour is on its line. Default: frame time. */
  readonly rank?: Quantity;
  readonly reference?: Point[];
}

/** One line for each value of the setting that matters most, through the best of the other settings. */
function againstNodes(runs: readonly Completed[], figure: AgainstNodes): Figure {
  const { title, caption, y, value, rank = secondsPerFrame, reference } = figure;
  const varied = variedIn(runs);
  const strongest = varied.includes('transport')
    ? 'transport'
    : effectsOn(runs, rank).find(({ matters }) => matters)?.name;
  const seriesOf = ({ settings }: Completed): string =>
    strongest ? `${flagOf(strongest).slice(2)} ${formatValue(strongest, settings[strongest])}` : '';
  const pointOf = (run: Completed): Point => ({
    x: run.settings.nodes,
    y: value(run),
    series: seriesOf(run),
    hint: describeSettings(run.settings, varied),
  });
  const onLines = groupBy(runs, (run) => [run.settings.nodes, seriesOf(run)]).map((group) => least(group, rank));
  const others = runs.filter((run) => !onLines.includes(run));
  return {
    title,
    kind: kindsOf(runs),
    caption,
    svg: lineChart({ x: NODES, y, points: onLines.map(pointOf), others: others.map(pointOf), reference }),
  };
}

export function frameTimeFigure(runs: readonly Completed[]): Figure {
  const counts = nodeCounts(runs);
  const base = least(
    runs.filter(({ settings }) => settings.nodes === counts[0]),
    (run) => run.frameSeconds,
  );
  const ideal = counts.map((x) => ({ x, y: (base.frameSeconds * counts[0]) / x, series: 'ideal' }));
  return againstNodes(runs, {
    title: 'Frame time',
    caption: 'Lower is better.',
    y: { label: 'frame time', log: true, format: formatTime },
    value: (run) => run.frameSeconds,
    reference: counts.length > 1 ? ideal : [],
  });
}

export function efficiencyFigure(runs: readonly Completed[]): Figure | undefined {
  if (nodeCounts(runs).length < 2) return undefined;
  return againstNodes(runs, {
    title: 'Efficiency',
    caption: "The share of the nodes' time that went on tiles that were used.",
    y: { label: 'efficiency', format: formatShare },
    value: (run) => run.efficiency,
  });
}

export function speedupFigure(runs: readonly Completed[]): Figure | undefined {
  const counts = nodeCounts(runs);
  if (counts.length < 2) return undefined;
  const compared = runs.filter((run) => run.speedup);
  return againstNodes(compared, {
    title: 'Speed-up',
    caption: `Against the same settings on ${counted(counts[0], 'node')}.`,
    y: { label: 'speed-up', log: true, format: formatRatio },
    value: (run) => run.speedup as number,
    reference: counts.map((x) => ({ x, y: x / counts[0], series: 'ideal' })),
  });
}

export function paceFigures(runs: readonly Completed[], targetFps?: number): Figure[] {
  const paced = runs.filter((run) => run.pace);
  if (paced.length === 0) return [];
  const rate = againstNodes(paced, {
    title: 'Frame rate',
    caption: 'After the first frame.',
    y: { label: 'frames a second', log: true },
    value: ({ pace }) => pace?.framesPerSecond as number,
    reference: targetFps ? nodeCounts(paced).map((x) => ({ x, y: targetFps, series: 'target' })) : [],
  });
  const first = againstNodes(paced, {
    title: 'First frame',
    caption: 'With the delivery of the scene.',
    y: { label: 'time', log: true, format: formatTime },
    value: ({ pace }) => pace?.firstFrameSeconds as number,
  });
  return [rate, first];
}

export function coordinatorFigure(runs: readonly Completed[]): Figure | undefined {
  const simulated = runs.filter((run) => run.simulated);
  if (nodeCounts(simulated).length < 2) return undefined;
  return againstNodes(simulated, {
    title: "The coordinator's load",
    caption: 'The share of the time that its one thread was busy. Near 100%, more nodes cannot help.',
    y: { label: 'busy', format: formatShare, most: 1 },
    value: (run) => run.coordinatorBusy as number,
  });
}

export function bufferFigure(runs: readonly Completed[]): Figure {
  const value: Quantity = (run) => run.bufferBytes;
  const y = { label: 'memory', log: true, base: 2, format: formatSize };
  return againstNodes(runs, {
    title: 'Buffer memory',
    caption: "The coordinator's receive buffers.",
    y,
    value,
    rank: value,
  });
}

export function retryFigures(runs: readonly Completed[]): Figure[] {
  const counters: AgainstNodes[] = [
    {
      title: 'RNR NAKs',
      caption: 'Sends that found no receive posted, over all nodes.',
      y: { label: 'NAKs' },
      value: (run) => run.rnrNaks,
    },
    {
      title: 'Resent bytes',
      caption: 'After a loss or a NAK, over all nodes.',
      y: { label: 'bytes', format: formatSize },
      value: (run) => run.retransmittedBytes,
    },
  ];
  if (!counters.some(({ value }) => runs.some(value))) {
    const caption = 'In no run did a send find no receive posted, and nothing was sent twice.';
    return [{ title: 'RNR NAKs and resent bytes: none', kind: kindsOf(runs), caption }];
  }
  return counters.map((counter) => againstNodes(runs, { ...counter, rank: (run) => 1 + counter.value(run) }));
}
