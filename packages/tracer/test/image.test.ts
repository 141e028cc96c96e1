import { checkSettings, type Filter } from '@rayfabric/tracer';
import { describe, expect, test } from 'vitest';
import { expectWithin, mean, SETTINGS, useTracer } from './support/render.js';
import { ball, camera, grey, lambert, overhead, place, sceneOf, square, unlit } from './support/scenes.js';

const { render } = useTracer();
const card = (side: number, x = 0, y = 0, z = 0) => ({ mesh: square(side), material: unlit(1), at: place([x, y, z]) });

describe('the camera', () => {
  test('puts +x to the right and +y at the top, and widens its view with the image', async () => {
    const picture = await render(sceneOf([card(1, 1.5, 0.5)], camera([0, 0, 2], [0, 0, 0])), { width: 4, height: 2 });
    expect(picture.channel()).toEqual([0, 0, 0, 1, 0, 0, 0, 0]);
  });

  test('shifts its view', async () => {
    const view = { ...overhead(), shift: [3, 2] as const };
    expect((await render(sceneOf([card(2, 3, 2)], view))).mean()).toBe(1);
  });

  test('sees nothing before its near plane', async () => {
    const seen = async (near: number) =>
      (await render(sceneOf([card(9)], camera([0, 0, 2], [0, 0, 0], { near })))).mean();
    expect([await seen(1.99), await seen(2.01)]).toEqual([1, 0]);
  });

  test('is sharp at the focus distance, and blurs by its aperture elsewhere', async () => {
    const view = (focusDistance: number) =>
      camera([0, 0, 2], [0, 0, 0], { apertureRadius: 1, focusDistance, halfHeight: 1e-3 });
    expect((await render(sceneOf([card(0.5)], view(2)))).mean()).toBe(1);
    // Halfway to the focus, the beam is a disk of radius 1/2.
    expectWithin((await render(sceneOf([card(0.5)], view(4)), { spp: 256 })).mean(), 0.25 / (Math.PI / 4));
  });
});

describe('a pixel filter spreads an edge by its own integral', () => {
  const harris = (x: number) =>
    [0.35875, 0.48829, 0.14128, 0.01168].reduce((sum, a, k) => sum + a * Math.cos((2 * Math.PI * k * x) / 3), 0);
  test.each<[Filter, number, (x: number) => number]>([
    ['box', 0.5, () => 1],
    ['tent', 1, (x) => 1 - Math.abs(x)],
    ['gaussian', 1.5, (x) => Math.exp(-2 * x * x)],
    ['blackman-harris', 1.5, harris],
  ])('%s', async (filter, radius, weight) => {
    const offsets = Array.from({ length: 3000 }, (_, i) => radius * ((i + 0.5) / 1500 - 1));
    const beyond = (edge: number) => mean(offsets.map((x) => (x > edge ? weight(x) : 0))) / mean(offsets.map(weight));
    const picture = await render(sceneOf([card(20, 10.2)], overhead(0.5)), { width: 5, height: 1, spp: 2048, filter });
    for (let x = 0; x < 5; x++) expect(picture.at(x, 0)).toBeCloseTo(beyond(0.2 - (x - 2)), 2);
  });
});

test('noise on a smooth integrand falls faster than for random samples, and pixels are independent', async () => {
  const lamp = { mesh: square(1), material: lambert(0, { emissive: grey(1) }), at: place([1, 0, 1]) };
  const scene = sceneOf([{ mesh: square(9), material: lambert(1) }, lamp], overhead(1e-4, 0.1));
  const deviations = async (spp: number) => {
    const values = (await render(scene, { spp, bounces: 0, width: 24, height: 24 })).channel();
    const average = mean(values);
    return values.map((value) => value - average);
  };
  const [few, many] = [await deviations(4), await deviations(256)];
  const covariance = (values: number[], lag: number) =>
    mean(values.map((value, i) => value * values[(i + lag) % values.length]));
  expect(covariance(few, 0) / covariance(many, 0)).toBeGreaterThan(3 * 64);
  for (const lag of [1, 24]) expect(Math.abs(covariance(few, lag) / covariance(few, 0))).toBeLessThan(0.15);
});

test('a transparent background leaves premultiplied colour, and still lights the scene', async () => {
  const scene = sceneOf([{ mesh: square(1), material: lambert(0.5) }], overhead(), { sky: 1 });
  const picture = await render(scene, { transparentBackground: true });
  expect([picture.at(0, 0), picture.mean(3), (await render(scene)).mean(3)]).toEqual([0, 0.25, 1]);
  expectWithin(picture.mean(), 0.125);
});

test('AOVs follow the colour in a fixed order', async () => {
  const slope = { mesh: square(1), material: lambert([0.25, 0.5, 0.75]), at: place([0, 0, 0], [0, Math.asin(0.6), 0]) };
  const scene = sceneOf([slope], camera([0, 0, 3], [0, 0, 0]));
  const picture = await render(scene, { width: 15, height: 15, aovs: ['depth', 'normal', 'albedo'] });
  // Depth is no sum, though `at` divides it by the samples.
  for (const [i, expected] of [0.25, 0.5, 0.75, 0.6, 0, 0.8, 3 / 64].entries()) {
    expect(picture.at(7, 7, 4 + i)).toBeCloseTo(expected, 4);
    expect(picture.at(0, 0, 4 + i)).toBe(0);
  }
});

test('a shadow catcher records how much light the scene takes from it', async () => {
  const things = [
    { mesh: square(100), material: lambert(0.5, { shading: 'shadow-catcher' }) },
    { mesh: ball(64), material: lambert(0), at: place([0, 0, 2]) },
  ];
  const picture = await render(sceneOf(things, overhead(1e-3, 0.1), { sky: 1 }), {
    aovs: ['shadow'],
    spp: 4096,
    transparentBackground: true,
  });
  expect([picture.mean(0), picture.mean(3), picture.mean(4)]).toEqual([0, 0, 1]);
  // Shadows fade out at the picture's edge.
  const middle = (channel) => {
    return [-2, -1, 0, 1].flatMap((i) => [-2, -1, 0, 1].map((j) => picture.at(8 + i, 8 + j, channel)));
  };
  const sum = (values) => values.reduce((a, b) => a + b);
  expectWithin(sum(middle(6)) / sum(middle(5)), 0.75);
});

test('adaptive sampling spends its work where the noise is, and keeps the brightness', async () => {
  const things = [{ mesh: ball(16), material: lambert(0.8), at: [place([-1, 0, 0]), place([1, 0, 0])] }];
  const scene = sceneOf(things, overhead(3), { sky: 1 });
  const [full, loose, tight] = await Promise.all(
    [undefined, 0.03, 0.002].map((noise) => render(scene, { spp: 512, noise })),
  );
  expect(loose.work).toBeLessThan(full.work / 4);
  expect(tight.work).toBeGreaterThan(2 * loose.work);
  expectWithin(loose.mean(), full.mean());
  expect(loose.mean(3)).toBe(1);
});

test.each([
  { width: 0 },
  { height: 1e6 },
  { spp: 1.5 },
  { bounces: -1 },
  { seed: Number.NaN },
  { filter: 'lanczos' },
  { clamp: 0 },
  { noise: -1 },
])('the setting %o is refused by name', (change) => {
  const [[name, value]] = Object.entries(change);
  const refusal = expect.objectContaining({ badInput: true, message: expect.stringContaining(`${name} is ${value}`) });
  expect(() => checkSettings({ ...SETTINGS, ...change })).toThrow(refusal);
});
