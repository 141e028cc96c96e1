// The first and the second render of scenes that are streamed: node test/bench/streamed-scenes.js FOLDER [MODEL...]
// A model is terrain-Nm, of N million triangles, or scan-N, of N 8K textures. Those that FOLDER lacks are written to it
// and kept. Each is rendered with an empty cache, and then from another side. The largest needs 14 GB of disk.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import sharp from 'sharp';
import { writeScan, writeTerrain } from './large-models.js';
import { measureRender } from './measure-render.js';

const MODELS = ['terrain-10m', 'terrain-100m', 'scan-8', 'scan-32'];
const FLAGS = { size: '960x540', spp: 4, memory: '1GiB', env: 'white', exposure: 0 };
/** Against the white sky. */
const MIN_CONTRAST = 10;

/** @type {(folder: string, name: string) => Promise<string>} */
async function obtainModel(folder, name) {
  const [, kind, count] = /^(terrain|scan)-(\d+)m?$/.exec(name) ?? [];
  if (!kind) throw new Error(`${name} is neither terrain-Nm nor scan-N`);
  const path = kind === 'terrain' ? join(folder, `${name}.ply`) : join(folder, name, 'scan.gltf');
  if (existsSync(path)) return path;
  mkdirSync(dirname(path), { recursive: true });
  if (kind === 'terrain') writeTerrain(path, { triangles: 1e6 * Number(count) });
  else await writeScan(path, { textures: Number(count) });
  return path;
}

/** @type {(folder: string) => number} */
const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).reduce(
    (sum, name) => sum + statSync(join(folder, name)).size,
    0,
  );

const [folder, ...names] = process.argv.slice(2);
if (!folder) throw new Error('give a folder for the models');
const rows = [];
for (const model of names.length > 0 ? names : MODELS) {
  const path = await obtainModel(folder, model);
  const cache = mkdtempSync(join(folder, 'cache-'));
  try {
    for (const [render, azimuth] of Object.entries({ first: 30, second: 120 })) {
      const picture = join(cache, `${render}.png`);
      const run = await measureRender(path, picture, { ...FLAGS, azimuth, cache });
      const [{ stdev }] = (await sharp(readFileSync(picture)).stats()).channels;
      if (!(stdev > MIN_CONTRAST)) throw new Error(`${model} is not in its picture`);
      const seconds = {
        'whole s': run.wholeSeconds,
        'load s': run.loadSeconds,
        'render s': run.samplingSeconds,
        'CPU s': run.cpuSeconds,
      };
      const figures = { ...seconds, 'peak GiB': run.peakBytes / 2 ** 30, 'cache GiB': bytesIn(cache) / 2 ** 30 };
      rows.push({
        model,
        render,
        ...Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toPrecision(3))])),
      });
    }
  } finally {
    rmSync(cache, { recursive: true });
  }
}
console.table(rows);
