// Files as scanners, CAD programs and old exporters write them, and three.js code as it is written for a rasteriser.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RAYFABRIC, ROOT, succeed } from './support/command.js';
import { hueOf, usePictures } from './support/pictures.js';

const draw = usePictures();
const file = (name) => join(ROOT, 'test/cases/files', name);
const scene = (name) => join(ROOT, 'test/cases/scenes', `${name}.js`);
const info = async (path) => JSON.parse((await succeed(process.execPath, [RAYFABRIC, 'info', path, '--json'])).stdout);

/** Head on and under an even sky, so that a matte surface shows its own colour. */
const FLAT = { azimuth: 0, elevation: 0, env: [1, 1, 1] };
const QUARTERS = [
  [0.3, 0.3],
  [0.7, 0.3],
  [0.3, 0.7],
  [0.7, 0.7],
];
const quartersOf = (picture) => QUARTERS.map(([x, y]) => picture.hueAt(x, y));
const FOUR_COLOURS = ['red', 'green', 'blue', 'yellow'];
const warningsLike = (pattern) => (pattern ? [expect.stringMatching(pattern)] : []);

describe('files', () => {
  test.each([
    ['tr-one/m.obj'],
    ['texture-exr/m.obj'],
    ['texture-bmp/m.obj'],
    ['mtl-renamed/m.obj', /m\.mtl is read in place/],
    ['mtl-no-usemtl/m.obj'],
    ['mtl-one-library-missing/m.obj', /gone\.mtl/],
    ['texture-in-subfolder/m.obj'],
  ])('%s is an opaque square of four colours', async (name, warning = undefined) => {
    const picture = await draw(file(name), { ...FLAT, transparent: true });
    expect([quartersOf(picture), picture.at(0.3, 0.3)[3]]).toEqual([FOUR_COLOURS, 1]);
    expect(picture.warnings).toEqual(warningsLike(warning));
  });

  test.each([
    ['missing-texture-colour/m.obj', 'red', /gone\.png/],
    ['mtl-comma/m.obj', 'red', /commas/],
    ['bump-option-after/m.obj', 'red'],
    ['texture-dds/m.obj', 'grey', /DDS/],
    ['filename-gbk/m.obj', 'grey', /not UTF-8/],
    ['filename-latin1/m.obj', 'grey', /not UTF-8/],
    ['obj-ind/m.obj', 'grey'],
    ['obj-two-corners/m.obj', 'grey', /:10: .*skipped/],
    ['stl-viscam-colour/m.stl', 'red'],
  ])('%s is a %s square', async (name, hue, warning = undefined) => {
    const picture = await draw(file(name), { ...FLAT, transparent: true });
    expect([quartersOf(picture), picture.warnings]).toEqual([Array(4).fill(hue), warningsLike(warning)]);
  });

  test.each(['ply-float-255/m.ply', 'obj-zbrush-colour/m.obj'])('%s is sRGB 200, 60, 20', async (name) => {
    const albedo = (await draw(file(name), { ...FLAT, passes: ['albedo'] })).image.toBytes('albedo');
    expect([...albedo.subarray(4 * (24 * 48 + 24)).subarray(0, 3)]).toEqual([200, 60, 20]);
  });

  test.each([
    ['ply-crlf-end-header/m.ply', 0],
    ['ply-tristrips/m.ply', -1],
    ['stl-count-zero/m.stl', -1],
  ])('%s has two triangles', async (name, least) => {
    expect(await info(file(name))).toMatchObject({ triangles: 2, bounds: { min: [least, least, 0], max: [1, 1, 0] } });
  });

  test('names that are not UTF-8 stay apart, and so do the textures of a PLY', async () => {
    const names = await draw(file('names-cp1251/m.obj'), FLAT);
    expect([names.hueAt(0.3, 0.5), names.hueAt(0.7, 0.5)]).toEqual(['red', 'blue']);
    const ply = await draw(file('ply-two-textures/m.ply'), FLAT);
    expect([ply.hueAt(0.25, 0.25), ply.hueAt(0.75, 0.75)]).toEqual(['blue', 'red']);
  });

  test('a cut-away room is lit, with its ball', async () => {
    const picture = await draw(file('single-sided-room/m.gltf'), { transparent: true });
    expect(picture.share((pixel) => hueOf(pixel) === 'orange')).toBeGreaterThan(0.01);
    expect(picture.share((pixel) => pixel[3] === 1 && hueOf(pixel) === 'black')).toBe(0);
    expect(picture.warnings).toEqual([]);
  });

  test('an outline is a thin black ring about its ball', async () => {
    const picture = await draw(file('outline-hull/m.gltf'), { width: 96, height: 96, spp: 8 });
    expect(picture.hueAt(0.5, 0.5)).toBe('orange');
    expect(picture.share((pixel) => hueOf(pixel) === 'black')).toSatisfy((share) => share > 0.01 && share < 0.12);
  });

  test('with z up, the cone stands on its base', async () => {
    const { at } = await draw(file('z-up/m.stl'), { up: 'z', elevation: 0, transparent: true });
    const coverage = (y) => [0.36, 0.5, 0.64].map((x) => Math.round(at(x, y, 0)[3]));
    expect([coverage(0.25), coverage(0.85)]).toEqual([
      [0, 1, 0],
      [1, 1, 1],
    ]);
  });

  test('a ball in surveyed coordinates is round', async () => {
    const { share } = await draw(file('utm-obj/m.obj'), {
      ...FLAT,
      projection: 'orthographic',
      margin: 0,
      transparent: true,
    });
    expect(share((pixel) => pixel[3] > 0.5)).toBeCloseTo(Math.PI / 4, 1);
    const { bounds } = await info(file('utm-obj/m.obj'));
    expect(bounds.min).toEqual([512343, 5412343, 228].map((value) => expect.closeTo(value, 1)));
  });

  test.each([
    ['decal-polygon-offset/m.js', [0.45, 0.5]],
    ['decal-coplanar/m.gltf', [0.55, 0.52]],
  ])('the decal of %s is solid', async (name, [x, y]) => {
    const picture = await draw(file(name), { width: 96, height: 96, passes: ['albedo'] });
    const albedo = picture.image.toFloats('albedo');
    const greens = [-2, -1, 0, 1, 2].flatMap((down) =>
      [-2, -1, 0, 1, 2].map(
        (across) => albedo[4 * (96 * (Math.round(96 * y) + down) + Math.round(96 * x) + across) + 1],
      ),
    );
    expect([picture.hueAt(x, y), Math.max(...greens) < 0.05]).toEqual(['red', true]);
  });

  test.each(['two-sided-obj/m.obj', 'cesium-rtc/m.gltf'])('%s is an orange ball', async (name) => {
    const picture = await draw(file(name), { env: [1, 1, 1], transparent: true });
    expect(picture.share((pixel) => pixel[3] === 1 && hueOf(pixel) === 'orange')).toBeGreaterThan(0.45);
    expect(picture.share((pixel) => pixel[3] === 1 && pixel[2] > 0.5 * pixel[0])).toBe(0);
  });

  test("a mask is read from its image's alpha", async () => {
    const { at } = await draw(file('map-d-alpha-channel/m.obj'), { ...FLAT, transparent: true });
    expect([at(0.5, 0.5)[3], at(0.15, 0.15)[3]]).toEqual([1, 0]);
  });

  test('scaling a texture down keeps the colour of its transparent texels', async () => {
    const picture = await draw(file('shrunk-alpha/m.gltf'), { ...FLAT, maxTextureSize: 32 });
    expect(
      [
        [0.12, 0.12],
        [0.88, 0.12],
        [0.12, 0.88],
        [0.88, 0.88],
      ].map(([x, y]) => picture.hueAt(x, y)),
    ).toEqual(FOUR_COLOURS);
  });

  test('a zip archive is named as one', () => expect(draw(file('zip/m.zip'))).rejects.toThrow(/Unzip it/));

  test("an OBJ's points are drawn", async () => {
    const picture = await draw(file('obj-points-message/m.obj'), {
      width: 200,
      height: 200,
      spp: 2,
      transparent: true,
    });
    expect([picture.share((pixel) => pixel[3] === 1) > 0.001, picture.warnings]).toEqual([true, []]);
  });

  test('a float TIFF keeps its radiance, and a layered EXR its colour', async () => {
    const tiff = await draw(file('env-float-tiff/m.gltf'), { env: file('env-float-tiff/x50.tif') });
    expect(Math.max(...tiff.at(0.03, 0.03))).toSatisfy((level) => level > 2.4 && level < 91);
    const exr = await draw(file('env-layered-exr/m.gltf'), { env: file('env-layered-exr/layer.exr') });
    expect([exr.at(0.03, 0.03)[0] > 2 * exr.at(0.03, 0.03)[2], exr.warnings]).toEqual([true, []]);
  });

  test('eight joints all count', async () => {
    const { min, max } = (await info(file('eight-joints/m.gltf'))).bounds;
    expect(Math.hypot(...min.map((least, axis) => (least + max[axis]) / 2))).toBeCloseTo(5, 4);
  });
});

describe('scenes', () => {
  const brightest = ({ pixels }, holds) => Math.max(...pixels.filter(holds).map(([r]) => r));

  test("a knot stands in sunlight under three's Sky", async () => {
    const picture = await draw(scene('sky-addon-black'));
    const [r, , b] = picture.at(0.05, 0.05);
    expect([b > 1.3 * r, picture.warnings]).toEqual([true, []]);
    const knot = await draw(scene('sky-addon-black'), { transparent: true });
    // A sun of 3 lux gives white 3 / π, and the sky adds a little.
    expect(brightest(knot, (pixel) => pixel[3] === 1)).toSatisfy((level) => level > 0.9 && level < 2);
  });

  test('the sun shines through a dome', async () => {
    const [floor] = (await draw(scene('sky-dome-blocks-sun'), { spp: 64 })).at(0.9, 0.9);
    // The sun's 3 lux at a cosine of 2/3, and the ambient 0.5, over π.
    expect(floor).toSatisfy((level) => Math.abs(level / ((2 + 0.5) / Math.PI) - 1) < 0.06);
  });

  test('a light shines out of its bulb', async () => {
    const picture = await draw(scene('bulb-mesh-blocks-light'));
    expect([picture.at(0.15, 0.93)[0] > 0.4, picture.warnings]).toEqual([true, []]);
  });

  test('a ball mirrors a RoomEnvironment', async () => {
    const picture = await draw(scene('room-environment-crash'), { transparent: true });
    const levels = picture.pixels.filter((pixel) => pixel[3] === 1).map(([r]) => r);
    expect([Math.max(...levels) > 10, Math.min(...levels) < 0.3]).toEqual([true, true]);
  });

  test('alphaTest cuts a blended material too', async () => {
    const { at } = await draw(scene('alpha-test-and-blend'), { ...FLAT, transparent: true });
    expect([at(0.3, 0.5), at(0.7, 0.5)]).toEqual([
      [1, 0, 0, 1],
      [0, 0, 0, 0],
    ]);
  });

  test('a plain background is a backdrop', async () => {
    const { at } = await draw(scene('flat-background'));
    expect([at(0, 0.1), at(0.4, 0.9), at(0.6, 0.1), at(0.99, 0.9)].map(hueOf)).toEqual(['red', 'red', 'blue', 'blue']);
  });

  test('a track may name a node with brackets', async () => {
    expect((await info(scene('track-name'))).animations).toMatchObject([{ name: 'a', seconds: 1 }]);
    const { camera } = (await draw(scene('track-name'), { time: 0.5, ...FLAT })).image;
    expect(camera.lookAt[0]).toBeCloseTo(0.5);
  });

  test('glass over a white floor is not called black', async () => {
    const picture = await draw(scene('false-black-warning'), { floor: true });
    expect([picture.warnings, Math.min(...picture.bytes) > 150]).toEqual([[], true]);
  });
});
