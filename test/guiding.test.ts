// What a guide learns depends on the scene, the view, the settings and the seed, and on nothing else.
import { join } from 'node:path';
import { openFarm, render } from 'rayfabric';
import { expect, test } from 'vitest';
import { CORNELL, ROOT, scratch } from './support/command.js';

const ROOM = join(ROOT, 'test/rooms/doorway.js');
const GUIDED = { width: 24, height: 16, spp: 12, bounces: 3, guiding: 'on' };

const whole = render(ROOM, undefined, { ...GUIDED, nodes: 1, threads: 1 });

test('other nodes and tiles give the same floats, and a region gives its part of them', async () => {
  const region = { x: 0, y: 5, width: 24, height: 7 };
  const part = await render(ROOM, undefined, { ...GUIDED, region, nodes: 5, threads: 2, tile: 5, progressive: true });
  expect(part.statistics.guided).toBe(true);
  expect(part.toFloats()).toEqual((await whole).toFloats().slice(4 * 24 * 5, 4 * 24 * 12));
});

test('a render that is continued to more samples equals a fresh one', async () => {
  const output = join(scratch(), 'room.exr');
  await render(ROOM, undefined, { ...GUIDED, spp: 5, output, keepCheckpoint: true });
  const continued = await render(ROOM, undefined, { ...GUIDED, output });
  expect(continued.statistics.nodes.reduce((sum, node) => sum + node.samples, 0)).toBe(24 * 16 * 7);
  expect(continued.toFloats()).toEqual((await whole).toFloats());
});

test('a view shows frames before it has learned, and ends at the picture that render gives', async () => {
  const farm = await openFarm({ ...GUIDED, nodes: 2, threads: 2 });
  const frames = [];
  for await (const frame of (await farm.open(ROOM)).frames()) {
    frames.push({ samples: frame.samples, pixels: [...frame.pixels] });
    if (frame.final) break;
  }
  await farm.close();
  expect(frames[0].samples).toBe(1);
  expect(frames.at(-1).pixels).toEqual([...(await whole).toBytes()]);
});

test.each([
  ['a quick look at a hard room', ROOM, { width: 64, height: 48, spp: 15 }],
  ['a room whose lamp is in sight', CORNELL, { width: 400, height: 300, spp: 16 }],
  ['an open scene', join(ROOT, 'scenes/materials.js'), { width: 400, height: 300, spp: 16 }],
])('by default, %s is not guided', async (_, scene, options) => {
  const region = { x: options.width / 2, y: options.height / 2, width: 8, height: 8 };
  expect((await render(scene, undefined, { ...options, region })).statistics.guided).toBe(false);
});
