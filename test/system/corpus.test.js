import { readFileSync } from 'node:fs';
import { describeScene, loadEnvironment, loadScene } from '@rayfabric/scene';
import { SceneFlattener } from '@rayfabric/scene/flatten';
import { createTracer } from '@rayfabric/tracer';
import { render } from 'rayfabric';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { sharedPath, succeed } from '../support/command.js';
import { requireTools } from '../support/tools.js';

const INDEX = sharedPath('corpus/INDEX.tsv');
const ROWS = (INDEX ? readFileSync(INDEX, 'utf8').trim().split('\n').slice(1) : []).map((row) => row.split('\t'));
const [SIDE, SPP] = [48, 16];
/** The warnings that a model has earned. Any other is a fault. */
const EXPECTED_WARNING = /so the studio sky does/;
const GLASS_UNDER_A_SUN = { model: /IridescenceSuzanne/, warning: /so the studio sky does|solid glass .* shuts out/ };

const tracer = createTracer({ threads: 1 });
afterAll(() => tracer.close());
// The corpus is optional, even in CI.
beforeEach((context) => context.skip(!INDEX, 'there is no ../shared/corpus'));

const fileOf = (name) => sharedPath(`corpus/${ROWS.find(([path]) => path.endsWith(name))[0]}`);

/** Renders a model as it comes, with the background left out. */
async function draw(name) {
  const warnings = [];
  const scene = await loadScene(fileOf(name));
  const flat = await new SceneFlattener(scene, { aspect: 1 }).flatten();
  const options = { width: SIDE, height: SIDE, spp: SPP, filter: 'box', transparent: true };
  const image = await render(fileOf(name), undefined, { ...options, onWarning: (message) => warnings.push(message) });
  const sums = image.toFloats();

  /** The mean rgba of a square given as fractions of the picture. */
  const mean = (left = 0, top = 0, side = 1) => {
    const [x, y, count] = [left, top, side].map((fraction) => Math.round(fraction * SIDE));
    const total = [0, 0, 0, 0];
    for (let i = 0; i < 4 * count * count; i++)
      total[i % 4] += sums[4 * ((y + Math.floor(i / 4 / count)) * SIDE + x) + (i % (4 * count))];
    return total.map((sum) => sum / count / count);
  };
  return { description: await describeScene(scene, flat), flat, warnings, mean, bytes: image.toBytes() };
}

const DARKLY_PAINTED = [
  ['13_texture_wrapping', 0],
  ['scenes/room.glb', 45],
];

const MODELS = ROWS.filter(([path]) => !path.startsWith('env/')).map(([path, , , , triangles]) => [path, triangles]);

test.for(MODELS)('%s is drawn whole, in view and lit', async ([path, triangles]) => {
  const { description, warnings, mean, bytes } = await draw(path);
  // A PLY's faces may be polygons.
  // Points and lines are drawn as triangles too.
  if (triangles.endsWith('faces') || path.includes('PrimitiveModes'))
    expect(description.triangles).toBeGreaterThanOrEqual(Number.parseInt(triangles, 10));
  else expect(description.triangles).toBe(Number(triangles));
  const expected = GLASS_UNDER_A_SUN.model.test(path) ? GLASS_UNDER_A_SUN.warning : EXPECTED_WARNING;
  expect(warnings.filter((warning) => !expected.test(warning))).toEqual([]);
  expect(mean()[3]).toBeGreaterThan(0.03);
  const levels = Array.from({ length: SIDE * SIDE }, (_, at) => bytes.subarray(4 * at, 4 * at + 4))
    .filter(([, , , alpha]) => alpha > 127)
    .map(([r, g, b]) => [Math.max(r, g, b), Math.min(r, g, b)]);
  const share = (holds) => levels.filter(holds).length / levels.length;
  // On a display, some of it is well lit unless it is painted dark, and little of it is burnt out.
  const [, level = 80] = DARKLY_PAINTED.find(([name]) => path.includes(name)) ?? [];
  expect(share(([most]) => most >= level)).toBeGreaterThan(0.12);
  expect(share(([, least]) => least > 252)).toBeLessThan(0.15);
});

test('TextureCoordinateTest has yellow, red, blue and green in their corners', async () => {
  const { mean } = await draw('TextureCoordinateTest.glb');
  const hueAt = ([left, top]) => {
    const rgb = mean(left, top, 0.15).slice(0, 3);
    return rgb.map((level) => Number(level > Math.max(...rgb) / 2)).join('');
  };
  expect(
    [
      [0.2, 0.2],
      [0.65, 0.2],
      [0.2, 0.65],
      [0.65, 0.65],
    ].map(hueAt),
  ).toEqual(['110', '100', '001', '010']);
});

test('a KTX2 normal map decodes to unit vectors that face outward', async () => {
  const { flat } = await draw('AnisotropyBarnLamp.gltf');
  const { rgba } = flat.materials.find(({ textures }) => textures.normal).textures.normal.image;
  for (let at = 0; at < rgba.length; at += 4 * 100_003) {
    const normal = [...rgba.subarray(at, at + 3)].map((level) => level / 127.5 - 1);
    expect(Math.abs(Math.hypot(...normal) - 1)).toBeLessThan(0.15);
    expect(normal[2]).toBeGreaterThan(0);
  }
});

test("each frame of the Fox's walk is new, and keeps its texture's blob", async () => {
  const flattener = new SceneFlattener(await loadScene(fileOf('Fox.glb')), {
    aspect: 1,
    animation: 'Walk',
    framing: 'animation',
  });
  const seen = new Set();
  const newBytes = [];
  let textureBytes;
  for (let frame = 0; frame < 10; frame++) {
    const flat = await flattener.flatten({ seconds: frame / 30 });
    textureBytes = flat.materials[0].textures.baseColor.image.rgba.length;
    const packed = await tracer.pack(flat);
    const fresh = packed.manifest.blobs.filter(({ hash }) => !seen.has(hash) && seen.add(hash));
    newBytes.push(fresh.reduce((sum, { size }) => sum + size, 0));
    packed.release();
  }
  expect(newBytes[0]).toBeGreaterThan(textureBytes);
  for (const bytes of newBytes.slice(1)) expect(bytes).toSatisfy((value) => value > 0 && value < textureBytes / 10);
});

test.for(['sunrise.hdr', 'apartment.hdr', 'studio.exr'])(
  '%s has the mean that OpenImageIO finds in its top half',
  async (name, context) => {
    requireTools(context, 'oiiotool');
    const { width, height, rgb } = (await loadEnvironment(fileOf(name))).map;
    const { stdout } = await succeed('oiiotool', [fileOf(name), '--cut', `${width}x${height / 2}+0+0`, '--printstats']);
    const expected = /Avg: (\S+) (\S+) (\S+)/.exec(stdout).slice(1).map(Number);
    const top = rgb.subarray(0, rgb.length / 2);
    const means = [0, 1, 2].map(
      (channel) => (3 * top.reduce((sum, level, i) => sum + (i % 3 === channel ? level : 0), 0)) / top.length,
    );
    expect(means).toEqual(expected.map((mean) => expect.closeTo(mean, 4)));
  },
);
