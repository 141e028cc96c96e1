import { channelCount, type PackedScene, type RenderSettings, type Tracer } from '@rayfabric/tracer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SETTINGS, useTracer, wholeImage } from './support/render.js';
import { ball, camera, cube, grey, lambert, place, randomNumbers, sceneOf, square } from './support/scenes.js';

const one = useTracer(1);
const three = useTracer(3);

const scene = sceneOf(
  [
    { mesh: square(8, 3), material: lambert(0.7, { shading: 'shadow-catcher' }), at: place([0, 0, -1]) },
    {
      mesh: ball(16),
      material: lambert(0.9, { metallic: 1, roughness: 0.3 }),
      at: [place([-1, 0, 0]), place([1, 1, 0])],
      moving: true,
    },
    {
      mesh: cube(1),
      material: lambert(1, { transmission: 1, thickness: 1, roughness: 0, specular: 1, dispersion: 2 }),
      at: place([1, -1, 0]),
    },
    {
      mesh: square(2),
      material: lambert(0.5, { alpha: 0.5, alphaMode: 'blend' }),
      at: [place([0, 0, 1.5]), place([0.5, 0, 1.5])],
    },
    { mesh: square(1), material: lambert(0, { emissive: grey(9) }), at: place([2, 2, 2]) },
  ],
  camera([0, -1, 6], [0, 0, 0]),
  { sky: 0.3 },
);

/** Renders in tiles and passes, each pass continuing the sums of the one before. */
async function assemble(
  tracer: Tracer,
  packed: PackedScene,
  settings: RenderSettings,
  tile: number[],
  perPass: number,
) {
  const { width, height, spp } = settings;
  const channels = channelCount(settings);
  const frame = {
    sums: new Float32Array(width * height * channels),
    pixelWork: new Uint32Array(width * height),
    work: 0,
  };
  const renderTile = async (rect) => {
    let earlierSums: Float32Array | undefined;
    for (let sampleStart = 0, sampleEnd = 0; sampleStart < spp; sampleStart = sampleEnd) {
      sampleEnd = settings.noise ? spp : Math.min(spp, 2 * sampleStart + perPass);
      const pass = { rect, sampleStart, sampleEnd, earlierSums, countPerPixel: true };
      const { sums, work, pixelWork } = await tracer.render(packed, settings, pass);
      earlierSums = sums;
      frame.work += work;
      pixelWork?.forEach((count, i) => {
        const pixel = (rect.y + Math.floor(i / rect.width)) * width + rect.x + (i % rect.width);
        frame.pixelWork[pixel] += count;
        frame.sums.set(sums.subarray(i * channels, (i + 1) * channels), pixel * channels);
      });
    }
  };
  const rects = [];
  for (let y = 0; y < height; y += tile[1]) {
    for (let x = 0; x < width; x += tile[0])
      rects.push({ x, y, width: Math.min(tile[0], width - x), height: Math.min(tile[1], height - y) });
  }
  await Promise.all(rects.map(renderTile));
  return frame;
}

test('any split into tiles, passes and threads gives the same bits and the same counted work', async () => {
  const [here, there] = [await one.tracer.pack(scene), await three.tracer.pack(scene)];
  const anySettings = fc.record({
    width: fc.integer({ min: 5, max: 15 }),
    height: fc.integer({ min: 5, max: 11 }),
    spp: fc.integer({ min: 1, max: 140 }),
    bounces: fc.nat(6),
    seed: fc.nat(),
    filter: fc.constantFrom('box', 'blackman-harris'),
    clamp: fc.constantFrom(undefined, 0.5),
    noise: fc.constantFrom(undefined, undefined, 0.05),
    aovs: fc.subarray(['albedo', 'normal', 'depth', 'shadow']),
    transparentBackground: fc.boolean(),
  });
  const side = fc.integer({ min: 2, max: 9 });
  await fc.assert(
    fc.asyncProperty(
      anySettings,
      fc.tuple(side, side),
      fc.integer({ min: 1, max: 8 }),
      async (settings, tile, perPass) => {
        const whole = await one.tracer.render(here, settings, { ...wholeImage(settings), countPerPixel: true });
        const split = await assemble(three.tracer, there, settings, tile, perPass);
        expect(split.sums).toEqual(whole.sums);
        expect(split.pixelWork).toEqual(whole.pixelWork);
        expect(split.work).toBe(whole.work);
      },
    ),
    { seed: 1, numRuns: 16 },
  );
});

test('packed bytes do not depend on the number of threads, or on what the memory held before', async () => {
  const large = sceneOf([{ mesh: ball(400), material: lambert(1) }], scene.camera);
  await three.render(sceneOf([{ mesh: ball(200), material: lambert(1) }], scene.camera), { spp: 1 });
  const [here, there] = [await one.tracer.pack(large), await three.tracer.pack(large)];
  expect(there.manifest).toEqual(here.manifest);
});

test.each([
  ['a pinhole', {}],
  ['a lens', { apertureRadius: 0.1, focusDistance: 3, near: 1 }],
  ['an orthographic camera', { projection: 'orthographic', halfHeight: 3 }],
] as const)("starting a pixel's rays deep in the BVH changes nothing for %s", async (_name, lens) => {
  const random = randomNumbers(3);
  const at = Array.from({ length: 400 }, () => place([6 * random() - 3, 6 * random() - 3, random()], [0, 0, 0], 0.1));
  const specks = sceneOf([{ mesh: ball(8), material: lambert(0.5), at }], camera([0, -1, 6], [0, 0, 0], lens), {
    sky: 1,
  });
  const packed = await one.tracer.pack(specks);
  // Both counts draw the same samples, and only the larger is worth a beam.
  const [plain, beamed] = await Promise.all(
    [31, 32].map((spp) => {
      const settings = { ...SETTINGS, width: 40, height: 40, spp, filter: 'gaussian' } as const;
      return one.tracer.render(packed, settings, { ...wholeImage(settings), sampleEnd: 16 });
    }),
  );
  expect(beamed.sums).toEqual(plain.sums);
  expect(beamed.work).not.toBe(plain.work);
});

test('another seed gives other noise', async () => {
  expect((await one.render(scene, { seed: 2, spp: 2 })).sums).not.toEqual((await one.render(scene, { spp: 2 })).sums);
});

test("a pixel's first samples do not depend on how many will follow", async () => {
  const packed = await one.tracer.pack(scene);
  const first = (spp) => one.tracer.render(packed, { ...SETTINGS, spp }, { ...wholeImage(SETTINGS), sampleEnd: 5 });
  const { sums } = await first(5);
  for (const spp of [6, 64, 1000, 100_000]) expect((await first(spp)).sums).toEqual(sums);
});

test('a sample range that would add up differently is refused', async () => {
  const packed = await one.tracer.pack(scene);
  const render = (sampleStart: number, sampleEnd: number, noise?: number) =>
    one.tracer.render(packed, { ...SETTINGS, noise }, { ...wholeImage(SETTINGS), sampleStart, sampleEnd });
  for (const work of [() => render(4, 16), () => render(0, 32, 0.1)]) {
    await expect(work()).rejects.toMatchObject({ code: 'bad-settings' });
  }
});
