#!/usr/bin/env node
// Holds a sweep's predictions to reality: test/rigs/island-run node test/bench/sweep-prediction.js [SCENE] [FLAG...]
//
// A coordinator and two workers each get a network namespace, cabled to one bridge by links that tc tbf shapes in both
// directions. At each rate, `bench` calibrates the link, `sweep` predicts from that, and `sweep` then really renders.
// Both are done several times in turn, and the quickest of each counts, since other load only ever slows the kernel.
// Needs root, iproute2 and two quiet cores. Exits with 1 if a frame time is off by more than 15%. The first frame
// is shown too, but not judged: the workers are still starting their threads then, which a replay leaves out.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const CORNELL = fileURLToPath(new URL('../../scenes/cornell.js', import.meta.url));
const FRAME = process.argv.length > 2 ? process.argv.slice(2) : [CORNELL, '--size', '640x360', '--spp', '20'];
const RATES = ['6mbit', '24mbit', '1gbit'];
const HOSTS = ['coordinator', 'worker1', 'worker2'];
const ADDRESS = '10.77.0.1:7000';
const ROUNDS = 3;
const TOLERANCE = 0.15;

const folder = mkdtempSync(join(tmpdir(), 'sweep-prediction-'));
const namespace = (/** @type {string} */ name) => `rayfabric-${process.pid}-${name}`;

/** Runs ip or tc in a namespace. @param {string} tool @param {string} name @param {string} words */
const configure = (tool, name, words) => execFileSync(tool, ['-n', namespace(name), ...words.split(' ')]);

function cable() {
  for (const name of ['switch', ...HOSTS]) execFileSync('ip', ['netns', 'add', namespace(name)]);
  configure('ip', 'switch', 'link add name hub up type bridge');
  for (const [index, host] of HOSTS.entries()) {
    configure('ip', 'switch', `link add name ${host} master hub up type veth peer name wire netns ${namespace(host)}`);
    configure('ip', host, `address add 10.77.0.${index + 1}/24 dev wire`);
    for (const device of ['wire', 'lo']) configure('ip', host, `link set ${device} up`);
  }
}

/** @param {string} rate */
function shape(rate) {
  const bucket = `root tbf rate ${rate} burst 32kb limit 1mb`;
  for (const host of HOSTS) {
    configure('tc', host, `qdisc replace dev wire ${bucket}`);
    configure('tc', 'switch', `qdisc replace dev ${host} ${bucket}`);
  }
}

/** @param {string} host @param {unknown[]} args */
function start(host, args) {
  const command = ['netns', 'exec', namespace(host), process.execPath, RAYFABRIC, ...args.map(String)];
  const env = { ...process.env, RAYFABRIC_TOKEN: 'prediction', RAYFABRIC_CACHE: mkdtempSync(join(folder, 'cache-')) };
  const child = spawn('ip', command, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([out, errors, [status]]) => {
      if (status !== 0) throw new Error(`rayfabric ${args.join(' ')} failed:\n${errors}`);
      return out;
    },
  );
  return { child, output };
}

async function calibrate() {
  const path = join(folder, 'link.json');
  const peer = start('coordinator', ['bench', '--listen', ADDRESS]);
  await once(peer.child.stderr, 'readable');
  await Promise.all([start('worker1', ['bench', 'calibrate', '--join', ADDRESS, '-o', path]).output, peer.output]);
  return path;
}

/** @param {unknown[]} args */
async function sweep(...args) {
  const output = mkdtempSync(join(folder, 'sweep-'));
  const [result] = JSON.parse(
    await start('coordinator', ['sweep', ...FRAME, ...args, '-o', output, '--json']).output,
  ).results;
  if (result.error) throw new Error(result.error);
  return result;
}

/** @param {string} link @param {number} count */
async function compare(link, count) {
  const predicted = await sweep('--link', link, '--nodes', count, '--threads', count, '--frames', 2, '--resident');
  const workers = HOSTS.slice(1, 1 + count).map(
    (host) => start(host, ['worker', '--join', ADDRESS, '--threads', 1]).output,
  );
  const measuring = sweep('--listen', ADDRESS, '--workers', count, '--threads', 1, '--repeats', 1);
  const [measured] = await Promise.all([measuring, ...workers]);
  return { predicted, measured };
}

/** @param {string} link @param {number} count */
async function quickestOfRounds(link, count) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await compare(link, count));
  const ranked = (side) => rounds.map((round) => round[side]).sort((a, b) => a.frameSeconds - b.frameSeconds);
  return { predicted: ranked('predicted')[0], measured: ranked('measured')[0] };
}

const seconds = (/** @type {number} */ value) => `${value.toFixed(2)} s`;

try {
  cable();
  console.log(
    '| Rate | Workers | Rendering | Measured | Simulated | Error | First frame, measured | Simulated | Error |',
  );
  console.log('| --- | --: | --: | --: | --: | --: | --: | --: | --: |');
  for (const rate of RATES) {
    shape(rate);
    const link = await calibrate();
    for (const count of [1, 2]) {
      const { predicted, measured } = await quickestOfRounds(link, count);
      if (Math.abs(predicted.frameSeconds / measured.frameSeconds - 1) > TOLERANCE) process.exitCode = 1;
      const cells = [(run) => run.frameSeconds, (run) => run.pace.firstFrameSeconds].flatMap((timeOf) => {
        const error = timeOf(predicted) / timeOf(measured) - 1;
        return [seconds(timeOf(measured)), seconds(timeOf(predicted)), `${(100 * error).toFixed(1)}%`];
      });
      console.log(`| ${[rate, count, `${(100 * measured.efficiency).toFixed(0)}%`, ...cells].join(' | ')} |`);
    }
  }
} finally {
  for (const name of ['switch', ...HOSTS]) execFileSync('ip', ['netns', 'delete', namespace(name)]);
  rmSync(folder, { recursive: true });
}
