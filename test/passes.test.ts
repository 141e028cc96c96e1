// Passes and motion blur, against what the scene's geometry implies.
import * as T from 'three';
import { describe, expect, test } from 'vitest';
import { usePictures } from './support/pictures.js';
import { flatCamera, glass, matte, mirror, placed, sceneOf, thing, unlit, wall } from './support/three.js';

const draw = usePictures();
const SIDE = 40;
const PICTURE = { width: SIDE, height: SIDE, camera: flatCamera(), env: [0, 0, 0] };
const pixelOf = (floats, x, y) => [...floats.subarray(4 * (y * SIDE + x), 4 * (y * SIDE + x) + 4)];
const close = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));
const square = (material = unlit(), properties = {}) =>
  thing(new T.PlaneGeometry(1, 1), material, [0, 0, 1], properties);

test('every depth is one that was hit, wherever the picture has any alpha', async () => {
  const scene = sceneOf(square().rotateZ(0.3), thing(new T.CircleGeometry(1.5), unlit(), [0.3, 0, -2]));
  const { image, pixels } = await draw(scene, { ...PICTURE, filter: 'gaussian', transparent: true, passes: ['depth'] });
  const depths = pixels.map((_, pixel) => Number(image.toFloats('depth')[4 * pixel].toFixed(3)));
  expect(new Set(depths)).toEqual(new Set([0, 9, 12]));
  expect(pixels.filter(([, , , alpha], pixel) => alpha > 0 && depths[pixel] === 0)).toEqual([]);
});

test("position is that of the pixel's centre, however far out the scene lies", async () => {
  const scene = sceneOf(placed(wall().rotateY(Math.PI / 4), [4096, 0, 0]));
  const camera = flatCamera().translateX(4096);
  const { image } = await draw(scene, { ...PICTURE, camera, passes: ['position', 'depth'] });
  expect(pixelOf(image.toFloats('position'), 30, 5)).toEqual(close([4097.05, 1.45, -1.05, 1], 2));
  expect(pixelOf(image.toFloats('depth'), 30, 5)[0]).toBeCloseTo(11.05, 3);
});

test.each([{}, { floor: true, backdrop: '#e04060' }])(
  'the four passes of light add up to the picture with %j',
  async (options) => {
    const materials = [matte(), mirror(), glass(), matte({ color: 'black', emissive: 'white' })];
    const balls = materials.map((material, n) => thing(new T.SphereGeometry(0.45), material, [n - 1.5, 0, 0]));
    const passes = ['emission', 'diffuse', 'specular', 'transmission'];
    const plastic = thing(new T.SphereGeometry(0.45), new T.MeshStandardMaterial({ roughness: 0.3 }), [0, 1, 0]);
    const { image } = await draw(sceneOf(...balls, plastic), { ...PICTURE, env: 'studio', passes, ...options });
    const [picture, ...parts] = [undefined, ...passes].map((pass) => image.toFloats(pass));
    const errors = picture.map((value, at) =>
      at % 4 === 3 ? 0 : Math.abs(parts.reduce((sum, part) => sum + part[at], 0) - value),
    );
    expect(Math.max(...errors)).toBeLessThan(1e-4);
    const litIn = (x, y) => passes.filter((_, part) => pixelOf(parts[part], x, y)[0] > 0);
    expect([litIn(5, 20), litIn(15, 20), litIn(20, 10)]).toEqual([['diffuse'], ['specular'], ['diffuse', 'specular']]);
    expect([litIn(35, 20), litIn(25, 20).includes(options.floor ? 'emission' : 'transmission')]).toEqual([
      ['emission'],
      true,
    ]);
  },
);

test("the floor's shadow and the model's alpha add up to the picture's", async () => {
  const options = { width: SIDE, height: SIDE, floor: true, transparent: true, passes: ['alpha', 'shadow'] };
  const { image, pixels } = await draw(sceneOf(thing(new T.SphereGeometry(), matte())), options);
  const [alpha, shadow] = options.passes.map((pass) => image.toFloats(pass));
  expect(pixels.map((_, pixel) => alpha[4 * pixel] + shadow[4 * pixel])).toEqual(
    close(pixels.map((pixel) => pixel[3])),
  );
  expect([pixelOf(alpha, 20, 20)[0], pixelOf(shadow, 20, 20)[0]]).toEqual([1, 0]);
  expect(pixels.filter((_, pixel) => alpha[4 * pixel] === 0 && shadow[4 * pixel] > 0.1).length).toBeGreaterThan(20);
});

test("Cryptomatte has the specification's ids, ranked by coverage", async () => {
  const scene = sceneOf(
    Object.assign(wall(), { name: 'равнина' }),
    square(unlit(), { name: 'hello' }).translateX(0.025),
  );
  const { image } = await draw(scene, { ...PICTURE, spp: 64, passes: ['cryptomatte'] });
  // These two are the reference implementation's own test values.
  const [hello, plain] = [6.07056271024e-17, -1.31926312124e-25].map(Math.fround);
  expect(pixelOf(image.toFloats('cryptomatte'), 15, 20)).toEqual([hello, 0.75, plain, 0.25]);
  expect(pixelOf(image.toFloats('cryptomatte'), 25, 20)).toEqual([plain, 0.75, hello, 0.25]);
});

describe('motion', () => {
  const playing = (scene, track) => Object.assign(scene, { animations: [new T.AnimationClip('clip', 1, [track])] });
  const slide = (name, z) => new T.VectorKeyframeTrack(`${name}.position`, [0, 1], [-5, 0, z, 5, 0, z]);
  const bending = () => {
    const mesh = square(unlit(), { name: 'mover' });
    const { position } = mesh.geometry.translate(-5, 0, 0).attributes;
    mesh.geometry.morphAttributes.position = [position.clone().applyMatrix4(new T.Matrix4().makeTranslation(10, 0, 0))];
    mesh.updateMorphTargets();
    return {
      scene: playing(sceneOf(mesh), new T.NumberKeyframeTrack('mover.morphTargetInfluences[0]', [0, 1], [0, 1])),
      right: 10,
    };
  };
  /** In each, the square passes the middle at half a second, and moves ten pixels in a frame. */
  const MOVES = {
    'an object': () => ({ scene: playing(sceneOf(square(unlit(), { name: 'mover' })), slide('mover', 1)), right: 10 }),
    'a morph': bending,
    'the camera': () => {
      const camera = Object.assign(flatCamera(), { name: 'eye' });
      return { scene: playing(sceneOf(square(), camera), slide('eye', 10)), camera, right: -10 };
    },
  };
  const AT = { ...PICTURE, time: 0.5, fps: 10 };

  test.each(Object.keys(MOVES))('of %s gives its vector, and a streak that is a triangle', async (name) => {
    const { scene, camera = PICTURE.camera, right } = MOVES[name]();
    const { image, at } = await draw(scene, { ...AT, camera, shutter: 1, spp: 128, passes: ['motion'] });
    expect(pixelOf(image.toFloats('motion'), 20, 20)).toEqual(close([right, 0, 0, 1], 3));
    const columns = [8, 12, 15, 19, 24, 28, 31];
    const streak = columns.map((x) => at((x + 0.5) / SIDE, 0.5, 0)[0]);
    expect(streak).toEqual(
      close(
        columns.map((x) => Math.max(0, 1 - Math.abs(x + 0.5 - 20) / 10)),
        1,
      ),
    );
  });

  test('of a turn is measured at each point, and upwards', async () => {
    const turn = new T.NumberKeyframeTrack('mover.rotation[z]', [0, 1], [0, 5 * Math.PI]);
    const scene = playing(sceneOf(Object.assign(wall(), { name: 'mover' })), turn);
    const { image } = await draw(scene, { ...AT, time: 0, passes: ['motion'] });
    expect(pixelOf(image.toFloats('motion'), 29, 19)).toEqual(close([-0.5 - 9.5, 9.5 - 0.5, 0, 1], 3));
  });

  test("does not blur a clip's end into its start", async () => {
    const { scene } = MOVES['an object']();
    const { share } = await draw(scene, { ...AT, time: 1, shutter: 1, camera: flatCamera().translateX(-5) });
    expect(share(([red]) => red > 0)).toBe(0);
  });
});
