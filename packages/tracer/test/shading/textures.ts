import type { FlatMaterial, FlatTexture, TextureSlot, Vector } from '@rayfabric/scene';
import { describe, expect, test } from 'vitest';
import { grey } from '../support/scenes.js';
import { expectNear, shading, textureOf, tilted } from './harness.js';

const { kernel, results, vector, useMaterial, prepare, evaluate } = shading;

const gray = (byte: number) => [byte, byte, byte, 255];
const RAMP = [
  [gray(0), gray(51), gray(102)],
  [gray(153), gray(204), gray(255)],
];

function lookUp(texture: FlatTexture): (u: number, v: number) => number {
  useMaterial({ textures: { baseColor: texture } });
  return (u, v) => {
    kernel.setUvs(u, v, 0, 0, 0, 0, 0, 0);
    return prepare(tilted(0)).albedo[0];
  };
}

test("the kernel's polynomials agree with the true functions", () => {
  for (let x = -20.03; x < 20; x += 0.37) {
    const [input, y] = [Math.fround(x), Math.fround(Math.sin(7 * x) * 9)];
    kernel.functions(input, y);
    const errors = [results[0] - Math.sin(2 * Math.PI * input), results[1] - Math.atan2(y, input)];
    errors.push(results[2] / Math.exp(input) - 1, results[3] - Math.log(Math.abs(input)));
    expectNear(errors, [0, 0, 0, 0], 3e-6);
  }
});

describe('a texture', () => {
  test("has its texels' values at their centres, row 0 first, and blends between them", () => {
    const at = lookUp(textureOf(RAMP));
    expectNear([at(1 / 6, 0.25), at(5 / 6, 0.25), at(0.5, 0.75), at(1 / 3, 0.5)], [0, 0.4, 0.8, 0.4], 1e-5);
  });

  test('does not blend when its filter is nearest', () => {
    const at = lookUp(textureOf(RAMP, { filter: 'nearest' }));
    expectNear([at(0.33, 0.49), at(0.34, 0.49), at(0.34, 0.51)], [0, 0.2, 0.8], 1e-5);
  });

  test.each([
    ['repeat', [0.4, 0.2, 0, 0.2]],
    ['clamp', [0, 0.4, 0.4, 0.4]],
    ['mirror', [0, 0.4, 0.4, 0.2]],
  ] as const)('can %s along u alone', (wrapU, expected) => {
    const at = lookUp(textureOf(RAMP, { wrapU, wrapV: 'clamp' }));
    expectNear([at(-1 / 6, -3), at(1, -3), at(7 / 6, -3), at(101.5, -3)], expected, 1e-4);
  });

  test('stays inside its image whatever the coordinates', () => {
    for (const wrapU of ['repeat', 'clamp', 'mirror'] as const) {
      const at = lookUp(textureOf([[gray(51), gray(51), gray(51)]], { wrapU }));
      for (const u of [Number.NaN, 1e30, -Infinity, 2 ** 24 + 2]) expect(at(u, u)).toBeCloseTo(0.2, 5);
    }
  });

  test('is decoded from sRGB before it is blended', () => {
    const at = lookUp(textureOf([[gray(0), gray(255), gray(128), gray(10)]], { srgb: true }));
    expectNear([at(0.25, 0), at(0.625, 0), at(0.875, 0)], [0.5, 0.21586, 0.003035], 1e-5);
  });

  test('follows its transform', () => {
    expect(lookUp(textureOf(RAMP, { transform: [0, 0.5, 2, 0, 1 / 6, 0.25] }))(1, 1 / 6)).toBeCloseTo(0.8, 5);
  });

  test.each([1, 2, 3])('can read UV set %i', (uvSet) => {
    useMaterial({ textures: { baseColor: textureOf(RAMP, { uvSet }) } });
    kernel.setUvs(0, 0, 0.5, 0.25, 5 / 6, 0.25, 1 / 6, 0.75);
    expect(prepare(tilted(0)).albedo[0]).toBeCloseTo(0.2 * uvSet, 5);
  });
});

describe('each slot reads the channels that glTF gives it', () => {
  const texel = textureOf([[[51, 102, 153, 204]]]);
  const layered: Partial<FlatMaterial> = {
    ...{ baseColor: grey(0.5), metallic: 0.5, transmission: 0.5, clearcoat: 1, clearcoatRoughness: 1 },
    ...{ sheenColor: grey(0.5), sheenRoughness: 1, iridescence: 1 },
  };
  const response = (material: Partial<FlatMaterial>) => {
    useMaterial({ ...layered, ...material });
    prepare(tilted(40));
    return [tilted(-30), tilted(200)].flatMap((wi) => evaluate(wi).value);
  };

  test.each([
    ['baseColor', { baseColor: [0.1, 0.2, 0.3] }],
    ['metallic', { metallic: 0.3 }],
    ['roughness', { roughness: 0.4 }],
    ['specular', { specular: 0.8 }],
    ['specularColor', { specularColor: [0.2, 0.4, 0.6] }],
    ['transmission', { transmission: 0.1 }],
    ['clearcoat', { clearcoat: 0.2 }],
    ['clearcoatRoughness', { clearcoatRoughness: 0.4 }],
    ['sheenColor', { sheenColor: [0.1, 0.2, 0.3] }],
    ['sheenRoughness', { sheenRoughness: 0.8 }],
    ['iridescence', { iridescence: 0.2 }],
    ['iridescenceThickness', { iridescenceThicknessNm: [220, 220] }],
  ] as [TextureSlot, Partial<FlatMaterial>][])('%s', (slot, equivalent) => {
    expectNear(response({ textures: { [slot]: texel } }), response(equivalent), 1e-4);
  });

  test('anisotropy', () => {
    const textured = response({ roughness: 0.4, anisotropy: 1, textures: { anisotropy: texel } });
    const anisotropyRotationRadians = Math.atan2(-0.2, -0.6);
    expectNear(textured, response({ roughness: 0.4, anisotropy: 0.6, anisotropyRotationRadians }), 1e-4);
  });

  test('emissive, which a single-sided surface gives off only in front, and a clear coat dims', () => {
    const lamp = { emissive: grey(10), textures: { emissive: texel } };
    useMaterial(lamp, { ...lamp, doubleSided: true, clearcoat: 1 });
    const emitted = (material: number, wo: Vector) => {
      kernel.emit(material, ...wo);
      return vector(0);
    };
    expectNear(emitted(1, tilted(20)), [2, 4, 6], 1e-5);
    expectNear(emitted(1, tilted(160)), [0, 0, 0], 0);
    expectNear(emitted(2, tilted(180)), [1.92, 3.84, 5.76], 1e-5);
  });

  test('alpha, which is never sRGB, and multiplies the factor and the vertex colour', () => {
    const textures = { baseColor: { ...texel, srgb: true }, alpha: texel };
    const masked = (alphaCutoff: number) => ({ alphaMode: 'mask', alpha: 0.5, alphaCutoff, textures }) as const;
    useMaterial({ alphaMode: 'blend', alpha: 0.5, textures }, masked(0.079), masked(0.081));
    kernel.setColor(1, 1, 1, 0.5);
    expectNear(
      [1, 2, 3].map((material) => kernel.opacityOf(material)),
      [0.08, 1, 0],
      1e-6,
    );
  });
});

describe('a normal map', () => {
  /** (2, 1, 2) / 3, to within a byte. */
  const BUMP = [[[212, 170, 212, 255]]];
  const bumped = (
    tangents: number[],
    texture: Partial<FlatTexture> = {},
    rest: Partial<FlatMaterial> = {},
    view = 0,
  ) => {
    useMaterial({ textures: { normal: textureOf(BUMP, texture) }, ...rest });
    kernel.setTangents(...tangents);
    return prepare(tilted(view)).normal.map((component) => 3 * component);
  };

  test("follows the mesh's tangents, with either handedness", () => {
    expectNear(bumped([0, 1, 0, -1, 0, 0, 1]), [-1, 2, 2], 0.02);
    expectNear(bumped([0, 1, 0, 1, 0, 0, 1]), [1, 2, 2], 0.02);
  });

  test('follows the UVs where there are no tangents, however they are stretched or mirrored', () => {
    expectNear(bumped([5, 0, 0, 0, -0.01, 0, 0], {}, { normalScale: [1, -1] }), [2, 1, 2], 0.02);
    expectNear(bumped([-5, 0, 0, 0, -0.01, 0, 0], {}, { normalScale: [1, -1] }), [-2, 1, 2], 0.02);
  });

  test('turns and mirrors with its image', () => {
    expectNear(bumped([1, 0, 0, 0, 1, 0, 0], { transform: [0, -1, 1, 0, 0, 0] }), [-1, 2, 2], 0.02);
    expectNear(bumped([1, 0, 0, 0, 1, 0, 0], { transform: [-1, 0, 0, 1, 0, 0] }), [-2, 1, 2], 0.02);
  });

  test('is reversed whole on the back of a surface', () => {
    expectNear(bumped([1, 0, 0, 0, 1, 0, 1], {}, {}, 180), [-2, -1, -2], 0.02);
  });

  test('leaves the normal alone where the tangents vanish', () => {
    expectNear(bumped([0, 0, 0, 0, 0, 0, 0]), [0, 0, 3], 1e-6);
  });

  test('does not bend the clear coat, which has its own', () => {
    const coated = { metallic: 0, specular: 0, baseColor: grey(0), clearcoat: 1, clearcoatRoughness: 0.3 };
    const highlightAt = (slot: TextureSlot, wi: Vector) => {
      useMaterial({ ...coated, textures: { [slot]: textureOf([[[150, 128, 253, 255]]]) } });
      prepare(tilted(0));
      return evaluate(wi).value[0];
    };
    expect(highlightAt('normal', tilted(0))).toBeGreaterThan(10 * highlightAt('normal', tilted(20)));
    expect(highlightAt('clearcoatNormal', tilted(20))).toBeGreaterThan(10 * highlightAt('clearcoatNormal', tilted(0)));
  });
});
