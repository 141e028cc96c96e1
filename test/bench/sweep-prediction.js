#!/usr/bin/env node
// Holds a sweep's predictions to measurements: test/rigs/island-run node test/bench/sweep-prediction.js [SCENE]
//
// The coordinator, the messaging and TCP are real, on shaped links. The workers' engines sleep for each order's counted
// work, so this checks everything but the kernel's speed. At each rate, `bench` calibrates the link, `sweep` predicts from
// that, and `sweep --listen` then measures. Needs root, iproute2 and two quiet cores. Exits with 1 if the median error is
// above 5% or the worst above 15%. ONLY='100mbit 16' picks out settings.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { ShapedNetwork } from './sweep-prediction/network.js';

const near = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const [RAYFABRIC, SLEEPER] = [near('../../apps/cli/bin/rayfabric.js'), near('sweep-prediction/sleeping-worker.js')];
const FRAME = [process.argv[2] ?? near('../../scenes/cornell.js'), '--size', '640x360', '--spp', '4'];
const ADDRESS = '10.77.0.1:7000';
const TOLERANCE = { median: 0.05, worst: 0.15 };

/**
 * `computeMs` is what the frame would take if the threads never waited, and `mix` holds the nodes' relative speeds.
 * @typedef {{ rate: string, workers: number, threads: number, computeMs: number, flags: string, mix?: number[] }} Setting
 * @type {Setting[]}
 */
const ALL_SETTINGS = [
  ...[1, 2, 4, 8, 16, 32].flatMap((workers) => [
    { rate: '1gbit', workers, threads: 2, computeMs: 600, flags: '--tile-format f32' },
    { rate: '1gbit', workers, threads: 8, computeMs: 45, flags: '--tile-format display' },
    { rate: '100mbit', workers, threads: 4, computeMs: 200, flags: '--tile-format f32' },
    { rate: '100mbit', workers, threads: 8, computeMs: 100, flags: '--tile-format display' },
  ]),
  { rate: '1gbit', workers: 8, threads: 1, computeMs: 400, flags: '--tile-format f16 --tile 32', mix: [1, 3] },
  { rate: '1gbit', workers: 8, threads: 8, computeMs: 80, flags: '--tile-format display', mix: [1, 3] },
  { rate: '100mbit', workers: 16, threads: 4, computeMs: 60, flags: '--tile-format rgba8 --tile 64' },
  { rate: '100mbit', workers: 4, threads: 8, computeMs: 100, flags: '--tile-format display --frames-in-flight 2' },
];

const isWanted = (/** @type {Setting} */ each) =>
  new RegExp(process.env.ONLY ?? '').test(Object.values(each).join(' '));
const SETTINGS = ALL_SETTINGS.filter(isWanted);

const folder = mkdtempSync(join(tmpdir(), 'sweep-prediction-'));
const profilePath = join(folder, 'profile.json');
const network = new ShapedNetwork(1 + Math.max(...SETTINGS.map(({ workers }) => workers)));

/** @param {number} host @param {unknown[]} args */
function start(host, args) {
  const env = { ...process.env, RAYFABRIC_TOKEN: 'prediction' };
  const child = spawn('ip', network.on(host, [process.execPath, ...args.map(String)]), { env });
  const output = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([out, errors, [status]]) => {
      if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${errors}`);
      return out;
    },
  );
  return { child, output };
}

async function calibrate() {
  const path = join(folder, 'link.json');
  const peer = start(0, [RAYFABRIC, 'bench', '--listen', ADDRESS]);
  await once(peer.child.stderr, 'readable');
  await Promise.all([start(1, [RAYFABRIC, 'bench', 'calibrate', '--join', ADDRESS, '-o', path]).output, peer.output]);
  return path;
}

/** The time between frames, in milliseconds. @param {unknown[]} args */
async function sweep(...args) {
  const output = await start(0, [RAYFABRIC, 'sweep', ...args, '--resident', '-o', folder, '--json']).output;
  return 1000 / JSON.parse(output).results[0].pace.framesPerSecond;
}

/** Records the profile, and gives the time that one of its threads takes for the frame. */
async function recordProfile() {
  await sweep(...FRAME, '--frames', 2);
  const { work, frame, rendered, costs } = JSON.parse(readFileSync(profilePath, 'utf8'));
  const samplesOf = (/** @type {typeof frame} */ { width, height, spp }) => width * height * spp;
  const total = work.reduce((/** @type {number} */ sum, /** @type {number} */ each) => sum + each);
  return (1000 * total * samplesOf(frame)) / samplesOf(rendered) / costs.workPerSecond;
}

/** @param {Setting} setting @param {string} link @param {number} threadMs */
async function compare({ workers, threads, computeMs, flags, mix = [1] }, link, threadMs) {
  const meanSpeed = threadMs / computeMs / workers / threads;
  const speeds = mix.map((each) => ((meanSpeed * each * mix.length) / mix.reduce((a, b) => a + b)).toFixed(5));
  const shared = [...flags.split(' '), '--frames', computeMs > 100 ? 4 : 25];
  const nodes = ['--nodes', workers, '--node-threads', threads, '--node-speed', speeds.join(':')];
  const predicted = await sweep('--profile', profilePath, '--link', link, ...nodes, ...shared);
  const sleepers = Array.from(
    { length: workers },
    (_, index) => start(1 + index, [SLEEPER, ADDRESS, profilePath, threads, speeds[index % speeds.length]]).output,
  );
  const measuring = sweep(...FRAME, '--listen', ADDRESS, '--workers', workers, '--repeats', 5, ...shared);
  const [measured] = await Promise.all([measuring, ...sleepers]);
  return { predicted, measured };
}

const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(1)}%`;

try {
  const threadMs = await recordProfile();
  const errors = [];
  console.log('| Link | Workers × threads | Flags | Measured, sleeping engines | Simulated | Error |');
  console.log('| --- | --: | --- | --: | --: | --: |');
  for (const rate of new Set(SETTINGS.map((setting) => setting.rate))) {
    network.shape(rate);
    const link = await calibrate();
    for (const setting of SETTINGS.filter((each) => each.rate === rate)) {
      const { predicted, measured } = await compare(setting, link, threadMs);
      const error = predicted / measured - 1;
      errors.push(Math.abs(error));
      const nodes = `${setting.workers} × ${setting.threads}${setting.mix ? `, speeds ${setting.mix.join(':')}` : ''}`;
      const times = [measured, predicted].map((ms) => `${ms.toFixed(1)} ms`);
      console.log(`| ${[rate, nodes, `\`${setting.flags}\``, ...times, percent(error)].join(' | ')} |`);
    }
  }
  errors.sort((a, b) => a - b);
  const [median, worst] = [errors[errors.length >> 1], errors[errors.length - 1]];
  console.log(
    `\nOver ${errors.length} settings, the median error is ${percent(median)} and the worst ${percent(worst)}.`,
  );
  if (median > TOLERANCE.median || worst > TOLERANCE.worst) process.exitCode = 1;
} finally {
  network.remove();
  rmSync(folder, { recursive: true });
}
