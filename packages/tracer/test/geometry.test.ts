import { worldOrigin } from '@rayfabric/tracer/packing';
import { describe, expect, test } from 'vitest';
import { expectWithin, useTracer } from './support/render.js';
import {
  ball,
  camera,
  cube,
  grey,
  lambert,
  overhead,
  place,
  relocated,
  sceneOf,
  square,
  unlit,
} from './support/scenes.js';

const { render } = useTracer();
const TILT = [0.3, 0.5, 0.7] as const;
const sunFrom = (x: number, y: number, z: number) => {
  const length = Math.hypot(x, y, z);
  return [{ kind: 'directional', direction: [-x / length, -y / length, -z / length], lux: grey(Math.PI) } as const];
};

describe.each([
  ['merged', false],
  ['shared', true],
])('%s instances', (_name, moving) => {
  describe.each([
    [1, 0],
    [1e-9, 0],
    [1e9, 0],
    [1, 30],
    [1, 6.4e6],
    [1e-3, 1e9],
  ])('at scale %f, %f from the origin', (size, distance) => {
    const offset = [distance, -0.7 * distance, 0.4 * distance] as const;

    test('do not shadow themselves', async () => {
      const slope = { mesh: square(20, 7), material: lambert(1), at: place([0, 0, 0], [0.3, 0.5, 0]), moving };
      const scene = sceneOf([slope], camera([0, 0, 4], [0, 0, 0]), { lights: sunFrom(0, 0, 1) });
      for (const value of (await render(relocated(scene, size, offset), { spp: 16 })).channel()) {
        expectWithin(value, Math.cos(0.3) * Math.cos(0.5), 1e-4);
      }
    });

    test('let no light into a closed room', async () => {
      const room = { mesh: cube(2, 3), material: lambert(0.9), at: place([0, 0, 0], TILT), moving };
      const scene = sceneOf([room], camera([0, 0, 0], [1, 1, 1]), { sky: 1000, lights: sunFrom(1, 2, 3) });
      expect((await render(relocated(scene, size, offset), { spp: 16 })).mean()).toBe(0);
    });

    test('are lit by a lamp that all but touches the ceiling', async () => {
      const things = [
        { mesh: square(4), material: lambert(1), moving },
        { mesh: square(4), material: lambert(0), at: place([0, 0, 1.0001]), moving },
        { mesh: square(2), material: lambert(0, { emissive: grey(1) }), at: place([0, 0, 1]), moving },
      ];
      const picture = await render(relocated(sceneOf(things, overhead(0.01, 0.5)), size, offset), { spp: 32 });
      expectWithin(picture.mean(), (4 / Math.PI) * Math.SQRT1_2 * Math.atan(Math.SQRT1_2));
    });
  });

  test('keep a thin shadow on a vast floor', async () => {
    const things = [
      { mesh: square(1e4), material: lambert(1), moving },
      { mesh: square(1), material: lambert(0), at: place([0, 0, 0.01]), moving },
    ];
    const picture = await render(sceneOf(things, overhead(0.4, 0.005), { lights: sunFrom(0, 0, 1) }));
    expect(picture.mean()).toBe(0);
  });

  test.each([
    [-1, 1, 1],
    [1, 1, -1],
    [-1, -1, -1],
    [-1, -2, 1],
  ])('look the same from outside when scaled by %i, %i, %i', async (x, y, z) => {
    const view = async (size: [number, number, number]) => {
      const material = lambert(1, { doubleSided: false });
      const things = [{ mesh: ball(16), material, at: place([0, 0, 0], [0, 0, 0], size), moving }];
      return render(sceneOf(things, overhead(0.5), { lights: sunFrom(1, 1, 2) }), { aovs: ['depth'] });
    };
    const [mirrored, plain] = [await view([x, y, z]), await view([Math.abs(x), Math.abs(y), Math.abs(z)])];
    expectWithin(mirrored.mean(), plain.mean());
    expectWithin(mirrored.mean(4), plain.mean(4), 1e-3);
  });

  test('are all drawn, each in its colour and its material', async () => {
    const mesh = square(1);
    const at = [place([-0.5, 0.5, 0]), place([0.5, 0.5, 0]), place([-0.5, -0.5, 0])];
    const things = [
      { mesh, material: unlit(1), at, colors: Float32Array.of(0.25, 0, 0, 0.5, 0, 0, 0.75, 0, 0), moving },
      { mesh, material: unlit(0.125), at: place([0.5, -0.5, 0]), moving },
    ];
    expect((await render(sceneOf(things, overhead()), { width: 2, height: 2 })).channel()).toEqual([
      0.25, 0.5, 0.75, 0.125,
    ]);
  });

  test('vanish when scaled to nothing, and stay when squashed flat', async () => {
    const squashed = (size: number | [number, number, number]) =>
      render(
        sceneOf(
          [{ mesh: cube(4), material: lambert(0.5), at: place([0, 0, 0], [0, 0, 0], size), moving }],
          overhead(),
          { sky: 1 },
        ),
      );
    expect((await squashed(0)).mean()).toBe(1);
    expectWithin((await squashed([1, 1, 0])).mean(), 0.5);
  });

  test('when single-sided, are unseen from behind and still cast shadows', async () => {
    const lid = {
      mesh: square(4),
      material: lambert(0, { doubleSided: false }),
      at: place([0, 0, 1], [Math.PI, 0, 0]),
      moving,
    };
    const ground = { mesh: square(4), material: lambert(1, { emissive: grey(0.25) }), moving };
    expect((await render(sceneOf([lid, ground], overhead(), { lights: sunFrom(0, 0, 1) }))).mean()).toBe(0.25);
  });

  test.each([
    ['their own tangents', 1, 1],
    ['tangents with w = −1', -1, 1],
    ['their own tangents, mirrored', 1, -1],
    ['no tangents', 0, 1],
    ['no tangents, mirrored', 0, -1],
  ])('bend normals the right way with %s', async (_case, w, mirror) => {
    const flat = { ...square(4), normals: Float32Array.from({ length: 12 }, (_, i) => [0, 0, 1][i % 3]) };
    const mesh = w ? { ...flat, tangents: Float32Array.from({ length: 16 }, (_, i) => [1, 0, 0, w][i % 4]) } : flat;
    const image = { width: 1, height: 1, rgba: Uint8Array.of(170, 212, 212, 255) };
    const normal = {
      image,
      srgb: false,
      uvSet: 0,
      transform: [1, 0, 0, 1, 0, 0],
      wrapU: 'repeat',
      wrapV: 'repeat',
      filter: 'linear',
    } as const;
    const things = [
      { mesh, material: lambert(1, { textures: { normal } }), at: place([0, 0, 0], [0, 0, 0], [mirror, 1, 1]), moving },
    ];
    const picture = await render(sceneOf(things, overhead()), { aovs: ['normal'], spp: 1 });
    expectWithin(picture.mean(4), mirror / 3);
    expectWithin(picture.mean(5), ((w || 1) * 2) / 3);
  });
});

test('a mesh whose own coordinates are far away does not shadow itself', async () => {
  const mesh = square(16, 4);
  const far = { ...mesh, positions: mesh.positions.map((value) => value + 2 ** 20) };
  const at = place([0, 0, 0], [0.3, 0.5, 0]).multiply(place([-(2 ** 20), -(2 ** 20), -(2 ** 20)]));
  for (const moving of [false, true]) {
    const things = [
      { mesh: far, material: lambert(1), at, moving },
      { mesh: square(1), material: lambert(0), at: place([0, 0, 0], [0.3, 0.5, 0]).multiply(place([0, 0, -0.001])) },
    ];
    const picture = await render(sceneOf(things, overhead(), { lights: sunFrom(0, 0, 1) }), { spp: 4 });
    expectWithin(picture.mean(), Math.cos(0.3) * Math.cos(0.5), 1e-4);
  }
});

test('degenerate triangles and zero normals leave no mark', async () => {
  const { positions, indices } = square(4);
  const mesh = {
    positions: Float32Array.of(...positions, 0, 0, 1, 0.5, 0.5, 1, 1, 1, 1),
    indices: Uint32Array.of(...indices, 4, 4, 4, 4, 5, 5, 4, 5, 6),
    normals: new Float32Array(21),
    uvs: [],
  };
  const picture = await render(
    sceneOf([{ mesh, material: lambert(0.5, { emissive: grey(0.25) }) }], overhead(), { lights: sunFrom(0, 0, 1) }),
    { spp: 256 },
  );
  expectWithin(picture.mean(), 0.75);
});

test('an empty scene shows the sky', async () => {
  const nothing = {
    mesh: { positions: new Float32Array(), indices: new Uint32Array(), uvs: [] },
    material: lambert(1),
  };
  for (const things of [[], [nothing], [{ ...nothing, moving: true }]]) {
    expect((await render(sceneOf(things, overhead(), { sky: 0.5 }), { spp: 1 })).mean()).toBe(0.5);
  }
});

test('a coarse ball with smooth normals has a smooth shadow edge', async () => {
  const scene = sceneOf([{ mesh: ball(12), material: lambert(1) }], overhead(0.6), { lights: sunFrom(1, 0.3, 0.25) });
  const picture = await render(scene, { width: 48, height: 48, spp: 1, bounces: 0, aovs: ['normal'] });
  const [x, y, z] = [4, 5, 6].map(picture.channel);
  const errors = picture
    .channel()
    .map((value, i) => value - Math.max(0, (x[i] + 0.3 * y[i] + 0.25 * z[i]) / Math.hypot(1, 0.3, 0.25)));
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.05);
});

test('shading normals leak no light through a wall', async () => {
  const mesh = cube();
  const rounded = { ...mesh, normals: mesh.positions };
  const scene = sceneOf([{ mesh: rounded, material: lambert(0.9) }], camera([0, 0, 0], [1, 0.5, 0.2]), {
    sky: 1,
    lights: sunFrom(1, 2, 3),
  });
  expect((await render(scene)).mean()).toBe(0);
});

test('stored meshes fix the origin, unless that would round away something small beside the camera', () => {
  const bounds = { min: [-1e5, 0, -1e5], max: [1e5, 100, 1e5] };
  const terrain = { mesh: { ...square(), stored: { bounds, wholeBounds: bounds } }, material: lambert(1) };
  const pebble = { mesh: ball(4), material: lambert(1), at: place([9e4, 50, 9e4], [0, 0, 0], 0.1) };
  const originFor = (eye) => worldOrigin(sceneOf([terrain, pebble], camera(eye, [0, 0, 0])));
  expect(originFor([8e4, 900, 9e4])).toEqual(originFor([-3e5, 2e5, 0]));
  const [x, , z] = originFor([9e4 + 0.2, 50, 9e4]);
  expect(Math.hypot(x - 9e4, z - 9e4)).toBeLessThan(32);
});
