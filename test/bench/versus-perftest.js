// RDMA Writes of 1 MiB through the verbs provider beside ib_write_bw, each between two processes on one device.
// Needs perftest (Debian: perftest). Leave out the rig on a machine that has an RDMA device.
//
//   test/rigs/softroce-run node test/bench/versus-perftest.js [REPEATS] [WRITES]
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { listDevices, openDevice } from '@rayfabric/transport';
import { openBench } from '@rayfabric/transport/bench';

const [repeats = 9, iterations = 200] = process.argv.slice(2).map(Number);
const MiB = 2 ** 20;
const TARGET = 0.9;
const PERFTEST_PORT = 18515;

/** The flags that put perftest on the device and GID that the provider chooses. */
async function deviceFlags() {
  const device = await openDevice({ transport: 'verbs' });
  const cq = device.createCompletionQueue({ depth: 1 });
  const { address } = device.allocateProtectionDomain().createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 1 });
  device.close();
  const { port, gids } = listDevices()
    .find(({ name }) => name === device.name)
    .ports.find(({ active }) => active);
  const gid = gids.findLast((entry) => entry.gid === address.gid);
  return ['-d', device.name, '-i', port, ...(gid ? ['-x', gid.index] : [])];
}

/** Connecting to find out would use up the server's one client. */
function isListening() {
  const hex = PERFTEST_PORT.toString(16).toUpperCase();
  return new RegExp(`:${hex} 0+:0000 0A`).test(readFileSync('/proc/net/tcp', 'utf8'));
}

/** @param {(string | number)[]} flags @returns {Promise<number>} The average MiB a second. */
async function perftest(flags) {
  const args = [...flags, '-p', PERFTEST_PORT, '-s', MiB, '-n', iterations, '-F'].map(String);
  // It spins on its queue, and Soft-RoCE moves the bytes on the same processor, so it is fastest when it gives way.
  const run = (...more) => promisify(execFile)('nice', ['-n', '19', 'ib_write_bw', ...args, ...more]);
  const server = run();
  while (!isListening()) await Promise.race([server, setTimeout(50)]);
  const [{ stdout }] = await Promise.all([run('127.0.0.1'), server]);
  const [, average] = new RegExp(`^\\s*${MiB}\\s+\\d+\\s+\\S+\\s+(\\S+)`, 'm').exec(stdout);
  return Number(average);
}

const flags = await deviceFlags();
const bench = await openBench({ transport: { transport: 'verbs' } });
const plan = { test: 'bandwidth', op: 'write', layer: 'verbs', bytes: MiB };
const runs = [];
console.log(`Node ${process.version}, ${flags[1]}: MiB a second over ${iterations} Writes of 1 MiB`);
try {
  while (runs.length < repeats) {
    const ours = (await bench.measure(plan, { iterations })).bytesPerSecond / MiB;
    const theirs = await perftest(flags);
    runs.push(ours / theirs);
    console.log(`ours ${ours.toFixed(1)}, ib_write_bw ${theirs.toFixed(1)}`);
  }
} finally {
  await bench.close();
}
const ratios = runs.toSorted((a, b) => a - b);
const median = ratios[repeats >> 1];
const spread = `${ratios[0].toFixed(2)} to ${ratios.at(-1).toFixed(2)}`;
console.log(`${median.toFixed(2)}x (${spread}); target at least ${TARGET}: ${median >= TARGET ? 'met' : 'MISSED'}`);
if (median < TARGET) process.exitCode = 1;
