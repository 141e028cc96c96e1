// Solid glass, lights with a size and objects that only some rays see, against closed forms.
import { join } from 'node:path';
import * as T from 'three';
import { describe, expect, test } from 'vitest';
import { ROOT } from './support/command.js';
import { usePictures } from './support/pictures.js';
import { flatCamera, glass, matte, mirror, placed, sceneOf, thing, unlit, wall } from './support/three.js';

const draw = usePictures();
const DARK = { env: [0, 0, 0], width: 16, height: 16, bounces: 0 };
/** A white wall that faces it has a radiance of 1. */
const sun = (position = [0, 0, 1], userData = {}) =>
  placed(new T.DirectionalLight('white', Math.PI), position, { userData });
const ball = (material, position = undefined, properties = {}) =>
  thing(new T.SphereGeometry(1, 48, 24), material, position, properties);
const mean = async (scene, options = {}) =>
  (await draw(scene, { ...DARK, camera: flatCamera(1), ...options })).at(0.5, 0.5, 8);
const near = (value, tolerance = 0.01) =>
  expect.toSatisfy((actual) => Math.abs(actual - value) <= tolerance * (value || 1));

describe('a solid pane', () => {
  const pane = (options = {}) => thing(new T.BoxGeometry(), glass(options), [0, 0, 2]);
  const under = (material, light, options = {}) => {
    const slab = pane(material);
    slab.scale.set(30, 30, 0.1);
    return mean(sceneOf(wall(matte(), 6), slab, light), { spp: 64, ...options });
  };

  test.each([0, 45, 70])('passes (1 − R) / (1 + R) of a sun at %i°', async (degrees) => {
    const [sine, cosine] = [Math.sin, Math.cos].map((f) => f((degrees * Math.PI) / 180));
    const reflectance = 0.04 + 0.96 * (1 - cosine) ** 5;
    expect((await under({}, sun([sine, 0, cosine])))[0]).toEqual(
      near((cosine * (1 - reflectance)) / (1 + reflectance), 1e-3),
    );
  });

  test('absorbs along the refracted path', async () => {
    const absorbing = { attenuationColor: new T.Color(0.5, 1, 1), attenuationDistance: 0.1 };
    const [red, green] = await under(absorbing, sun([Math.sqrt(3), 0, 1]));
    expect(red / green).toEqual(near(0.5 ** (1 / Math.sqrt(1 - 0.75 / 2.25))));
  });

  test('passes as much of a sun with a size, which paths find too', async () => {
    expect((await under({}, sun([0, 0, 1], { sunAngle: 40 }), { spp: 256 }))[0]).toEqual(near(0.96 / 1.04));
  });

  test('loses nothing in a white furnace', async () => {
    expect((await under({}, new T.Group(), { env: [1, 1, 1], bounces: 30 }))[0]).toEqual(near(1, 0.003));
  });

  test("lets the sun into Blender's room", async () => {
    const file = join(ROOT, 'test/cases/production/solid-pane-blocks-sun.glb');
    const { at } = await draw(file, { ...DARK, width: 48, height: 32 });
    expect(at(0.36, 0.95)[0]).toBeGreaterThan(4 * at(0.75, 0.95)[0]);
  });
});

describe('curved glass', () => {
  const shaded = () => sceneOf(wall(), ball(glass(), [0, 0, 3]), sun());
  const below = { ...DARK, camera: flatCamera(1, 0.2) };

  test('shuts out a sun with no size, and says so', async () => {
    const { at, warnings } = await draw(shaded(), below);
    expect([at(0.5, 0.5)[0], warnings]).toEqual([
      0,
      expect.arrayContaining([expect.stringContaining('--glass-shadows straight')]),
    ]);
  });

  test('passes it with straight shadows', async () => {
    const { at, warnings } = await draw(shaded(), { ...below, glassShadows: 'straight' });
    expect([at(0.5, 0.5)[0], warnings]).toEqual([near(0.96 / 1.04), []]);
  });

  test('has a budget of its own, so that nested thick shells vanish in a furnace', async () => {
    const shells = [1.9, 1.5, 1.1, 0.7].flatMap((radius) => [
      thing(new T.SphereGeometry(radius, 48, 24), glass()),
      thing(new T.SphereGeometry(radius - 0.25, 48, 24), glass({ side: T.BackSide })),
    ]);
    expect((await mean(sceneOf(...shells), { camera: flatCamera(), env: [1, 1, 1], bounces: 8 }))[0]).toEqual(near(1));
  });
});

describe('glass shows what the camera would see behind it', () => {
  const middle = { width: 16, height: 16, spp: 64, camera: flatCamera(10, 0.1) };
  const PASSED = 0.96 / 1.04;

  test.each([0, 0.3])('a background, at roughness %f, while a mirror shows the environment', async (roughness) => {
    const sky = new T.DataTexture(
      new Float32Array(4 * 32).map((_, at) => Number(at % 4 !== 2)),
      8,
      4,
      T.RGBAFormat,
      T.FloatType,
    );
    const before = (material) =>
      Object.assign(sceneOf(ball(material)), { environment: sky, background: new T.Color(0, 0, 1) });
    const [red, , blue] = (await draw(before(glass({ roughness })), middle)).at(0.5, 0.5, 8);
    expect([red + blue, blue]).toEqual([near(1, 0.02), near(0.96, 0.02)]);
    expect((await draw(before(mirror()), middle)).hueAt(0.5, 0.5)).toBe('yellow');
  });

  test('a backdrop, in its own tint', async () => {
    const tinted = sceneOf(ball(glass({ color: new T.Color(1, 0.5, 1) })));
    const [red, green, blue] = (await draw(tinted, { ...middle, env: [0, 0, 0], backdrop: [1, 1, 0] })).at(0.5, 0.5, 8);
    expect([red, green, blue]).toEqual([near(0.96, 0.02), near(PASSED * 0.5 + 0.037 * 0.5, 0.03), 0]);
  });

  test("the floor's shadow", async () => {
    const lid = thing(new T.BoxGeometry(1, 0.1, 4), matte(), [0, 1, 0]);
    const slab = thing(new T.BoxGeometry(6, 0.1, 4), glass(), [0, 0.2, 0]);
    const scene = sceneOf(lid, slab, thing(new T.BoxGeometry(0.1, 0.1, 0.1), matte(), [2.9, 0, 1.9]), sun([-1, 1, 0]));
    const above = { lookFrom: [0, 9, 0.001], lookAt: [0, 0, 0], fov: 30, env: [0, 0, 0], floor: true };
    const { at } = await draw(scene, above);
    expect([at(0.25, 0.5)[0] > 0.85, at(0.74, 0.5)[0] < 0.1]).toEqual([true, true]);
  });
});

describe('a light with a size', () => {
  const lamp = (lightRadius) =>
    placed(new T.PointLight('white', 4 * Math.PI), [0, 0, 2], { userData: { lightRadius } });
  const spot = { camera: flatCamera(0.1, 0.01), spp: 64 };

  test.each([
    ['a sun', () => [sun([0, 0, 1], { sunAngle: 30 })]],
    ['a lamp', () => [lamp(1.2)]],
    ['forty lamps', () => Array.from({ length: 40 }, () => Object.assign(lamp(0.8), { intensity: Math.PI / 10 }))],
  ])('brings what it would without: %s', async (_, lights) => {
    expect((await mean(sceneOf(wall(), ...lights()), spot))[0]).toEqual(near(1));
  });

  test('lights a wall when its centre has set', async () => {
    const radius = Math.PI / 12;
    const half = (radius - Math.sin(radius) * Math.cos(radius)) / (Math.PI * Math.sin(radius) ** 2);
    expect((await mean(sceneOf(wall(), sun([1, 0, 0])), { ...spot, sunAngle: 30, spp: 256 }))[0]).toEqual(
      near(half, 0.02),
    );
  });

  test("gives half its light at a shadow's edge", async () => {
    const screen = thing(new T.PlaneGeometry(4, 4), matte(), [2, 0, 0.5]);
    expect((await mean(sceneOf(wall(), screen, lamp(0)), { ...spot, lightRadius: 0.5 }))[0]).toEqual(near(0.5, 0.02));
  });

  test('shows in a mirror, at the radiance that its size implies', async () => {
    expect((await mean(sceneOf(wall(mirror()), lamp(0.5)), spot))[0]).toEqual(near(4 / 0.25));
  });

  test('that is round gives the closed form of a disk', async () => {
    const disk = placed(new T.RectAreaLight('white', 1, 2, 2), [0, 0, 1], { userData: { round: true } });
    expect((await mean(sceneOf(wall(), disk), spot))[0]).toEqual(near(0.5));
  });
});

describe('an object', () => {
  const red = (userData, position = [0, 0, 3]) => ball(matte({ color: 'red' }), position, { userData });
  const above = { camera: flatCamera(10, 0.2) };
  const beneath = { camera: flatCamera(1, 0.2) };

  test('hidden from the camera still casts its shadow', async () => {
    expect((await mean(sceneOf(wall(), red({ hiddenFrom: 'camera' }), sun()), above))[0]).toBe(0);
  });

  test.each([
    ['a sun', [0, 0, 0]],
    ['an even sky', [1, 1, 1]],
  ])('hidden from shadows does not dim %s', async (_, env) => {
    const scene = sceneOf(wall(), red({ hiddenFrom: ['shadows'] }, [0, 0, 2.1]), sun());
    expect((await mean(scene, { ...beneath, env, bounces: 2, spp: 64 }))[1]).toEqual(near(1 + env[0]));
  });

  test.each([
    [{}, 0],
    [{ hiddenFrom: 'Reflections' }, 1],
  ])('with %j leaves a mirror %i of the sky', async (userData, green) => {
    expect((await mean(sceneOf(wall(mirror()), red(userData)), { ...beneath, env: [1, 1, 1] }))[1]).toEqual(
      near(green),
    );
  });

  test('that is a holdout cuts a hole in what is behind it', async () => {
    const { at } = await draw(sceneOf(wall(unlit()), red({ holdout: true })), {
      camera: flatCamera(),
      transparent: true,
    });
    expect([at(0.5, 0.5), at(0.1, 0.1)]).toEqual([
      [0, 0, 0, 0],
      [1, 1, 1, 1],
    ]);
  });
});
