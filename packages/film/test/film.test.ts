import { Film, quantize, TONE_MAPPINGS, toFloats } from '@rayfabric/film';
import { Color } from 'three';
import { expect, test } from 'vitest';
import { frameOf } from './support.js';

const uniform = (pixel, look, aovs = []) =>
  new Film(
    frameOf(1, 1, () => pixel),
    aovs,
    look,
  );
const bytes = (picture) => [...quantize(picture, 8, 4)];
const displayed = (rgb, look) =>
  new Color(...toFloats(uniform([...rgb, 1], look).display()).slice(0, 3)).convertSRGBToLinear().toArray();
const closeTo = (values, digits) => values.map((value) => expect.closeTo(value, digits));

test('with no tone mapping, the display is sRGB of the exposed radiance', () => {
  for (const grey of [0, 0.0005, 0.0016, 0.09, 0.4]) {
    expect(displayed([grey, grey, grey], { toneMapping: 'none', exposure: 1 })[0]).toBeCloseTo(2 * grey, 5);
  }
});

test('PBR Neutral shows a base colour exactly, less the Fresnel reflection, and compresses the rest', () => {
  expect(displayed([0.54, 0.24, 0.14])).toEqual(closeTo([0.5, 0.2, 0.1], 4));
  // Peak 1: 1 - 0.24² / 0.48.
  expect(displayed([1.04, 1.04, 1.04])).toEqual(closeTo([0.88, 0.88, 0.88], 4));
});

test.each([
  ['agx', 0.215],
  ['aces', 0.213],
])('%s puts middle grey at %f', (toneMapping, grey) => {
  expect(displayed([0.18, 0.18, 0.18], { toneMapping })).toEqual(closeTo([grey, grey, grey], 2));
});

test.each(TONE_MAPPINGS)('%s rises from black to white and keeps red red', (toneMapping) => {
  const ramp = Array.from(
    { length: 40 },
    (_, i) => bytes(uniform([1, 1, 1, 1], { toneMapping, exposure: i - 25 }).display())[1],
  );
  expect(ramp).toEqual(ramp.toSorted((a, b) => a - b));
  expect(ramp[0]).toBe(0);
  expect(ramp.at(-1)).toBeGreaterThan(253);
  const [red, green, blue] = displayed([0.5, 0.02, 0.02], { toneMapping });
  expect(red).toBeGreaterThan(4 * Math.max(green, blue));
});

test('the linear picture ignores exposure and tone mapping', () => {
  expect([...toFloats(uniform([5, 0.25, 0, 1], { exposure: 3, toneMapping: 'aces' }).linear())]).toEqual([
    5, 0.25, 0, 1,
  ]);
});

test('an edge pixel keeps the colour of its surface, with straight alpha', () => {
  const [r, g, b] = bytes(uniform([2, 0.5, 0.25, 1]).display());
  expect(bytes(uniform([1, 0.25, 0.125, 0.5], { transparent: true }).display())).toEqual([r, g, b, 128]);
});

test('a backdrop shows as given under any exposure and curve', () => {
  const backdrop = new Color('#3366cc').toArray();
  expect(bytes(uniform([0, 0, 0, 0], { backdrop, exposure: 4, toneMapping: 'agx' }).display())).toEqual([
    0x33, 0x66, 0xcc, 255,
  ]);
});

test('a shadow catcher darkens the backdrop by the share of light that it loses', () => {
  const pixel = [0, 0, 0, 0, 7, 1, 2, 0.5];
  expect([...toFloats(uniform(pixel, { backdrop: [1, 1, 1] }, ['shadow', 'depth']).linear())]).toEqual([
    0.25, 0.25, 0.25, 1,
  ]);
  expect(toFloats(uniform(pixel, { transparent: true }, ['depth', 'shadow']).linear())[3]).toBe(0.75);
});

test('passes are read from their own channels', () => {
  const film = new Film(
    frameOf(2, 1, (x) => [9, 9, 9, 1, 1, 0, 0, 0, -1, 1, 2 + 6 * x]),
    ['albedo', 'normal', 'depth'],
  );
  expect(bytes(film.display('albedo')).slice(0, 3)).toEqual([255, 0, 0]);
  expect(bytes(film.display('normal')).slice(0, 3)).toEqual([128, 0, 255]);
  expect(bytes(film.display('depth'))).toEqual([64, 64, 64, 255, 255, 255, 255, 255]);
  expect(toFloats(film.linear('depth'))[4]).toBe(film.frame.sums.at(-1));
});

test('automatic exposure brings a room to middle grey despite a lamp and a void', () => {
  const grey = (x) => (x < 30 ? 0 : x < 97 ? 0.18 / 32 : 5000);
  const film = new Film(
    frameOf(100, 1, (x) => [grey(x), grey(x), grey(x), 1]),
    [],
    { exposure: 'auto' },
  );
  expect(film.exposure).toBeCloseTo(5, 4);
  expect(film.exposureFault()).toBeUndefined();
});

test.each([
  [0, 'black'],
  [0.0005, 'dark'],
  [0.05, undefined],
  [1, undefined],
  [300, 'blown-out'],
])('a frame of %f is judged %s', (grey, fault) => {
  expect(uniform([grey, grey, grey, 1]).exposureFault()).toBe(fault);
});
