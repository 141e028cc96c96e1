// The tcp transport's messaging layer beside UCX over TCP and plain node:net, between two processes on loopback.
// Ours is measured by a new `rayfabric bench` each time, and again for longer, when the compiler has finished.
// Needs ucx_perftest (Debian: ucx-utils) and two idle cores.
//
//   node test/bench/versus-ucx.js [ROUNDS]
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { netLatency } from './versus-ucx/net.js';
import { ucx } from './versus-ucx/ucx.js';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const roundCount = Number(process.argv[2] ?? 7);
const MiB = 2 ** 20;

/** @param {string[]} flags @param {'latency' | 'bandwidth'} test @param {number} bytes */
function send(flags, test, bytes) {
  const args = [RAYFABRIC, 'bench', test, '--transport', 'tcp', '--bytes', String(bytes), '--json', ...flags];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8', stdio: 'pipe' }));
}

/** The target is for our default mode, against the first rival. */
const TESTS = [
  {
    what: 'µs one way at 64 B',
    ours: (flags) => send(flags, 'latency', 64).microseconds,
    rivals: {
      'node:net': () => netLatency(64, 8000),
      UCX: async () => (await ucx('tag_lat', 64, 20_000)).microseconds,
    },
    atMost: 1.3,
  },
  {
    what: 'Messages a second at 64 B',
    ours: (flags) => send(flags, 'bandwidth', 64).messagesPerSecond,
    rivals: { UCX: async () => (await ucx('tag_bw', 64, 80_000)).messagesPerSecond },
    atLeast: 4,
  },
  {
    what: 'MiB a second at 1 MiB',
    ours: (flags) => send(flags, 'bandwidth', MiB).messagesPerSecond,
    rivals: { UCX: async () => (await ucx('tag_bw', MiB, 1500)).messagesPerSecond },
    atLeast: 0.75,
  },
];

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
/** @param {number} value */
const show = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
/** @param {number[]} values */
const summary = (values) => `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}; medians and ranges of ${roundCount} rounds`,
);
for (const { what, ours, rivals, atLeast = 0, atMost = Infinity } of TESTS) {
  /** @type {Record<string, number[]>} */
  const figures = {};
  const sides = { default: () => ours([]), ...rivals, '2 s': () => ours(['--seconds', '2']) };
  for (let round = 0; round < roundCount; round++) {
    for (const [name, measure] of Object.entries(sides)) figures[name] = [...(figures[name] ?? []), await measure()];
  }
  const [rival] = Object.keys(rivals);
  const ratios = (name) => figures[name].map((figure, round) => figure / figures[rival][round]);
  const ratio = median(ratios('default'));
  const met = ratio >= atLeast && ratio <= atMost;
  console.log(`\n${what}`);
  for (const name of Object.keys(figures)) console.log(`  ${name}: ${summary(figures[name])}`);
  for (const name of ['default', '2 s']) console.log(`  ${name} / ${rival}: ${summary(ratios(name))}`);
  console.log(`  target ${atLeast > 0 ? `at least ${atLeast}` : `at most ${atMost}`}: ${met ? 'met' : 'MISSED'}`);
  if (!met) process.exitCode = 1;
}
