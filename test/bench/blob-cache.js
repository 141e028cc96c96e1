// What the blob cache costs a long sequence of tiny frames over tcp: node test/bench/blob-cache.js [FRAMES] [REPEATS]
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const [frames = 2400, repeats = 3] = process.argv.slice(2).map(Number);
const COMMAND = process.env.RAYFABRIC ?? fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const SCENE = fileURLToPath(new URL('../../scenes/cornell.js', import.meta.url));
const CASES = {
  off: { cacheSize: '0', files: 0 },
  empty: { cacheSize: '8GiB', files: 0 },
  crowded: { cacheSize: '8GiB', files: 100_000 },
};

/** @type {(settings: {cacheSize: string, files: number}) => Promise<number>} Seconds for the frames. */
async function measure({ cacheSize, files }) {
  const cwd = mkdtempSync(join(tmpdir(), 'rayfabric-cache-'));
  mkdirSync(join(cwd, 'blobs-v1'));
  for (let index = 0; index < files; index++) {
    writeFileSync(join(cwd, 'blobs-v1', createHash('sha256').update(String(index)).digest('hex')), '');
  }
  const env = { ...process.env, RAYFABRIC_CACHE: cwd, RAYFABRIC_TOKEN: 'benchmark' };
  const run = (/** @type {string} */ words, /** @type {string[]} */ ...more) =>
    spawn(process.execPath, [COMMAND, ...words.split(' '), ...more], { cwd, env });
  const job = `render --size 16x16 --spp 1 --turntable --frames ${frames} -o out/#.png --listen 127.0.0.1:0 --json`;
  const coordinator = run(job, SCENE);
  const report = text(coordinator.stdout);
  for await (const line of createInterface(coordinator.stderr)) {
    const address = /--join (\S+)/.exec(line)?.[1];
    if (!address) continue;
    const worker = run(`worker --threads 1 --join ${address} --cache-size ${cacheSize}`);
    await Promise.all([text(worker.stderr), once(worker, 'exit')]);
  }
  rmSync(cwd, { recursive: true });
  return JSON.parse(await report).seconds.render;
}

/** @type {Record<string, number>} */
const best = {};
// Taking turns spreads any drift in the machine's speed over all of them.
for (let repeat = 0; repeat < repeats; repeat++) {
  for (const [name, settings] of Object.entries(CASES))
    best[name] = Math.min(best[name] ?? Infinity, await measure(settings));
}
for (const [name, seconds] of Object.entries(best)) {
  console.log(`${name.padEnd(8)} ${seconds.toFixed(1)} s, ${(seconds / best.off).toFixed(2)}× the time with no cache`);
}
