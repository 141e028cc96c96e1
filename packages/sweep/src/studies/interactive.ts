import { SweepError } from '../errors.js';
import { counted, formatNumber, formatShare } from '../format.js';
import { planSweep } from '../plan.js';
import { isCompleted, type Result, secondsPerFrame } from '../results.js';
import { replayAll } from '../run/replay-pool.js';
import { asFlags, type SettingName, type Settings } from '../settings.js';
import { type Study, YE } from './study.js';

const NODES = [4, 16, 64, 128];
const BASE = { nodeThreads: 64, link: 'HDR', tileFormat: 'display' } as const;
const FRAMES = { frames: 4, resident: true };
/** A change in the rate of less than this is not said to matter. */
const MATTERS = 0.05;

const CHANGES: Partial<Settings>[] = [
  {},
  { link: 'QDR' },
  { link: '200GbE-RoCE' },
  { link: '200GbE' },
  { tileFormat: 'f32' },
  { queues: 4 },
  { buffers: 'per-peer' },
  { creditWindow: 1 },
];
const nameOf = (change: Partial<Settings>): string =>
  asFlags(change as Settings, Object.keys(change) as SettingName[]) || 'the base';

interface Row {
  change: string;
  nodes: number;
  framesPerSecond: number;
  relativeRate: number;
}

export const study: Study<Row> = {
  title: 'Interactive frames',
  claim:
    'Short frames on many nodes are where the link, queue cycling, shared buffers and credits could begin to matter.',
  method:
    'The real farm replays frames of a resident scene, one at a time. The base is display frames over HDR, on nodes of ' +
    '64 threads, with the default transport. Each other run changes one setting.',
  reference: YE,
  conclusion: 'A setting begins to matter at the number of nodes where its line leaves the base.',
  settings: { change: { label: 'change' }, nodes: { label: 'nodes', log: true } },
  figures: {
    framesPerSecond: { label: 'frames a second', log: true },
    relativeRate: { label: 'rate against the base', format: formatShare },
  },
  charts: [
    {
      title: 'Frame rate',
      caption: 'Lines that coincide are settings that make no difference.',
      x: 'nodes',
      y: 'framesPerSecond',
      series: 'change',
    },
    {
      title: 'Rate against the base',
      caption: 'On the same number of nodes.',
      x: 'nodes',
      y: 'relativeRate',
      series: 'change',
    },
  ],
  async run({ profile, nodes = NODES, threads, signal, onProgress }) {
    const cases = CHANGES.flatMap((change) =>
      nodes
        .toSorted((a, b) => a - b)
        .map((count) => {
          const grid = Object.entries({ ...BASE, ...change, nodes: count }).map(([name, value]) => [name, [value]]);
          return { change: nameOf(change), settings: planSweep(Object.fromEntries(grid), FRAMES).runs[0] };
        }),
    );
    const results = new Map<string, Result>();
    const onResult = (result: Result): void =>
      onProgress?.(results.set(JSON.stringify(result.settings), result).size, cases.length);
    await replayAll(
      await profile(),
      cases.map(({ settings }) => settings),
      { ...FRAMES, threads, signal, onResult },
    );
    const rates = cases.map(({ change, settings }) => {
      const result = results.get(JSON.stringify(settings)) as Result;
      if (!isCompleted(result)) throw new SweepError('run-failed', `the replay with ${change} failed: ${result.error}`);
      return { change, nodes: settings.nodes, framesPerSecond: 1 / secondsPerFrame(result) };
    });
    return rates.map((row, index) => ({
      ...row,
      relativeRate: row.framesPerSecond / rates[index % nodes.length].framesPerSecond,
    }));
  },
  findings: (_find, rows) =>
    CHANGES.map(nameOf).map((change, index) => {
      const own = rows.filter((row) => row.change === change);
      const last = own[own.length - 1];
      if (index === 0)
        return `The base gives ${formatNumber(last.framesPerSecond)} frames a second on ${counted(last.nodes, 'node')}.`;
      const first = own.find(({ relativeRate }) => Math.abs(relativeRate - 1) >= MATTERS);
      if (!first) return `${change} changes no rate by ${formatShare(MATTERS)}.`;
      return `${change} first matters on ${counted(first.nodes, 'node')}. On ${formatNumber(last.nodes)} it gives ${formatShare(last.relativeRate)} of the base's rate.`;
    }),
};
