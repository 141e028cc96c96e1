// The tcp transport's messaging layer beside UCX over TCP and plain node:net, between two processes on loopback.
// Needs ucx_perftest (Debian: ucx-utils) and two idle cores.
//
//   node test/bench/versus-ucx.js [REPEATS]
import { cpus } from 'node:os';
import { openBench } from '@rayfabric/transport/bench';
import { netLatency } from './versus-ucx/net.js';
import { ucx } from './versus-ucx/ucx.js';

const repeats = Number(process.argv[2] ?? 5);
const MiB = 2 ** 20;

const bench = await openBench({ transport: { transport: 'tcp' } });
/** @type {(test: 'latency' | 'bandwidth', bytes: number) => Promise<import('@rayfabric/transport/bench').Measurement>} */
const ours = (test, bytes) => bench.measure({ test, bytes, op: 'send', layer: 'messaging' }, { seconds: 1 });

const COMPARISONS = [
  {
    what: 'messages a second at 64 B, against UCX tag_bw',
    ours: async () => (await ours('bandwidth', 64)).messagesPerSecond,
    theirs: async () => (await ucx('tag_bw', 64, 150_000)).messagesPerSecond,
    atLeast: 4,
  },
  {
    what: 'MiB a second at 1 MiB, against UCX tag_bw',
    ours: async () => (await ours('bandwidth', MiB)).messagesPerSecond,
    theirs: async () => (await ucx('tag_bw', MiB, 2500)).messagesPerSecond,
    atLeast: 0.75,
  },
  {
    what: 'median µs one way at 64 B, against node:net',
    ours: async () => (await ours('latency', 64)).microseconds,
    theirs: () => netLatency(64, 25_000),
    atMost: 1.3,
  },
  {
    what: 'median µs one way at 64 B, against UCX tag_lat (which spins)',
    ours: async () => (await ours('latency', 64)).microseconds,
    theirs: async () => (await ucx('tag_lat', 64, 30_000)).microseconds,
  },
];

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
/** @param {number} value */
const show = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}; medians of ${repeats} alternating runs`);
try {
  for (const { what, atLeast = 0, atMost = Infinity, ...sides } of COMPARISONS) {
    const pairs = [];
    while (pairs.length < repeats) pairs.push({ ours: await sides.ours(), theirs: await sides.theirs() });
    const ratios = pairs.map((pair) => pair.ours / pair.theirs);
    const ratio = median(ratios);
    const met = ratio >= atLeast && ratio <= atMost;
    const target = atLeast > 0 ? `at least ${atLeast}` : atMost < Infinity && `at most ${atMost}`;
    const figures = ['ours', 'theirs'].map((side) => show(median(pairs.map((pair) => pair[side]))));
    const spread = `${show(Math.min(...ratios))} to ${show(Math.max(...ratios))}`;
    const verdict = target ? `; target ${target}: ${met ? 'met' : 'MISSED'}` : '';
    console.log(`${what}: ${figures.join(' / ')} = ${show(ratio)}x (${spread})${verdict}`);
    if (!met) process.exitCode = 1;
  }
} finally {
  await bench.close();
}
