import * as T from 'three';
import { describe, expect, test } from 'vitest';
import { hueOf, usePictures } from './support/pictures.js';

const draw = usePictures();
const matte = (options = {}) => new T.MeshLambertMaterial(options);
const mesh = (geometry, material = matte(), ...at) =>
  new T.Mesh(geometry.translate(at[0] ?? 0, at[1] ?? 0, at[2] ?? 0), material);
const sceneOf = (...objects) => new T.Scene().add(...objects);
const floor = () => mesh(new T.PlaneGeometry(20, 20).rotateX(-Math.PI / 2), matte(), 0, -1, 0);
const room = () => mesh(new T.BoxGeometry(6, 3, 6), matte({ side: T.BackSide, color: 0xbbbbbb }));
const ball = () => mesh(new T.SphereGeometry(0.6), matte({ color: 'red' }));
const sun = () => Object.assign(new T.DirectionalLight('white', 3).translateY(3).translateZ(2));
const cameraAt = (...position) => {
  const camera = new T.PerspectiveCamera(50);
  camera.position.set(...position);
  camera.lookAt(0, 0, 0);
  return camera;
};
const STUDIO = /own light is too little/;

describe('light is added where a survey finds too little', () => {
  test('an ordinary model gets the studio, with a notice and no warning', async () => {
    const { warnings, notices, hueAt } = await draw(sceneOf(ball()));
    expect([warnings, notices, hueAt(0.5, 0.5)]).toEqual([[], [expect.stringMatching(/studio/)], 'red']);
  });

  test.each([undefined, cameraAt(2, 1, 5)])('a lantern with a bright bulb gets it too', async (camera) => {
    const bulb = mesh(new T.SphereGeometry(0.03), matte({ emissive: 'white', emissiveIntensity: 30 }), 0, 1.2, -0.3);
    const { warnings, hueAt } = await draw(sceneOf(mesh(new T.BoxGeometry(1, 2, 1), matte({ color: 'red' })), bulb), {
      camera,
    });
    expect([warnings, hueAt(0.5, 0.5)]).toEqual([[expect.stringMatching(STUDIO)], 'red']);
  });

  test.each([
    ['a room', room, /added at the camera/],
    ['a dome', () => mesh(new T.SphereGeometry(50), new T.MeshBasicMaterial({ color: 0x000010, side: T.BackSide }))],
  ])('a camera inside %s with no light sees the model', async (_, enclosure, warning = undefined) => {
    const { warnings, hueAt } = await draw(sceneOf(enclosure(), ball()), { camera: cameraAt(0, 0, 2.5) });
    expect([hueAt(0.5, 0.5), warnings]).toEqual(['red', warning ? [expect.stringMatching(warning)] : []]);
  });

  test.each([undefined, cameraAt(0, 6, 9)])('a spot light in a dark scene stays as it is', async (camera) => {
    const spot = new T.SpotLight('white', 40, 0, 0.45).translateY(3);
    const { warnings, notices, share } = await draw(sceneOf(floor(), ball(), spot), { camera });
    expect([warnings, notices, share((pixel) => hueOf(pixel) === 'black') > 0.85]).toEqual([[], [], true]);
  });

  test('a room keeps the sun from a camera inside, and the advice works', async () => {
    const [scene, camera] = [sceneOf(room(), ball(), sun()), cameraAt(0, 0, 2.5)];
    const { warnings, share } = await draw(scene, { camera });
    expect([share(([r]) => r > 0), warnings]).toEqual([
      0,
      [expect.stringMatching(/In a trial, --camera-light lit it/)],
    ]);
    expect((await draw(scene, { camera, cameraLight: 1 })).hueAt(0.5, 0.5)).toBe('red');
  });

  test("the scene's lights can be left out", async () => {
    const scene = sceneOf(ball(), new T.AmbientLight('blue', 5));
    expect((await draw(scene, { sceneLights: false })).pixels).toEqual((await draw(sceneOf(ball()))).pixels);
  });
});

describe('single-sided faces', () => {
  const inside = { lookFrom: [0, 0, 2.5], lookAt: [0, 0, 0] };

  test("are decided by the scene's own camera, wherever the flags put it", async () => {
    const scene = sceneOf(room(), ball(), sun());
    expect((await draw(scene, { camera: cameraAt(0, 4, 9), ...inside })).hueAt(0.5, 0.45)).toBe('red');
    const outside = { lookFrom: [0, 4, 9], lookAt: [0, 0, 0] };
    expect((await draw(scene, { camera: cameraAt(0, 0, 2.5), ...outside })).hueAt(0.5, 0.5)).toBe('black');
  });

  test('can be opened or closed by the option, and a closed mesh still casts its shadow', async () => {
    const scene = sceneOf(room(), ball(), new T.DirectionalLight('white', Math.PI));
    const above = { lookFrom: [0, 1, 2.9], lookAt: [0, -1.5, 0], bounces: 1 };
    const opened = await draw(scene, { camera: cameraAt(0, 0, 2.5), backfaces: 'open', ...above });
    expect(opened.at(0.1, 0.9)[1]).toBeCloseTo(new T.Color(0xbbbbbb).g, 2);
    expect(opened.hueAt(0.5, 0.52)).toBe('black');
    expect((await draw(scene, { camera: cameraAt(0, 4, 9), backfaces: 'solid' })).hueAt(0.5, 0.5)).toBe('black');
  });

  test('stay solid about a lamp that lights the room', async () => {
    const scene = sceneOf(room(), ball(), new T.PointLight('white', 9).translateY(1.2));
    const camera = cameraAt(0, 4, 9);
    expect((await draw(scene, { camera })).pixels).toEqual((await draw(scene, { camera, backfaces: 'solid' })).pixels);
  });
});

test.each([
  [/behind the camera/, () => sceneOf(ball()), { lookFrom: [0, 0, 3], lookAt: [0, 0, 9] }],
  [/outside the view/, () => sceneOf(ball()), { lookFrom: [0, 0, 3], lookAt: [9, 0, -3] }],
  [/backs of single-sided/, () => sceneOf(floor()), { lookFrom: [0, -9, 1] }],
  [/wholly transparent/, () => sceneOf(mesh(new T.BoxGeometry(), matte({ transparent: true, opacity: 0 }))), {}],
  [/stray part/, () => sceneOf(ball(), mesh(new T.BoxGeometry(), matte(), 1e6, 0, 0)), {}],
])('a picture of nothing is explained: %s', async (cause, scene, options) => {
  expect((await draw(scene(), options)).warnings).toEqual([expect.stringMatching(cause)]);
});

test("on white, the floor's shadow fades out inside the frame", async () => {
  const { bytes } = await draw(sceneOf(mesh(new T.BoxGeometry(1, 0.4, 1))), {
    floor: true,
    width: 120,
    height: 80,
    spp: 8,
  });
  const reds = [...bytes.filter((_, at) => at % 4 === 0)];
  const isBorder = (at) => at < 120 || at >= 79 * 120 || (at + 1) % 120 < 2;
  expect(new Set(reds.filter((_, at) => isBorder(at)))).toEqual(new Set([255]));
  expect(reds.slice(60 * 120).filter((level) => level < 235).length).toBeGreaterThan(50);
});

test('of surfaces in the same place, the later is seen', async () => {
  const sheet = (color, cuts) =>
    mesh(new T.PlaneGeometry(1, 1, cuts, cuts).rotateY(0.3), new T.MeshBasicMaterial({ color }));
  const { share } = await draw(sceneOf(sheet('red', 1), sheet('blue', 7)), { transparent: true });
  expect([share(([r]) => r > 0), share(([, , b]) => b === 1) > 0.3]).toEqual([0, true]);
});

test('points and lines are drawn in their colours', async () => {
  const through = (...points) => new T.BufferGeometry().setFromPoints(points.map((point) => new T.Vector3(...point)));
  const dots = new T.Points(through([-1, 1, 0], [1, 1, 0]), new T.PointsMaterial({ color: 'red', size: 0.9 }));
  const loop = new T.LineLoop(
    through([-1, -1, 0], [1, -1, 0], [0, 0.5, 0]),
    new T.LineBasicMaterial({ color: 'blue', linewidth: 12 }),
  );
  const camera = new T.OrthographicCamera(-2, 2, 2, -2).translateZ(5);
  const { at } = await draw(sceneOf(dots, loop), { camera, width: 200, height: 200, spp: 1, transparent: true });
  const places = [
    [0.25, 0.25],
    [0.75, 0.25],
    [0.5, 0.75],
    [0.375, 0.5625],
    [0.5, 0.6],
  ];
  expect(places.map(([x, y]) => hueOf(at(x, y, 0)))).toEqual(['red', 'red', 'blue', 'blue', 'black']);
});

test('diffuse transmission passes its share of the light, in its own colour', async () => {
  const leaf = Object.assign(matte({ side: T.DoubleSide }), {
    diffuseTransmission: 0.25,
    diffuseTransmissionColor: new T.Color(1, 0.5, 0),
  });
  const scene = sceneOf(
    mesh(new T.PlaneGeometry(9, 9), leaf),
    new T.DirectionalLight('white', Math.PI).translateY(-1).translateZ(-5),
  );
  const side = async (z) => (await draw(scene, { camera: cameraAt(0, 0, z) })).at(0.5, 0.5, 3);
  expect(await side(2)).toEqual([0.25, 0.125, 0, 1].map((level) => expect.closeTo(level, 3)));
  expect(await side(-2)).toEqual([0.75, 0.75, 0.75, 1].map((level) => expect.closeTo(level, 3)));
  const furnace = await draw(sceneOf(mesh(new T.PlaneGeometry(9, 9), leaf)), {
    camera: cameraAt(0, 0, 2),
    env: [1, 1, 1],
    spp: 64,
  });
  expect(furnace.at(0.5, 0.5, 9)).toEqual([1, 0.875, 0.75, 1].map((level) => expect.closeTo(level, 2)));
});
