// Figures of where a simulated run's time went.

import * as Plot from '@observablehq/plot';
import { ACTIVITIES, type Activity } from '@rayfabric/farm';
import { MIN_DIFFERENCE } from '../analysis/compare.js';
import { groupBy, maxBy, minBy } from '../collections.js';
import { formatShare, formatSize, formatTime } from '../format.js';
import { type Completed, secondsPerFrame } from '../results.js';
import { describeSettings, type SettingName } from '../settings.js';
import type { Figure } from './page.js';
import { type Drawing, drawPlot, type Key, PALETTE, rowLabels, shorten } from './plot.js';

const ROW_HEIGHT = 24;

const LOOKS: Record<Activity, Key> = {
  compute: { label: 'compute', colour: '#7fc4a9' },
  scene: { label: 'scene delivery', colour: '#0072b2' },
  transfer: { label: 'transfer', colour: '#e69f00' },
  coordinator: { label: 'coordinator', colour: '#b5367a' },
  waiting: { label: 'waiting', colour: '#c9ced6' },
};

/** The fastest of the runs, and the slowest if it is noticeably slower. */
export function extremesOf(runs: readonly Completed[]): Completed[] {
  const [fastest, slowest] = [minBy(runs, secondsPerFrame), maxBy(runs, secondsPerFrame)];
  return secondsPerFrame(slowest) >= MIN_DIFFERENCE * secondsPerFrame(fastest) ? [fastest, slowest] : [fastest];
}

export function breakdownFigure(runs: readonly Completed[], names: readonly SettingName[]): Figure {
  const shown = groupBy(runs, ({ settings }) => settings.nodes).flatMap(extremesOf);
  const labels = shown.map(({ settings }) => describeSettings(settings, names));
  const parts = shown.flatMap(({ timeShares }, row) =>
    ACTIVITIES.map((activity) => ({ row, share: timeShares?.[activity] ?? 0, ...LOOKS[activity] })),
  );
  const drawing = (width: number, { marginLeft, rowHeight, lineWidth } = rowLabels(labels, width)): Drawing => ({
    width,
    height: 56 + rowHeight * shown.length,
    marginTop: 10,
    marginLeft,
    marginRight: 62,
    x: { domain: [0, 1], label: "share of the nodes' time", tickFormat: formatShare, ticks: Math.floor(width / 150) },
    y: { type: 'band', label: null },
    marks: [
      Plot.axisY({ tickSize: 0, text: (row: number) => shorten(labels[row]), lineWidth, label: null }),
      Plot.barX(parts, {
        x: 'share',
        y: 'row',
        fill: 'colour',
        title: ({ label, share }) => `${label}: ${formatShare(share)}`,
      }),
      Plot.text(shown, {
        x: 1,
        y: (_, row) => row,
        dx: 8,
        textAnchor: 'start',
        text: (run) => formatTime(secondsPerFrame(run)),
      }),
    ],
  });
  return {
    title: 'Where the time went',
    kind: 'simulated',
    caption:
      'The fastest and slowest run on each number of nodes, with its time for a frame. An idle thread counts as transfer while ' +
      'its work is on the way, as coordinator if that is busy meanwhile, and as waiting once no work is left.',
    draw: (width) => drawPlot(drawing(width), Object.values(LOOKS)),
    wide: true,
  };
}

export function timelineFigure({ settings, timeline }: Completed, about: string): Figure | undefined {
  if (!timeline) return undefined;
  const { seconds, nodes } = timeline;
  const spans = nodes.flatMap(({ id, steps }) =>
    [...steps.matchAll(/(.)\1*/g)].map(({ 0: same, 1: digit, index }) => ({
      id,
      start: (index * seconds) / steps.length,
      end: ((index + same.length) * seconds) / steps.length,
      colour: LOOKS[ACTIVITIES[Number(digit)]].colour,
    })),
  );
  const ticks = nodes.map(({ id }) => id).filter((_, row) => row % Math.ceil(nodes.length / 8) === 0);
  const drawing = (width: number): Drawing => ({
    width,
    height: 70 + Math.min(ROW_HEIGHT * nodes.length, 256),
    marginLeft: 56,
    x: { domain: [0, seconds], label: 'time', ticks: Math.floor(width / 110), tickFormat: formatTime, round: true },
    y: { type: 'band', label: 'node', ticks },
    marks: [Plot.barX(spans, { x1: 'start', x2: 'end', y: 'id', fill: 'colour' })],
  });
  const sampled = nodes.length < settings.nodes ? ` ${nodes.length} of the nodes are shown.` : '';
  return {
    title: 'Timeline of each node',
    kind: 'simulated',
    caption: `${about}${sampled}`,
    draw: (width) => drawPlot(drawing(width), Object.values(LOOKS)),
  };
}

export function linksFigure({ hottestLinks: links = [] }: Completed, about: string): Figure {
  const hottestLinks = links.map((link) => ({ ...link, name: link.ofCoordinator ? `* ${link.name}` : link.name }));
  const labels = hottestLinks.map(({ name }) => name);
  const keys = [
    { label: 'sending', colour: PALETTE[0] },
    { label: 'blocked for want of credit', colour: PALETTE[1] },
  ];
  const drawing = (width: number, { marginLeft, rowHeight, lineWidth } = rowLabels(labels, width)): Drawing => ({
    width,
    height: 70 + Math.max(32, rowHeight) * labels.length,
    marginLeft,
    marginRight: 104,
    x: { domain: [0, 1], label: 'share of the time', ticks: [0, 1], tickFormat: formatShare, grid: true },
    y: { domain: labels, label: null, padding: 0.3 },
    marks: [
      Plot.axisY({ tickSize: 0, text: shorten, lineWidth, label: null }),
      Plot.barX(hottestLinks, { x: 'busy', y: 'name', fill: keys[0].colour, title: ({ busy }) => formatShare(busy) }),
      Plot.barX(hottestLinks, {
        x1: 'busy',
        x2: ({ busy, blocked }) => busy + blocked,
        y: 'name',
        fill: keys[1].colour,
      }),
      Plot.text(hottestLinks, {
        x: 1,
        y: 'name',
        dx: 6,
        textAnchor: 'start',
        text: ({ busy, bytes }) => `${formatShare(busy)}, ${formatSize(bytes)}`,
      }),
    ],
  });
  return {
    title: 'The hottest links',
    kind: 'simulated',
    caption: `${about} * is the coordinator's cable.`,
    draw: (width) => drawPlot(drawing(width), keys),
  };
}
