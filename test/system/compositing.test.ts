// From Blender to a compositor: against Cycles, OpenImageIO, Blender's compositor and ffmpeg.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadTexture } from 'rayfabric';
import { Matrix4, Vector3 } from 'three';
import { expect, test } from 'vitest';
import { buildBlendFiles, difference, renderWithCycles, runInBlender } from '../blender/compare.js';
import { CORNELL, ROOT, renderJson, scratch, startRayfabric, succeed } from '../support/command.js';
import { requireTools } from '../support/tools.js';

const TINY = ['--size', '32x20', '--spp', 2];
const production = (name) => join(ROOT, 'test/cases/production', name);

test(".blend files match Cycles, with Blender's frame numbers and its cut", async (context) => {
  requireTools(context, 'blender');
  const folder = scratch();
  const { scatter, animation } = await buildBlendFiles(folder, ['scatter', 'animation']);
  for (const [file, width, height, frame] of [
    [scatter, 32, 40],
    [animation, 40, 24, 19],
  ]) {
    await renderWithCycles(file, join(folder, 'cycles.exr'), { width, height, spp: 128, frame });
    const frames = frame ? ['--frames', `${frame}-${frame}`] : [];
    await renderJson(folder, [file, '--size', `${width}x${height}`, '--spp', 128, ...frames, '-o', 'a.exr']);
    // Before version 4, Blender's plastic reflects several percent more light than it receives.
    expect((await difference(join(folder, 'a.exr'), join(folder, 'cycles.exr'))).meanAbsolute).toBeLessThan(0.08);
  }
  const { frames } = await renderJson(folder, [animation, ...TINY, '--frames', 'all', '-o', 'f#.png']);
  expect([frames[0].frame, frames.at(-1).frame]).toEqual([10, 21]);
});

test("what cannot be carried over is named, and the file's scripts do not run", async (context) => {
  requireTools(context, 'blender');
  const folder = scratch();
  const { untranslatable } = await buildBlendFiles(folder, ['untranslatable']);
  const { warnings } = await renderJson(folder, [untranslatable, '--spp', 1, '-o', 'a.exr']);
  for (const name of ['"Marble"', '"Fog"', '"Smoke"', 'scripts are not run']) expect(warnings.join()).toContain(name);
  expect(existsSync(`${untranslatable}.ran`)).toBe(false);
  expect((await loadTexture(join(folder, 'a.exr'))).image).toMatchObject({ width: 64, height: 48 });
});

test('with no Blender or ffmpeg, the message says what to do', async () => {
  const folder = scratch();
  writeFileSync(join(folder, 'a.BLEND'), 'BLENDER-v304');
  const failure = async (...args) => (await startRayfabric(folder, ['render', ...args], { PATH: folder }).ended).stderr;
  expect(await failure('a.BLEND', '-o', 'a.png')).toMatch(/^error: .*blender\.org.*export glTF/);
  expect(await failure(CORNELL, '--frames', 2, '-o', 'a.mp4')).toMatch(/^error: .*ffmpeg/);
});

test("Blender's exports get advice that works", async () => {
  const folder = scratch();
  const bright = [production('blender-standard-units.glb'), ...TINY, '-o', 'a.png'];
  const [advice] = /--light-strength [\d.]*\d/.exec((await renderJson(folder, bright)).warnings.join());
  expect((await renderJson(folder, [...bright, ...advice.split(' ')])).warnings).toEqual([]);

  const moving = [production('blender-camera-move.glb'), ...TINY];
  const frames = [...moving, '--frames', '12-12', '--fps', 24, '-o', 'f.exr'];
  expect((await renderJson(folder, frames)).warnings.join()).toContain('--frame-offset 1');
  const { camera } = await renderJson(folder, [...frames, '--frame-offset', 1]);
  expect(camera).toEqual((await renderJson(folder, [...moving, '--time', 12 / 24, '-o', 'a.png'])).camera);
});

const TWO_SQUARES = `import * as T from 'three';
const square = (name, x) => Object.assign(new T.Mesh(new T.PlaneGeometry().translate(x, 0, 0), new T.MeshBasicMaterial()), { name });
export default new T.Scene().add(square('left é', -0.5), square('right', 0.5));`;
const LAYERS = [
  '--size',
  '32x20',
  '--spp',
  4,
  '--filter',
  'box',
  '--multilayer',
  '--passes',
  'position,diffuse,cryptomatte',
];

test('OpenImageIO finds the layers, the windows and the camera', async (context) => {
  requireTools(context, 'oiiotool');
  const folder = scratch();
  writeFileSync(join(folder, 'a.mjs'), TWO_SQUARES);
  const view = ['--look-from', '0.5,0.4,2', '--look-at', '0,0,0', '--region', '8,3,10,17', '--bit-depth', 16];
  await renderJson(folder, ['a.mjs', ...LAYERS, ...view, '-o', 'a.exr']);
  expect(readdirSync(folder).filter((name) => name.endsWith('.exr'))).toEqual(['a.exr']);
  const oiio = async (...args) => (await succeed('oiiotool', args, { cwd: folder })).stdout;
  const info = await oiio('--info', '-v', 'a.exr');
  for (const part of [
    'R (half)',
    'A (half)',
    'Z (float)',
    'diffuse.G (half)',
    'CryptoMaterial02.A (float)',
    'x=8, y=3',
    '32 x 20',
  ])
    expect(info).toContain(part);

  await oiio('a.exr', '--ch', 'position.R,position.G,position.B,Z', '--chnames', 'R,G,B,A', '-o', 'p.exr');
  const [x, y, z, depth] = /Pixel \(12, 9\): (.*)/
    .exec(await oiio('--dumpdata', 'p.exr'))[1]
    .split(' ')
    .map(Number);
  const through = (name) =>
    new Vector3(x, y, z).applyMatrix4(
      new Matrix4().fromArray(new RegExp(`${name}: (.*)`, 'i').exec(info)[1].split(', ').map(Number)),
    );
  expect(through('worldToCamera').z).toBeCloseTo(depth, 3);
  expect([32 * through('worldToNDC').x, 20 * through('worldToNDC').y]).toEqual(
    [12.5, 9.5].map((at) => expect.closeTo(at, 2)),
  );
});

test("Blender's compositor picks an object from the Cryptomatte", async (context) => {
  requireTools(context, 'blender');
  const folder = scratch();
  writeFileSync(join(folder, 'a.mjs'), TWO_SQUARES);
  await renderJson(folder, ['a.mjs', ...LAYERS, '--look-from', '0,0,1', '-o', 'a.exr']);
  await runInBlender('matte.py', [join(folder, 'a.exr'), 32, 20, 'left é', join(folder, 'matte.exr')]);
  const { data } = (await loadTexture(join(folder, 'matte.exr'))).image;
  expect([8, 15, 16, 24].map((x) => data[4 * (10 * 32 + x)])).toEqual([1, 1, 0, 0]);
});

test('a video has every frame, and a rerun keeps them', async (context) => {
  requireTools(context, 'ffmpeg', 'ffprobe');
  const folder = scratch();
  const args = [
    CORNELL,
    '--size',
    '33x21',
    '--spp',
    1,
    '--turntable',
    '--frames',
    '3-7',
    '--fps',
    12,
    '-o',
    '100% é.mp4',
  ];
  await renderJson(folder, args);
  const { mtimeMs } = statSync(join(folder, '100% é.frames/0003.png'));
  const { videos } = await renderJson(folder, args);
  expect(statSync(join(folder, '100% é.frames/0003.png')).mtimeMs).toBe(mtimeMs);
  const { streams } = JSON.parse((await succeed('ffprobe', ['-show_streams', '-of', 'json', videos[0]])).stdout);
  expect(streams).toMatchObject([{ width: 34, height: 22, nb_frames: '5', r_frame_rate: '12/1', pix_fmt: 'yuv420p' }]);
});

test('a batch gives the pictures of single commands, and delivers its scene once', async () => {
  const folder = scratch();
  const scene = [production('blender-camera-move.glb'), ...TINY, '--env', 'studio', '--transport', 'tcp', '--nodes', 1];
  const batch = await renderJson(folder, [...scene, '--azimuth', '0,90,-45', '-o', 'a.exr'], {
    RAYFABRIC_CACHE: join(folder, '1'),
  });
  const single = await renderJson(folder, [...scene, '--azimuth', 90, '-o', 'b.exr'], {
    RAYFABRIC_CACHE: join(folder, '2'),
  });
  expect(batch.frames.map(({ azimuth, file }) => [azimuth, file])).toEqual(
    [0, 90, -45].map((n) => [n, join(folder, `a-${n}.exr`)]),
  );
  expect(readFileSync(join(folder, 'a-90.exr')).equals(readFileSync(single.output))).toBe(true);
  expect(batch.nodes[0].bytesReceived).toBeLessThan(1.2 * single.nodes[0].bytesReceived);
});

test('--variant all names each file after its variant', async () => {
  const folder = scratch();
  const positions = Buffer.from(Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0).buffer);
  const unlit = (baseColorFactor) => ({
    pbrMetallicRoughness: { baseColorFactor },
    extensions: { KHR_materials_unlit: {} },
  });
  const mappings = [0, 1].map((index) => ({ material: index, variants: [index] }));
  const gltf = {
    asset: { version: '2.0' },
    extensionsUsed: ['KHR_materials_unlit', 'KHR_materials_variants'],
    extensions: { KHR_materials_variants: { variants: [{ name: '../Red #1' }, { name: 'bleu ciel' }] } },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, extensions: { KHR_materials_variants: { mappings } } }] }],
    materials: [unlit([1, 0, 0, 1]), unlit([0, 0, 1, 1])],
    accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: 'VEC3', min: [0, 0, 0], max: [1, 1, 0] }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    buffers: [{ byteLength: 36, uri: `data:;base64,${positions.toString('base64')}` }],
  };
  writeFileSync(join(folder, 'a.gltf'), JSON.stringify(gltf));
  await renderJson(folder, ['a.gltf', ...TINY, '--env', '0,0,0', '--variant', 'all', '-o', 'out/{variant}.exr']);
  const brightest = async (name, channel) =>
    Math.max(...(await loadTexture(join(folder, 'out', name))).image.data.filter((_, at) => at % 4 === channel));
  expect(readdirSync(join(folder, 'out')).sort()).toEqual(['__Red_1.exr', 'bleu_ciel.exr']);
  expect([
    await brightest('__Red_1.exr', 0),
    await brightest('bleu_ciel.exr', 0),
    await brightest('bleu_ciel.exr', 2),
  ]).toEqual([1, 0, 1]);
});
