#!/usr/bin/env node
// How the farm scales in simulation, and what a sweep costs: node test/bench/sweep-scale.js [SCENE]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { replayFarm } from '@rayfabric/farm';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const SCENE = process.argv[2] ?? fileURLToPath(new URL('../../scenes/cornell.js', import.meta.url));
/** Has the command itself say how much memory it took, on its last line. */
const REPORT_PEAK = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.log('\\n' + process.resourceUsage().maxRSS));`;

const folder = mkdtempSync(join(tmpdir(), 'sweep-scale-'));

/** @param {string[]} subject A scene, or a saved profile. @param {string} flags @param {string} name Of its folder. */
function sweep(subject, flags, name = 'replay') {
  const args = [
    '--import',
    REPORT_PEAK,
    RAYFABRIC,
    'sweep',
    ...subject,
    ...flags.split(' '),
    '-o',
    join(folder, name),
    '--json',
  ];
  const start = performance.now();
  const lines = execFileSync(process.execPath, args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 26 })
    .trim()
    .split('\n');
  const seconds = (performance.now() - start) / 1000;
  const peakMiB = Number(lines.pop()) / 1024;
  const { results } = JSON.parse(lines.join('\n'));
  const failed = results.find(({ error }) => error);
  if (failed) throw new Error(failed.error);
  return { results, cost: `${seconds.toFixed(1)} s and ${peakMiB.toFixed(0)} MiB` };
}

/** Until the last of the nodes has an 8 MiB scene. @param {number} count */
async function deliverySeconds(count) {
  const workload = { width: 64, height: 64, spp: 2048, blobBytes: [8 * 2 ** 20], seconds: () => 1 };
  const { timelines } = await replayFarm({ workload, nodes: Array(count).fill({}) });
  return Math.max(...timelines.map(({ seconds }) => seconds.scene));
}

try {
  const ratio = (await deliverySeconds(256)) / (await deliverySeconds(1));
  console.log(`An 8 MiB scene reaches 256 nodes in ${ratio.toFixed(1)}x the time for one (simulated)`);

  const small = sweep([SCENE], '--size 640x480 --spp 64 --tile 16 --nodes 1,32');
  console.log(
    `640x480, 64 samples, 16-pixel tiles, 32 nodes: ${small.results[1].speedup.toFixed(1)}x one node (simulated)`,
  );

  const large = sweep([SCENE], '--size 4k --spp 1024 --nodes 1024', 'wide');
  console.log(
    `4K, 1,024 samples, 1,024 nodes: ${(100 * large.results[0].efficiency).toFixed(1)}% efficiency (simulated)`,
  );

  const profile = ['--profile', join(folder, 'wide/profile.json')];
  console.log(`One replay of 1920x1080 on 1,024 nodes: ${sweep(profile, '--size 1080p --spp 64 --nodes 1024').cost}`);

  const [mixed] = sweep(profile, '--size 720p --spp 64 --nodes 16 --node-speed 1:8').results;
  console.log(
    `720p, 64 samples, 16 nodes of speeds 1 and 8: ${(100 * mixed.efficiency).toFixed(1)}% efficiency (simulated)`,
  );

  const grid = '--nodes 1,4,16,32,64 --link QDR,EDR,HDR,25GbE,100GbE --queues 1,2 --buffers shared,per-peer';
  const many = sweep(profile, `--size 1080p --spp 64 ${grid}`);
  console.log(`${many.results.length} replays of 1920x1080 on up to 64 nodes: ${many.cost}`);
} finally {
  rmSync(folder, { recursive: true });
}
