import { PlaneGeometry } from 'three';
import { describe, expect, test } from 'vitest';
import { expectWithin, useTracer } from './support/render.js';
import {
  ball,
  camera,
  cube,
  grey,
  lambert,
  meshOf,
  overhead,
  place,
  sceneOf,
  square,
  unlit,
} from './support/scenes.js';

const { render } = useTracer();
const floor = { mesh: square(1000), material: lambert(0.5) };
/** Sees only the floor's centre, from under anything above it. */
const spot = overhead(1e-3, 0.01);
const FACING_DOWN = [Math.PI, 0, 0] as const;
const sun = { kind: 'directional', direction: [0, 0, -1], lux: grey(Math.PI) } as const;

describe('closed forms hold within 1%', () => {
  test('a convex body under a uniform sky shows its albedo', async () => {
    const picture = await render(
      sceneOf([{ mesh: ball(32, false), material: lambert(0.6) }], overhead(0.5), { sky: 2 }),
    );
    expectWithin(picture.mean(), 1.2);
  });

  test('white bodies vanish in a white furnace, however they shade each other', async () => {
    const things = [
      { mesh: ball(16), material: lambert(1), at: [place([-1, 0, 0]), place([1, 0, 0])] },
      { mesh: square(6), material: lambert(1), at: place([0, 0, -1]) },
    ];
    expectWithin((await render(sceneOf(things, overhead(2), { sky: 1 }), { bounces: 64 })).mean(), 1);
  });

  test.each([0, 1, 3, 64])('a glowing box sums a geometric series over %i bounces', async (bounces) => {
    const box = { mesh: cube(), material: lambert(0.7, { emissive: grey(1) }) };
    const picture = await render(sceneOf([box], camera([0, 0, 0], [1, 0.3, 0.2])), { bounces, spp: 128 });
    expectWithin(picture.mean(), (1 - 0.7 ** (bounces + 2)) / (1 - 0.7));
  });

  test('a directional light follows the cosine', async () => {
    const lights = [{ ...sun, direction: [0.6, 0, -0.8] as const }];
    expectWithin((await render(sceneOf([floor], spot, { lights }))).mean(), 0.5 * 0.8);
  });

  test('a point light follows the inverse square', async () => {
    const lights = [{ kind: 'point', position: [3, 0, 4], candela: grey(100), range: Infinity, decay: 2 } as const];
    expectWithin((await render(sceneOf([floor], spot, { lights }))).mean(), ((0.5 / Math.PI) * 100 * 0.8) / 25);
  });

  test.each([
    [0.1, false],
    [1, false],
    [1, true],
    [20, false],
  ])('a square lamp of half-side %f gives its form factor (shared: %s)', async (half, moving) => {
    const material = lambert(0, { emissive: grey(3), doubleSided: false });
    const lamp = { mesh: square(2 * half, 3), material, at: place([0, 0, 1], FACING_DOWN), moving };
    const sine = half / Math.hypot(1, half);
    const formFactor = (4 / Math.PI) * sine * Math.atan(sine);
    expectWithin((await render(sceneOf([floor, lamp], spot))).mean(), 0.5 * 3 * formFactor);
  });

  test('a black ball hides its share of the sky', async () => {
    const shade = { mesh: ball(128), material: lambert(0), at: place([0, 0, 2]) };
    expectWithin((await render(sceneOf([floor, shade], spot, { sky: 1 }))).mean(), 0.5 * (1 - 1 / 4));
  });

  test("a volume follows Beer's law", async () => {
    const clear = { transmission: 1, thickness: 1, roughness: 0, ior: 1.0001 };
    const material = lambert(1, { ...clear, attenuationColor: grey(0.5), attenuationDistance: 1 });
    expectWithin((await render(sceneOf([{ mesh: cube(3), material }], overhead(), { sky: 1 }))).mean(), 0.5 ** 3);
  });
});

describe('partly transparent surfaces', () => {
  const veil = (alpha: number, z: number, alphaMode: 'blend' | 'mask' = 'blend') => ({
    mesh: square(100),
    material: lambert(0, { alpha, alphaMode, alphaCutoff: 0.5 }),
    at: place([7, 0, z]),
  });

  test('let the camera through by the product of their transparencies, even in one plane', async () => {
    const picture = await render(sceneOf([veil(0.3, 1), veil(0.5, 2), veil(0.2, 2)], overhead(), { sky: 1 }), {
      spp: 256,
    });
    expectWithin(picture.mean(), 0.7 * 0.5 * 0.8);
  });

  test('cast partial shadows', async () => {
    const picture = await render(sceneOf([floor, veil(0.3, 1), veil(0.5, 2)], spot, { lights: [sun] }), { spp: 256 });
    expectWithin(picture.mean(), 0.5 * 0.7 * 0.5);
  });

  test('when masked, are all there or not at all', async () => {
    const lit = async (alpha: number) =>
      (await render(sceneOf([floor, veil(alpha, 1, 'mask')], spot, { lights: [sun] }))).mean();
    expectWithin(await lit(0.4), 0.5);
    expect(await lit(0.6)).toBe(0);
  });

  test('a pane of long, thin triangles tints the sun once', async () => {
    const mesh = meshOf(new PlaneGeometry(4, 4, 1, 300));
    const pane = {
      mesh,
      material: lambert(0.6, { transmission: 1, roughness: 0 }),
      at: place([0, 0, 2], [0.5, 0.5, 0.8]),
    };
    const ground = { mesh: square(4), material: lambert(0.5) };
    expectWithin(
      (await render(sceneOf([ground, pane], overhead(0.5, 0.01), { lights: [sun] }), { bounces: 0 })).mean(),
      0.3,
      1e-4,
    );
  });

  test.each([0, 4])('a pane tints the sun and the sky once, with %i bounces', async (bounces) => {
    const pane = { mesh: square(1e4), material: lambert(0.6, { transmission: 1, roughness: 0 }), at: place([7, 0, 1]) };
    const picture = await render(sceneOf([floor, pane], spot, { sky: 1, lights: [sun] }), { bounces, spp: 256 });
    expectWithin(picture.mean(), 0.5 * 0.6 * 2);
  });
});

test('an unlit surface shows its colour, whatever the light', async () => {
  const picture = await render(
    sceneOf([{ mesh: square(4), material: unlit(0.25) }], overhead(), { sky: 9, lights: [sun] }),
  );
  expect(new Set(picture.channel())).toEqual(new Set([0.25]));
});

test('the clamp caps indirect light and spares direct light', async () => {
  const box = sceneOf(
    [{ mesh: cube(), material: lambert(0.5, { emissive: grey(8) }) }],
    camera([0, 0, 0], [1, 0.3, 0.2]),
  );
  expectWithin((await render(box, { bounces: 0, clamp: 0.01 })).mean(), 12);
  const clamped = (await render(box, { bounces: 1, clamp: 0.01 })).mean() - (await render(box, { bounces: 0 })).mean();
  expect(clamped).toBeGreaterThan(0);
  expect(clamped).toBeLessThanOrEqual(0.02);
});
