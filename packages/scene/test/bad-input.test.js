import { once } from 'node:events';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { NodeIO } from '@gltf-transform/core';
import { loadEnvironment, SceneError } from '@rayfabric/scene';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { flatten, gltf, gltfWithMaterial, trianglesOf, write } from './support.js';

const io = new NodeIO();
const glb = await io.writeBinary(await io.readJSON({ json: gltf(), resources: {} }));
const textured = (...uris) =>
  gltfWithMaterial(
    { pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, normalTexture: { index: uris.length - 1 } },
    uris,
  );
const withNodes = (...nodes) => gltf((json) => Object.assign(json, { nodes }));
const withAccessor = (fields) => gltf((json) => Object.assign(json.accessors[0], fields));
const ply = (counts, body) =>
  `ply\nformat ascii 1.0\nelement vertex ${counts[0]}\nproperty float x\nproperty float y\nproperty float z\n` +
  `element face ${counts[1]}\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n${body}`;

/** A PNG whose header claims a size, with next to no pixels behind it. */
function pngClaiming(side) {
  const word = (value) => Buffer.from(new Uint32Array([value]).buffer).reverse();
  const chunk = (name, data) => {
    const body = Buffer.concat([Buffer.from(name), data]);
    return [word(data.length), body, word(crc32(body))];
  };
  const header = Buffer.concat([word(side), word(side), Buffer.from([8, 6, 0, 0, 0])]);
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(Buffer.alloc(9))), chunk('IEND', Buffer.alloc(0))];
  return Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), ...chunks.flat()]);
}

test.each([
  ['a.glb', '', /empty/],
  ['a.glb', glb.subarray(0, glb.length - 9), /truncated/],
  ['a.glb', glb.subarray(0, 7), /truncated/],
  ['a.glb', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n', /Git LFS pointer.*git lfs pull/],
  ['a.gltf', JSON.stringify(gltf()).slice(0, 99), /damaged or not glTF/],
  ['a.gltf', '\x1b[2J\n\0', /^\P{Cc}*not glTF\P{Cc}*$/u],
  ['a.gltf', withNodes({ extensions: { KHR_lights_punctual: { light: 3 } } }), /lights\[3\], which is out of range/],
  ['a.gltf', 'null', /not glTF/],
  ['a.gltf', { asset: { version: '1.0' } }, /glTF 1/],
  ['a.gltf', gltf((json) => Object.assign(json.buffers[0], { uri: 'gone.bin' })), /missing.*gone\.bin/],
  ['a.gltf', gltf((json) => Object.assign(json.bufferViews[0], { byteLength: 99 })), /truncated/],
  [
    'a.gltf',
    gltf((json) => Object.assign(json, { extensionsRequired: ['ACME_fur'] })),
    /requires the extension ACME_fur/,
  ],
  ['a.gltf', withNodes({ children: [1] }, { children: [0] }), /cycle/],
  ['a.gltf', withNodes({ children: [0] }), /cycle/],
  ['a.gltf', withNodes({ children: [1] }, { children: [2] }, { children: [1] }), /cycle/],
  ['a.gltf', withNodes(...Array.from({ length: 2000 }, (_, i) => ({ children: [i + 1] })), {}), /levels of nodes/],
  ['a.gltf', withNodes({ mesh: 4 }), /meshes\[4\], which is out of range/],
  [
    'a.gltf',
    gltf((_, { add, primitive }) => Object.assign(primitive, { indices: add(new Uint8Array([0, 1, 7]), 'SCALAR') })),
    /index 7.*out of range/,
  ],
  ['a.gltf', withAccessor({ count: 4 }), /count 4.*out of range/],
  ['a.gltf', withAccessor({ count: -1 }), /count -1/],
  ['a.gltf', withAccessor({ count: 4e9, bufferView: undefined }), /4,000,000,000 elements/],
  ['a.obj', 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4', /:4: the vertex index "4" is out of range/],
  ['a.obj', 'v 0,5,0 0 0', /:1: .*should give 3 numbers/],
  ['a.obj', '<html>Not found</html>', /not an OBJ model/],
  ['a.ply', ply([3, 2], '3 0 1 2\n'), /truncated/],
  ['a.ply', ply([3, 1], '3 0 1 3\n'), /index 3 is out of range/],
  ['a.ply', ply([4e9, 1], ''), /count of "vertex" is 4000000000/],
  ['a.stl', Buffer.alloc(134).fill(255, 80, 84), /4294967295 triangles/],
  ['a.stl', 'solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n', /truncated/],
  ['a.fbx', 'Kaydara', /not in a known scene format/],
  ['a.mjs', 'export default 3;', /exports no scene/],
  ['a.mjs', '\nthrow new Error("no luck");', /a\.mjs:2: no luck/],
  ['a.mjs', 'export default () => new Request("a.glb");', /with the loadModel/],
  ['a.mjs', 'export default {', /Unexpected end/],
])('%s, case %#, is refused with its name and the cause', async (name, content, cause) => {
  const path = write({ [name]: content });
  const error = await flatten(path).catch((error) => error);
  expect(error).toBeInstanceOf(SceneError);
  expect(error).toMatchObject({ badInput: true, message: expect.stringContaining(path) });
  expect(error.message).toMatch(cause);
});

test('a missing file and a folder are refused', async () => {
  const folder = dirname(write({ 'a.glb/b': '' }));
  await expect(flatten(join(folder, 'absent.glb'))).rejects.toThrow(/absent\.glb: no such file/);
  await expect(flatten(folder)).rejects.toThrow(/is a folder/);
});

test('a damaged GLB is refused, or gives a sound scene', async () => {
  const damage = fc.array(fc.tuple(fc.nat(glb.length - 1), fc.oneof(fc.nat(255), fc.integer({ min: 48, max: 57 }))), {
    minLength: 1,
    maxLength: 2,
  });
  const property = fc.asyncProperty(damage, async (edits) => {
    const result = await flatten(write({ 'a.glb': Object.assign(glb.slice(), Object.fromEntries(edits)) })).catch(
      (error) => error,
    );
    if (result instanceof Error) expect(result).toBeInstanceOf(SceneError);
    else
      expect(
        trianglesOf(result).every(({ points }) => points.every((point) => Number.isFinite(point.manhattanLength()))),
      ).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('missing and broken textures warn once each, and the rest renders', async () => {
  const flat = await flatten(write({ 'a.gltf': textured('absent.png', 'broken.png'), 'broken.png': 'not an image' }));
  expect(flat.warnings.sort()).toEqual([expect.stringContaining('absent.png'), expect.stringContaining('broken.png')]);
  expect(flat.materials[0].textures).toEqual({});
  expect(trianglesOf(flat)).toHaveLength(1);
});

test('remote URIs are not fetched', async () => {
  let connections = 0;
  const server = createServer((_, response) => response.end()).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const uri = `http://127.0.0.1:${server.address().port}/a`;

  const remoteBuffer = gltf((json) => Object.assign(json.buffers[0], { uri }));
  await expect(flatten(write({ 'a.gltf': remoteBuffer }))).rejects.toMatchObject({ code: 'remote-uri' });
  expect((await flatten(write({ 'a.gltf': textured(uri) }))).warnings).toEqual([
    expect.stringContaining('not fetched'),
  ]);
  const obj = `mtllib ${uri}.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3`;
  expect((await flatten(write({ 'a.obj': obj }))).warnings).toEqual([expect.stringContaining('not fetched')]);
  expect(connections).toBe(0);
});

test('textures past the limits are refused before they are decoded, with a size that fits', async () => {
  await expect(flatten(write({ 'a.gltf': textured('a.png'), 'a.png': pngClaiming(20_000) }))).rejects.toThrow(
    /20000x20000.*--max-texture-size 16384/,
  );

  const [a, b, c, d] = [0, 1, 2, 3].map((index) => ({ index }));
  const material = {
    pbrMetallicRoughness: { baseColorTexture: a, metallicRoughnessTexture: b },
    normalTexture: c,
    emissiveTexture: d,
    emissiveFactor: [1, 1, 1],
  };
  const files = { 'a.gltf': gltfWithMaterial(material, Array(4).fill('a.png')), 'a.png': pngClaiming(16_384) };
  await expect(flatten(write(files))).rejects.toThrow(/4\.0 GiB.*--max-texture-size 8192/);
});

test.each([
  ['#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 90000 +X 90000\n', /limit/],
  ['#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\nabcd', /truncated/],
  [
    '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n\x02\x02\0\x08\x08aaaaaaaa\x08aaaaaaaa\x08aaaaaaaa\x08aaaaaaaa',
    /truncated/,
  ],
  ['v/1\x01 and then nothing', /not an EXR/],
  ['plain words', /not an HDR/],
])('environment map %# is refused', async (content, cause) => {
  const path = write({ 'sky.hdr': content });
  await expect(loadEnvironment(path)).rejects.toMatchObject({ badInput: true, message: expect.stringMatching(cause) });
});
