// What nodes, threads and large frames cost beyond the kernel: node test/bench/overheads.js [SCENE]
// It needs two idle cores, and checks that every split gives the same file.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { measureRender } from './measure-render.js';

const REPEATS = 3;
const FRAME = { size: '640x480', spp: 32 };
const SPLITS = {
  oneTcp: { transport: 'tcp', nodes: 1, threads: 1 },
  twoTcp: { transport: 'tcp', nodes: 2, threads: 2 },
  oneSim: { nodes: 1, threads: 2 },
  eightSim: { nodes: 8, threads: 2 },
  oneThread: { nodes: 1, threads: 1 },
  eightThreads: { nodes: 1, threads: 8 },
};
const FLOAT_BYTES_8K = 7680 * 4320 * 4 * 4;

const scene = process.argv[2] ?? fileURLToPath(new URL('../../scenes/cornell.js', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'rayfabric-overheads-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
process.env.RAYFABRIC_CACHE = join(folder, 'cache');
const output = join(folder, 'frame.exr');

/** @type {Record<string, import('./measure-render.js').Run>} The quickest run of each split. */
const best = {};
/** @type {(name: string, run: import('./measure-render.js').Run) => void} */
function keepIfBest(name, run) {
  if (!(best[name]?.samplingSeconds < run.samplingSeconds)) best[name] = run;
}

let reference;
// Taking turns spreads any drift in the machine's speed over all of them.
for (let repeat = 0; repeat < REPEATS; repeat++) {
  for (const [name, split] of Object.entries(SPLITS)) {
    keepIfBest(name, await measureRender(scene, output, { ...FRAME, ...split }));
    reference ??= readFileSync(output);
    if (!reference.equals(readFileSync(output))) throw new Error(`${JSON.stringify(split)} gave another image`);
  }
  // Cores that share a cache or a host slow each other down, which no farm can help.
  const [a, b] = await Promise.all(
    ['a.exr', 'b.exr'].map((name) => measureRender(scene, join(folder, name), { ...FRAME, ...SPLITS.oneTcp })),
  );
  keepIfBest('unrelated', { ...a, samplingSeconds: 1 / (1 / a.samplingSeconds + 1 / b.samplingSeconds) });
}

/** @type {(a: string, b: string) => string} */
const timeRatio = (a, b) => (best[a].samplingSeconds / best[b].samplingSeconds).toFixed(2);
const peak = (/** @type {string} */ name) => `${Math.round(best[name].peakBytes / 2 ** 20)} MiB`;
console.log(`Two tcp nodes are ${timeRatio('oneTcp', 'twoTcp')}× as fast as one.`);
console.log(`Two unrelated renders get ${timeRatio('oneTcp', 'unrelated')}× as much done as one.`);
console.log(`Eight sim nodes take ${timeRatio('eightSim', 'oneSim')}× the time of one.`);
console.log(`Peak memory is ${peak('oneThread')} with one thread and ${peak('eightThreads')} with eight.`);
console.log(`Peak memory is ${peak('oneSim')} with one sim node and ${peak('eightSim')} with eight.`);

const huge = await measureRender(scene, output, { size: '7680x4320', spp: 1, bounces: 0, ...SPLITS.oneSim });
console.log(
  `An 8K frame adds ${((huge.peakBytes - best.oneSim.peakBytes) / FLOAT_BYTES_8K).toFixed(2)}× its float pixels.`,
);
