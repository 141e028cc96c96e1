import { DEFAULT_MATERIAL, type FlatLight, type FlatMaterial, type FlatMesh, type FlatTexture } from '@rayfabric/scene';
import { describe, expect, test } from 'vitest';
import { expectWithin, useTracer } from './support/render.js';
import { ball, cube, grey, lambert, overhead, place, randomNumbers, sceneOf, square, unlit } from './support/scenes.js';

// Whole pictures of the faults that materials are prone to. The lobes and samplers themselves are in shading.test.ts.

const { render } = useTracer();

const material = (rest: Partial<FlatMaterial>): FlatMaterial => ({ ...DEFAULT_MATERIAL, ...rest });
const sun = (direction: [number, number, number]): FlatLight => ({
  kind: 'directional',
  direction,
  lux: grey(Math.PI),
});
const PANE = { metallic: 0, transmission: 1, roughness: 0 };

function normalMap(side: number, texel: () => number[]): FlatTexture {
  const rgba = Uint8Array.from(Array.from({ length: side * side }, texel).flat());
  const sampling = { wrapU: 'repeat', wrapV: 'repeat', filter: 'linear' } as const;
  return {
    image: { width: side, height: side, rgba },
    srgb: false,
    uvSet: 0,
    transform: [1, 0, 0, 1, 0, 0],
    ...sampling,
  };
}

describe('a coarse white ball with smooth normals has no dark rim in a white furnace', () => {
  const random = randomNumbers(1);
  const bumps = { normal: normalMap(32, () => [40 + 175 * random(), 40 + 175 * random(), 200, 255]) };

  test.each([
    ['as a mirror', { roughness: 0 }],
    ['as rough metal', { roughness: 0.7 }],
    ['as bumpy metal', { roughness: 0.2, textures: bumps }],
    ['as bumpy plastic under a clear coat', { metallic: 0, roughness: 0.4, clearcoat: 1, textures: bumps }],
    ['as velvet', { metallic: 0, sheenColor: grey(1), sheenRoughness: 0.4 }],
    ['as a bubble', PANE],
    // Coarser than this, and total internal reflection about the smooth normals traps some paths for good.
    ['as glass', { ...PANE, thickness: 1 }, 24],
    ['as frosted glass', { ...PANE, thickness: 1, roughness: 0.5 }],
  ])('%s', async (_name, factors, cuts = 8) => {
    const scene = sceneOf([{ mesh: ball(cuts), material: material(factors) }], overhead(), { sky: 1 });
    const picture = await render(scene, { width: 12, height: 12, spp: 512, bounces: 64 });
    expectWithin(picture.mean(), 1, 0.01);
    expect(Math.min(...picture.channel())).toBeGreaterThan(0.9);
  });
});

describe('a bump faces the same way', () => {
  // The texel leans 37° towards +x and not at all towards +y; the other leans up the image instead.
  const [rightwards, upwards] = [
    [204, 128, 230, 255],
    [128, 204, 230, 255],
  ].map((texel) => normalMap(1, () => texel));
  const withTangents = (mesh: FlatMesh, tangent: number[]): FlatMesh => ({
    ...mesh,
    normals: Float32Array.from(mesh.positions, (_, i) => Number(i % 3 === 2)),
    tangents: Float32Array.from({ length: 16 }, (_, i) => tangent[i % 4]),
  });
  const mirroredUvs = { ...square(4), uvs: [square(4).uvs[0].map((value, i) => (i % 2 ? value : -value))] };
  const mirror = place([0, 0, 0], [0, 0, 0], [-1, 1, 1]);

  test.each([
    ['with tangents', withTangents(square(4), [1, 0, 0, 1]), place(), 1],
    ['with tangents whose w is −1', withTangents(square(4), [-1, 0, 0, -1]), place(), -1],
    ['with tangents, in a mirrored copy', withTangents(square(4), [1, 0, 0, 1]), mirror, -1],
    ['with no tangents', square(4), place(), 1],
    ['with no tangents and mirrored UVs', mirroredUvs, place(), -1],
    ['with no tangents, in a mirrored copy', square(4), mirror, -1],
  ])('%s', async (_name, mesh, at, right) => {
    const lit = async (normal: FlatTexture, light: FlatLight) => {
      const thing = { mesh, at, material: lambert(1, { textures: { normal } }) };
      return (await render(sceneOf([thing], overhead(), { lights: [light] }), { spp: 1, bounces: 0 })).mean();
    };
    expectWithin(await lit(rightwards, sun([-0.6 * right, 0, -0.8])), 1);
    expectWithin(await lit(upwards, sun([0, -0.6, -0.8])), 1);
  });
});

describe('tinted glass', () => {
  const tinted = { ...PANE, baseColor: grey(0.5), specular: 0 };

  test.each([
    ['a pane', square(4), tinted],
    ['a solid block', cube(4), { ...tinted, thickness: 1 }],
  ])('tints what is behind %s once', async (_name, mesh, factors) => {
    const picture = await render(sceneOf([{ mesh, material: material(factors) }], overhead(), { sky: 1 }));
    expectWithin(picture.mean(), 0.5);
  });
});

// An unlit surface is found only by the paths that hit it, so it checks light sampling and its weights independently.
test.each([
  ['plastic', { metallic: 0, roughness: 0.3, baseColor: grey(0.5) }],
  ['coated cloth', { metallic: 0, clearcoat: 1, clearcoatRoughness: 0.2, sheenColor: grey(0.7), sheenRoughness: 0.5 }],
  ['frosted glass', { ...PANE, thickness: 1, roughness: 0.6 }],
])('lamps behind a window light %s the same whether or not they are sampled', async (_name, factors) => {
  const litBy = async (lamp: FlatMaterial) => {
    const lamps = {
      mesh: cube(2, 2),
      material: lamp,
      at: [place([3, 0, 1]), place([-2, 3, 2], [1, 2, 3]), place([0, -3, -1])],
    };
    const window = {
      mesh: square(9),
      material: material({ ...PANE, baseColor: grey(0.7) }),
      at: place([1.5, 0, 0], [0, Math.PI / 2, 0]),
    };
    const scene = sceneOf([{ mesh: ball(), material: material(factors) }, lamps, window], overhead(0.7));
    return (await render(scene, { spp: 1024 })).mean();
  };
  expectWithin(await litBy(lambert(0, { emissive: grey(1) })), await litBy(unlit(1)), 0.015);
});

describe('a rectangle light, which the camera does not see', () => {
  const panel: FlatLight = { kind: 'rectangle', center: [0, 0, 1], halfU: [0, 1, 0], halfV: [1, 0, 0], nits: grey(2) };
  const floorUnder = (lights: FlatLight[], floor: FlatMaterial) =>
    render(sceneOf([{ mesh: square(4), material: floor }], overhead(0.01), { lights }), { width: 8, height: 8 });

  test.each([0, 0.1])('shows without noise in metal of roughness %f', async (roughness) => {
    const picture = await floorUnder([panel], material({ roughness }));
    for (const pixel of picture.channel()) expectWithin(pixel, 2, 0.05);
  });

  test.each([1, 40])('is counted once on a matte floor, as one of %i', async (count) => {
    const picture = await floorUnder(Array(count).fill(panel), lambert(1));
    const formFactor = (4 / Math.PI) * Math.SQRT1_2 * Math.atan(Math.SQRT1_2);
    expectWithin(picture.mean(), 2 * count * formFactor);
  });
});
