// Figures of one quantity against the number of nodes.
import { alikeBut, nodeCounts, variedIn } from '../analysis/table.js';
import { groupBy, maxBy, minBy, spreadOf } from '../collections.js';
import { counted, formatRatio, formatShare, formatSize, formatTime } from '../format.js';
import { type Completed, computingPowerOf, isCompleted, kindsOf, type Result, secondsPerFrame } from '../results.js';
import { describeSettings, flagOf, formatValue, type SettingName } from '../settings.js';
import { lineChart, type Point } from './line-chart.js';
import type { Figure } from './page.js';
import type { Axis } from './plot.js';

const NODES: Axis = { label: 'nodes', log: 'always' };

type Quantity = (run: Completed) => number;

interface AgainstNodes {
  readonly title: string;
  readonly caption: string;
  readonly y: Axis;
  readonly value: Quantity;
  /** Decides the setting that gives the colours, and which run of each colour is on its line. Default: frame time. */
  readonly rank?: Quantity;
  readonly reference?: Point[];
}

/** The varied setting that changes a quantity most, if any changes it. Simulated and measured runs never share a line. */
function strongestSetting(runs: readonly Completed[], quantity: Quantity): SettingName | undefined {
  const names = variedIn(runs).filter((name) => name !== 'nodes');
  if (names.length === 0 || names.includes('transport')) return names.find((name) => name === 'transport');
  const strength = (name: SettingName): number =>
    Math.max(...alikeBut(name, runs).map((group) => spreadOf(group.map(quantity))));
  return maxBy(names, strength);
}

/** One line for each value of the setting that matters most, through the best of the other settings. */
function againstNodes(results: readonly Result[], figure: AgainstNodes): Figure {
  const { title, caption, y, value, rank = secondsPerFrame, reference } = figure;
  const runs = results.filter(isCompleted);
  const varied = variedIn(results);
  const strongest = strongestSetting(runs, rank);
  const failures = results
    .filter((result) => !isCompleted(result))
    .map(({ settings }) => ({ x: settings.nodes, series: '', hint: `${describeSettings(settings, varied)}: failed` }));
  const seriesOf = ({ settings }: Completed): string =>
    strongest ? `${flagOf(strongest).slice(2)} ${formatValue(strongest, settings[strongest])}` : '';
  const pointOf = (run: Completed): Point => ({
    x: run.settings.nodes,
    y: value(run),
    series: seriesOf(run),
    hint: describeSettings(run.settings, varied),
  });
  const onLines = groupBy(runs, (run) => [run.settings.nodes, seriesOf(run)]).map((group) => minBy(group, rank));
  const others = runs.filter((run) => !onLines.includes(run));
  return {
    title,
    kind: kindsOf(runs),
    caption,
    draw: (width) =>
      lineChart({ x: NODES, y, points: onLines.map(pointOf), others: others.map(pointOf), reference, failures }, width),
  };
}

/** How many times the computing power of the fewest nodes each number of nodes has. None if that depends on other settings. */
function idealSpeedups(runs: readonly Completed[]): Point[] {
  const powers = nodeCounts(runs).map((x) => ({
    x,
    all: new Set(runs.filter(({ settings }) => settings.nodes === x).map(computingPowerOf)),
  }));
  if (powers.length < 2 || powers.some(({ all }) => all.size > 1)) return [];
  return powers.map(({ x, all: [power] }) => ({ x, y: power / [...powers[0].all][0], series: 'ideal' }));
}

const targetLine = (results: readonly Result[], y?: number): Point[] =>
  y ? nodeCounts(results).map((x) => ({ x, y, series: 'target' })) : [];

export function frameTimeFigure(results: readonly Result[], targetFps?: number): Figure {
  const runs = results.filter(isCompleted);
  const [fewest] = nodeCounts(runs);
  const base = Math.min(...runs.filter(({ settings }) => settings.nodes === fewest).map(secondsPerFrame));
  const ideal = idealSpeedups(runs).map((point) => ({ ...point, y: base / point.y }));
  const name = runs.some(({ pace }) => pace) ? 'Time between frames' : 'Frame time';
  return againstNodes(results, {
    title: name,
    caption: 'Lower is better.',
    y: { label: name.toLowerCase(), log: true, format: formatTime },
    value: secondsPerFrame,
    reference: [...ideal, ...targetLine(results, targetFps && 1 / targetFps)],
  });
}

export function efficiencyFigure(runs: readonly Completed[]): Figure | undefined {
  if (nodeCounts(runs).length < 2) return undefined;
  return againstNodes(runs, {
    title: 'Efficiency',
    caption: "The share of the nodes' time that went on rendering samples that were used.",
    y: { label: 'efficiency', format: formatShare },
    value: (run) => run.efficiency,
  });
}

export function speedupFigure(runs: readonly Completed[]): Figure | undefined {
  const counts = nodeCounts(runs);
  const compared = runs.filter((run) => run.speedup);
  if (nodeCounts(compared).length < 2) return undefined;
  return againstNodes(compared, {
    title: 'Speed-up',
    caption: `Against the same settings on ${counted(counts[0], 'node')}.`,
    y: { label: 'speed-up', log: true, format: formatRatio },
    value: (run) => run.speedup as number,
    reference: idealSpeedups(compared),
  });
}

export function paceFigures(results: readonly Result[], targetFps?: number): Figure[] {
  const paced = results.filter(isCompleted).filter((run) => run.pace);
  if (paced.length === 0) return [];
  const rate = againstNodes([...paced, ...results.filter((result) => !isCompleted(result))], {
    title: 'Frame rate',
    caption: 'In the steady state.',
    y: { label: 'frames a second', log: true },
    value: ({ pace }) => pace?.framesPerSecond as number,
    reference: targetLine(results, targetFps),
  });
  const first = againstNodes(paced, {
    title: 'First frame',
    caption: 'With the delivery of the scene.',
    y: { label: 'time', log: true, format: formatTime },
    value: ({ pace }) => pace?.firstFrameSeconds as number,
  });
  const latency = againstNodes(paced, {
    title: 'Latency',
    caption: "The median time from a frame's start to its end.",
    y: { label: 'latency', log: true, format: formatTime },
    value: (run) => run.frameSeconds,
  });
  return [rate, latency, first];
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

export function retryFigures(results: readonly Result[]): Figure[] {
  const runs = results.filter(isCompleted);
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
      y: { label: 'bytes', base: 2, format: formatSize },
      value: (run) => run.retransmittedBytes,
    },
  ];
  if (!counters.some(({ value }) => runs.some(value))) {
    const caption =
      runs.length === results.length
        ? 'Every send found a receive posted, and nothing was sent twice.'
        : 'The runs that finished had none. Those that failed have no counts, and the table gives their causes.';
    return [{ title: 'RNR NAKs and resent bytes', kind: kindsOf(runs), caption }];
  }
  return counters.map((counter) => againstNodes(results, { ...counter, rank: (run) => 1 + counter.value(run) }));
}
