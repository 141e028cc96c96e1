import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadModel, loadTexture, render } from 'rayfabric';
import sharp from 'sharp';
import { BoxGeometry, Color, DirectionalLight, Mesh, MeshLambertMaterial, PerspectiveCamera, Scene } from 'three';
import { expect, test } from 'vitest';
import { scratch } from './support/command.js';

/** A unit cube of albedo 0.5, lit face on. Its front fills the middle half of the view, from 2 units away. */
function litCube(lux = 1) {
  const light = new DirectionalLight(0xffffff, lux);
  light.position.set(0, 0, 1);
  const scene = new Scene().add(
    new Mesh(new BoxGeometry(), new MeshLambertMaterial({ color: new Color(0.5, 0.5, 0.5) })),
    light,
  );
  const camera = new PerspectiveCamera((2 * Math.atan(0.5) * 180) / Math.PI);
  camera.position.z = 2.5;
  return [scene, camera] as const;
}

const small = { width: 16, height: 16, spp: 4, threads: 1, filter: 'box' } as const;
const pixel = (rgba, x, y) => [...rgba.subarray(4 * (16 * y + x), 4 * (16 * y + x + 1))];
const closeTo = (values) => values.map((value) => expect.closeTo(value, 4));
const LIT = 0.5 / Math.PI;

test('a model and a texture from files can be combined before rendering', async () => {
  const folder = scratch();
  writeFileSync(join(folder, 'wall.obj'), 'v -9 -9 0\nv 9 -9 0\nv 0 9 0\nvt 0 0\nf 1/1 2/1 3/1');
  await sharp({ create: { width: 1, height: 1, channels: 3, background: '#ff0033' } }).toFile(join(folder, 'map.png'));
  const { scene } = await loadModel(join(folder, 'wall.obj'));
  (scene as Mesh).material = new MeshLambertMaterial({ map: await loadTexture(join(folder, 'map.png')) });
  const image = await render(scene, litCube()[1], { ...small, passes: ['albedo'] });
  expect(pixel(image.toFloats('albedo'), 8, 8)).toEqual(closeTo([1, 0, 0.2, 1]));
});

test('one call gives the radiance, the passes and the progress', async () => {
  const fractions = [];
  const image = await render(...litCube(), {
    ...small,
    nodes: 2,
    passes: ['normal', 'depth'],
    onProgress: ({ fraction }) => fractions.push(fraction),
  });
  expect(pixel(image.toFloats(), 8, 8)).toEqual(closeTo([LIT, LIT, LIT, 1]));
  expect(pixel(image.toFloats(), 0, 0)).toEqual([0, 0, 0, 1]);
  expect(pixel(image.toFloats('normal'), 8, 8)).toEqual(closeTo([0, 0, 1, 1]));
  expect(pixel(image.toFloats('depth'), 5, 5)).toEqual(closeTo([2, 2, 2, 1]));
  expect(() => image.toFloats('albedo')).toThrow(/not rendered/);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);
  expect(image.statistics.nodes).toHaveLength(2);
});

test('a region is that part of the whole image', async () => {
  const options = { ...small, env: '0.2,0.4,0.6' };
  const whole = (await render(...litCube(), options)).toFloats();
  const part = await render(...litCube(), { ...options, region: { x: 3, y: 7, width: 2, height: 1 } });
  expect([...part.toFloats()]).toEqual([...pixel(whole, 3, 7), ...pixel(whole, 4, 7)]);
});

test('the backdrop and transparency hide the environment, which still lights the model', async () => {
  const options = { ...small, spp: 256, env: '1,1,1' };
  const clear = (await render(...litCube(0), { ...options, transparent: true })).toFloats();
  expect(pixel(clear, 0, 0)).toEqual([0, 0, 0, 0]);
  expect(pixel(clear, 8, 8)[0]).toBeCloseTo(0.5, 1);
  const backed = await render(...litCube(0), { ...options, backdrop: '#3366cc' });
  expect(pixel(backed.toBytes(), 0, 0)).toEqual([0x33, 0x66, 0xcc, 255]);
});

test('the floor shows a shadow beside the model and nothing far from it', async () => {
  const [scene] = litCube(0);
  const sun = new DirectionalLight();
  sun.position.set(-1, 1, 0);
  const view = { lookFrom: [0, 8, 0.001], lookAt: [0, 0, 0], fov: 28 } as const;
  const rgba = (
    await render(scene.add(sun), undefined, { ...small, ...view, spp: 16, floor: true, transparent: true })
  ).toFloats();
  expect(pixel(rgba, 11, 8)).toEqual(closeTo([0, 0, 0, 1]));
  expect(pixel(rgba, 2, 8)).toEqual(closeTo([0, 0, 0, 0]));
});

test.each([
  [1e-4, /very dark/],
  [1e4, /blown out/],
])('%d lux gets a hint, and none with automatic exposure', async (lux, hint) => {
  const warnings = [];
  const options = { ...small, onWarning: (message) => warnings.push(message) };
  await render(...litCube(lux), options);
  const { exposure } = await render(...litCube(lux), { ...options, exposure: 'auto' });
  expect(warnings).toEqual([expect.stringMatching(hint)]);
  expect(LIT * lux * 2 ** exposure).toBeCloseTo(0.18, 3);
});

test('an output gets its passes beside it, and nothing else', async () => {
  const folder = scratch();
  await render(...litCube(), { ...small, output: join(folder, 'a.png'), passes: ['albedo'] });
  expect(readdirSync(folder).sort()).toEqual(['a.albedo.png', 'a.png']);
});

test('an abort rejects with its reason', async () => {
  const controller = new AbortController();
  const options = { ...small, width: 512, height: 512, spp: 4096, tile: 4, signal: controller.signal };
  await expect(render(...litCube(), { ...options, onProgress: () => controller.abort('enough') })).rejects.toBe(
    'enough',
  );
});

test("an error in the caller's onProgress rejects the call", async () => {
  await expect(render(...litCube(), { ...small, onProgress: () => expect.unreachable('mine') })).rejects.toThrow(
    'mine',
  );
});

test.each([
  [{ widht: 4 }, /nearest is "width"/],
  [{ spp: 0 }, /"spp"/],
  [{ variant: 'Navy' }, /give it to loadModel/],
  [{ width: 65536, height: 65536 }, /needs 80.0 GiB.*--region/],
  [{ fov: 180 }, /"fov"/],
  [{ backdrop: [-1, 0, 0] }, /not a colour/],
  [{ lookAt: [1, 2] }, /"lookAt"/],
  [{ region: { x: 10, y: 0, width: 7, height: 1 } }, /outside the 16x16 image/],
  [{ backdrop: 'plaid' }, /not a colour/],
  [{ tileFormat: 'rgba8', passes: ['depth'] }, /no room/],
  [{ width: 1e6, height: 1e6 }, /1000000/],
])('%j is refused', async (options, message) => {
  await expect(render(...litCube(), { ...small, ...options })).rejects.toMatchObject({
    badInput: true,
    message: expect.stringMatching(message),
  });
});
