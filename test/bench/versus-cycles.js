// How much sooner than Blender Cycles rayfabric reaches the same noise. docs/performance.md gives the method.
//   node test/bench/versus-cycles.js [--env FILE|r,g,b] [--spp N] [SCENE...]
//   node test/bench/versus-cycles.js --rooms
//   node test/bench/versus-cycles.js --start-up
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { NodeIO } from '@gltf-transform/core';
import { loadEnvironment, loadScene } from '@rayfabric/scene';
import { SceneFlattener } from '@rayfabric/scene/flatten';
import { DataTexture, FloatType, Mesh, MeshStandardMaterial, RGBAFormat, Scene, TorusKnotGeometry } from 'three';
import { EXRExporter } from 'three/addons/exporters/EXRExporter.js';
import { measureRender } from './measure-render.js';
import { writeStandIn } from './versus-cycles/stand-in.js';

/** @typedef {{ model: string, sky: string | readonly number[], lambert: boolean, spp?: number, lightTree?: boolean }} Subject */
/** @typedef {Subject & typeof SETTINGS & { seed: number, output: string }} Job */

const here = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const OWN_SCENES = ['cornell', 'materials', 'showcase'].map((name) => here(`../../scenes/${name}.js`));
const ROOMS = ['skylight', 'doorway', 'cove', 'glazed'].map((name) => here(`../rooms/${name}.js`));
/** Rooms that are hard to light take more samples. */
const ROOM_SPP = 256;
const SETTINGS = { width: 192, height: 144, spp: 64, bounces: 8 };
const FLATTENING = { aspect: SETTINGS.width / SETTINGS.height, projection: /** @type {const} */ ('perspective') };
const UNKNOWN_TO_BLENDER = /draco|meshopt|basisu|webp|avif|instancing/;
/** Cycles' materials depart from glTF's, so only matte scenes can agree closely. */
const BRIGHTNESS_TOLERANCE = { lambert: 0.03, other: 0.15 };

const folder = mkdtempSync(join(tmpdir(), 'rayfabric-versus-cycles-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

const mean = (/** @type {number[] | Float32Array} */ values) =>
  values.reduce((sum, value) => sum + value, 0) / values.length;
const times = (/** @type {number} */ ratio) => Number(ratio.toFixed(2));

/** @type {Record<string, (job: Job) => ReturnType<typeof measureRender>>} */
const renderers = {
  async cycles(job) {
    const args = ['-b', '--python-exit-code', '1', '-P', here('versus-cycles/cycles.py'), '--', JSON.stringify(job)];
    const start = performance.now();
    const log = execFileSync('blender', args, { encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
    return { ...JSON.parse(String(log.match(/^\{.*\}$/m))), wholeSeconds: (performance.now() - start) / 1000 };
  },
  rayfabric({ model, output, sky, width, height, spp, bounces, seed }) {
    return measureRender(model, output, {
      env: String(sky),
      size: `${width}x${height}`,
      spp,
      bounces,
      seed,
      filter: 'box',
      threads: 1,
    });
  },
};

/** @type {(sky: import('@rayfabric/scene').FlatSky) => Promise<Subject['sky']>} */
async function saveSky({ color, map }) {
  if (!map) return color;
  const { width, height, rgb } = map;
  // three.js keeps the bottom row first.
  const rgba = Float32Array.from({ length: 4 * width * height }, (_, i) => {
    const [row, column, c] = [Math.floor(i / (4 * width)), (i >> 2) % width, i % 4];
    return c === 3 ? 1 : color[c] * rgb[3 * ((height - 1 - row) * width + column) + c];
  });
  const path = join(folder, 'sky.exr');
  writeFileSync(
    path,
    await new EXRExporter().parse(new DataTexture(rgba, width, height, RGBAFormat, FloatType), { type: FloatType }),
  );
  return path;
}

/** Whether Blender can read the file, and cannot but choose the same view of it. @param {string} path */
async function suitsBlender(path) {
  if (!/\.gl(b|tf)$/i.test(path)) return false;
  const { cameras = [], extensionsUsed = [] } = (await new NodeIO().readAsJSON(path)).json;
  return cameras.length === 1 && cameras[0].type === 'perspective' && !UNKNOWN_TO_BLENDER.test(extensionsUsed.join());
}

/** @type {(path: string, env?: string) => Promise<Subject>} */
async function prepare(path, env) {
  const environment = env === undefined ? undefined : await loadEnvironment(env);
  const flat = await new SceneFlattener(await loadScene(path), { ...FLATTENING, environment }).flatten();
  const model = (await suitsBlender(path)) ? resolve(path) : join(folder, 'stand-in.glb');
  if (model !== resolve(path)) await writeStandIn(model, flat);
  return {
    model,
    sky: env && /\.(hdr|exr)$/i.test(env) ? resolve(env) : await saveSky(flat.environment.lighting),
    lambert: flat.materials.every(({ specular, metallic, transmission }) => specular + metallic + transmission === 0),
  };
}

/** Two renders that differ by seed: their relative variance is the noise, and the quicker gives the times. */
async function measure(/** @type {string} */ renderer, /** @type {Subject} */ subject) {
  const runs = [];
  for (const seed of [1, 2]) {
    const output = join(folder, `${renderer}.exr`);
    const run = await renderers[renderer]({ ...SETTINGS, ...subject, seed, output });
    runs.push({ ...run, rgb: (await loadEnvironment(output)).map?.rgb ?? new Float32Array() });
  }
  const [a, b] = runs;
  return {
    noise: mean(a.rgb.map((x, i) => (x - b.rgb[i]) ** 2 / 2 / (((x + b.rgb[i]) / 2) ** 2 + 0.01))),
    brightness: mean(a.rgb) + mean(b.rgb),
    samplingSeconds: Math.min(a.samplingSeconds, b.samplingSeconds),
    wholeSeconds: Math.min(a.wholeSeconds, b.wholeSeconds),
    peakMebibytes: Math.round(Math.max(a.peakBytes, b.peakBytes) / 2 ** 20),
  };
}

/** Cycles gets the better of its two light samplers. */
async function measureCycles(/** @type {Subject} */ subject) {
  const tree = await measure('cycles', { ...subject, lightTree: true });
  const flat = await measure('cycles', { ...subject, lightTree: false });
  return tree.noise * tree.samplingSeconds < flat.noise * flat.samplingSeconds ? tree : flat;
}

/** @type {(paths: string[], spp: number, env?: string) => Promise<void>} */
async function compareNoise(paths, spp, env) {
  const rows = [];
  for (const path of paths) {
    console.error(`Rendering ${path}`);
    const subject = { ...(await prepare(path, env)), spp };
    const [cycles, ours] = [await measureCycles(subject), await measure('rayfabric', subject)];
    const speed = cycles.samplingSeconds / ours.samplingSeconds;
    const brightness = ours.brightness / cycles.brightness;
    // Less noise counts only in the same picture, and only if the seed changes it.
    const comparable =
      ours.noise > 0 && Math.abs(brightness - 1) <= BRIGHTNESS_TOLERANCE[subject.lambert ? 'lambert' : 'other'];
    if (!comparable) process.exitCode = 1;
    rows.push({
      scene: basename(path),
      'equal noise': times((speed * cycles.noise) / ours.noise),
      'samples/s': times(speed),
      'whole process': times(cycles.wholeSeconds / ours.wholeSeconds),
      brightness: Number(brightness.toFixed(3)),
      MiB: ours.peakMebibytes,
      "Cycles' MiB": cycles.peakMebibytes,
      comparable,
    });
  }
  console.table(rows);
  const gains = rows.filter((row) => row.comparable).map((row) => Math.log(row['equal noise']));
  if (gains.length > 0) console.log(`Equal noise, geometric mean of the comparable: ${times(Math.exp(mean(gains)))}×`);
}

/** Our whole process for a tiny image bounds the time to the first tile from above. */
async function compareStartUp() {
  const scene = new Scene().add(new Mesh(new TorusKnotGeometry(1, 0.3, 2500, 200), new MeshStandardMaterial()));
  const model = join(folder, 'million.glb');
  await writeStandIn(model, await new SceneFlattener({ scene }, FLATTENING).flatten());
  const job = {
    model,
    sky: [1, 1, 1],
    lambert: false,
    lightTree: true,
    width: 32,
    height: 24,
    spp: 2,
    bounces: 8,
    seed: 1,
    output: join(folder, 'tiny.exr'),
  };
  let [theirSeconds, ourSeconds] = [Infinity, Infinity];
  for (let round = 0; round < 3; round++) {
    theirSeconds = Math.min(theirSeconds, (await renderers.cycles(job)).loadSeconds);
    ourSeconds = Math.min(ourSeconds, (await renderers.rayfabric(job)).wholeSeconds);
  }
  console.log(`A million triangles: Cycles imports and syncs them in ${times(theirSeconds)} s.`);
  console.log(`rayfabric's whole process takes ${times(ourSeconds)} s, ${times(ourSeconds / theirSeconds)} of that.`);
}

const { values, positionals } = parseArgs({
  options: {
    env: { type: 'string' },
    spp: { type: 'string' },
    rooms: { type: 'boolean' },
    'start-up': { type: 'boolean' },
  },
  allowPositionals: true,
});
console.log(execFileSync('blender', ['--version'], { encoding: 'utf8', stdio: 'pipe' }).match(/Blender .*/)?.[0]);
if (values['start-up']) await compareStartUp();
else if (values.rooms) await compareNoise(ROOMS, ROOM_SPP);
else
  await compareNoise(positionals.length > 0 ? positionals : OWN_SCENES, Number(values.spp ?? SETTINGS.spp), values.env);
