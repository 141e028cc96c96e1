import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NodeIO } from '@gltf-transform/core';
import { EXTMeshoptCompression, KHRDracoMeshCompression } from '@gltf-transform/extensions';
import { loadScene } from '@rayfabric/scene';
import { depthAt, SceneFlattener } from '@rayfabric/scene/flatten';
import draco from 'draco3dgltf';
import { MeshoptEncoder } from 'meshoptimizer';
import { expect, test } from 'vitest';
import {
  CELLS,
  FACES,
  gridGltf,
  INDICES,
  named,
  POSITIONS,
  ply,
  QUADS,
  stl,
  TRIANGLES,
  VERTICES,
} from './streamed-models.js';
import { flatten, gltfWithMaterial, image, write } from './support.js';

const PIECE_TRIANGLES = 100;

/** Streams into an empty folder, and counts the times that a file is cut. */
function newStreaming(changes = {}) {
  const folder = dirname(write({ 'not a piece': '' }));
  const streaming = {
    sizes: { triangles: 200, pieceTriangles: PIECE_TRIANGLES },
    machineBytes: Infinity,
    pathOf: (key) => join(folder, createHash('sha256').update(key).digest('hex')),
    makeRoom: async () => void streaming.cuts++,
    cuts: 0,
    files: () => readdirSync(folder).flatMap((name) => (name === 'not a piece' ? [] : join(folder, name))),
    ...changes,
  };
  return streaming;
}

/** Each triangle with all that decides how it is drawn, in an order that no cutting changes. */
function contentOf({ meshes, instances, materials }) {
  const triangles = instances.flatMap(({ mesh, material, matrices, names }) => {
    const { positions, indices, normals, uvs, colors } = meshes[mesh];
    const { name, baseColor, textures } = materials[material];
    const look = [names, matrices, textures.baseColor ? textures.baseColor.image.rgba : name, baseColor].join();
    const arrays = [positions, normals, uvs[0], colors];
    const corner = (vertex) => [3, 3, 2, 4].map((size, i) => arrays[i]?.slice(size * vertex, size * (vertex + 1)));
    return Array.from({ length: indices.length / 3 }, (_, at) =>
      [look, ...Array.from(indices.slice(3 * at, 3 * at + 3), corner)].join(' '),
    );
  });
  return triangles.sort();
}

const SMOOTH = [
  [...named('float', 'x y z nx ny nz'), ...named('uchar', 'red green blue')],
  VERTICES.map(({ position, normal, color }) => [...position, ...normal, ...color]),
];
const GRID = ply({ vertex: SMOOTH, face: FACES });
const STRIPS = [['list int int vertex_indices'], [[QUADS.flatMap(([a, b, c, d]) => [a, b, d, c, -1])]]];
const SURVEYED = [named('double', 'x y z'), VERTICES.map(({ position: [x, y, z] }) => [x / 3 + 5e6, y, z - 7e6])];
// What only a file's last faces show must hold for its first ones too.
const LATE_COLORS = [
  [INDICES, ...named('float', 'red green blue')],
  TRIANGLES.map((corners, face) => [corners, 1, 0, face > 1100 ? 200 : 1]),
];
const TEXTURED = [
  [INDICES, 'list uchar float texcoord', 'int texnumber'],
  QUADS.map((corners, face) => [
    corners,
    face < 150 ? [] : corners.flatMap((vertex) => [vertex / 512, face / 512]),
    face < 300 ? 1 : face % 2,
  ]),
];

async function compressed(Extension) {
  await MeshoptEncoder.ready;
  const encoders = { 'draco3d.encoder': await draco.createEncoderModule(), 'meshopt.encoder': MeshoptEncoder };
  const io = new NodeIO().registerExtensions([Extension]).registerDependencies(encoders);
  const document = await io.readJSON({ json: gridGltf(), resources: {} });
  const [buffer, ...others] = document.getRoot().listBuffers();
  for (const accessor of document.getRoot().listAccessors()) accessor.setBuffer(buffer);
  for (const other of others) other.dispose();
  document.createExtension(Extension).setRequired(true);
  return { 'a.glb': await io.writeBinary(document) };
}

const MODELS = {
  'a PLY with normals and colours': { 'Modèle 1.PLY': GRID },
  'a big-endian PLY of quads, with CR LF': {
    'a.ply': ply(
      { vertex: SMOOTH, face: [[INDICES], QUADS.map((corners) => [corners])] },
      { format: 'binary_big_endian', lineEnd: '\r\n' },
    ),
  },
  'a text PLY': { 'a.ply': ply({ vertex: SMOOTH, face: FACES }, { format: 'ascii' }) },
  'a PLY with its faces first': {
    'a.ply': ply({ other: [['list uchar float x'], [[[1, 2]]]], face: FACES, vertex: SMOOTH }),
  },
  'a PLY of strips': { 'a.ply': ply({ vertex: POSITIONS, tristrips: STRIPS }) },
  'a PLY in surveyed coordinates': { 'a.ply': ply({ vertex: SURVEYED, face: FACES }) },
  'a PLY with coloured faces': { 'a.ply': ply({ vertex: POSITIONS, face: LATE_COLORS }) },
  'a PLY with two textures': {
    'a.ply': ply({ vertex: SMOOTH, face: TEXTURED }, { comments: ['TextureFile red.png', 'TextureFile blue.png'] }),
    'red.png': await image([[[255, 0, 0, 255]]]),
    'blue.png': await image([[[0, 0, 255, 255]]]),
  },
  'an STL': { 'a.stl': stl() },
  'an STL with colours': { 'a.stl': stl((facet) => (facet > 1000 ? 0x8000 + facet : 0)) },
  'a glTF': { 'a.gltf': gridGltf() },
  'a GLB with Draco': await compressed(KHRDracoMeshCompression),
  'a GLB with meshopt': await compressed(EXTMeshoptCompression),
};

test.each(Object.keys(MODELS))('%s is the same streamed as read whole, and is cut only once', async (name) => {
  const [path, streaming] = [write(MODELS[name]), newStreaming()];
  const whole = await flatten(path);
  for (const streamed of [await flatten(path, { streaming }), await flatten(path, { streaming })]) {
    expect(streamed.meshes.filter(({ stored }) => stored).length).toBeGreaterThan(8);
    expect(contentOf(streamed)).toEqual(contentOf(whole));
    expect(streamed.cameraSetup.shape.bounds).toEqual(whole.cameraSetup.shape.bounds);
    expect(streamed.camera.matrix).toEqual(whole.camera.matrix.map((value) => expect.closeTo(value, 0)));
    expect(depthAt(streamed, whole.camera, 0.1, 0)).toBe(depthAt(whole, whole.camera, 0.1, 0));
    expect(streamed.warnings).toEqual([]);
  }
  expect(contentOf(whole).length).toBeGreaterThanOrEqual(TRIANGLES.length);
  expect([streaming.cuts, streaming.files().length]).toEqual([1, 1]);
});

test('pieces are compact whatever the order of the file, and so are runs of their vertices', async () => {
  const { meshes } = await flatten(write({ 'a.ply': GRID }), { streaming: newStreaming() });
  const footprint = ({ stored: { bounds } }) => (bounds.max[0] - bounds.min[0]) * (bounds.max[2] - bounds.min[2]);
  expect(meshes.reduce((sum, mesh) => sum + footprint(mesh), 0)).toBeLessThan(1.5 * CELLS * CELLS);
  for (const { positions, indices } of meshes) {
    expect(indices.length / 3).toBeLessThanOrEqual(PIECE_TRIANGLES);
    const steps = positions.slice(3).map((value, at) => Math.abs(value - positions[at]));
    expect(steps.reduce((sum, step) => sum + step) / steps.length).toBeLessThan(1.2);
  }
});

test('triangles that are all in one place are still cut into pieces of bounded size', async () => {
  const path = write({ 'a.ply': ply({ vertex: POSITIONS, face: [[INDICES], TRIANGLES.map(() => [TRIANGLES[0]])] }) });
  const counts = (await flatten(path, { streaming: newStreaming() })).meshes.map(({ stored }) => stored.triangles);
  expect(Math.max(...counts)).toBeLessThanOrEqual(3 * PIECE_TRIANGLES);
  expect(counts.reduce((sum, count) => sum + count)).toBe(TRIANGLES.length);
});

test('glTF primitives that glow or are glass stay whole', async () => {
  const glass = { KHR_materials_transmission: { transmissionFactor: 1 } };
  for (const material of [{ emissiveFactor: [1, 0, 0] }, { extensions: glass }]) {
    const path = write({ 'a.gltf': gridGltf((json) => Object.assign(json.materials[0], material)) });
    const { meshes } = await flatten(path, { streaming: newStreaming() });
    expect(meshes.filter(({ stored }) => !stored).map(({ indices }) => indices.length / 3)).toEqual([500]);
  }
});

test('a file or a buffer that changes is cut again, though its size and time do not', async () => {
  const json = gridGltf();
  const buffer = Buffer.from(json.buffers[1].uri.split(',')[1], 'base64');
  json.buffers[1].uri = 'positions.bin';
  const cases = [
    [{ 'a.ply': GRID }, 'a.ply', GRID.indexOf('end_header') + 11],
    [{ 'a.stl': stl() }, 'a.stl', 96],
    [{ 'a.gltf': json, 'positions.bin': buffer }, 'positions.bin', 0],
  ];
  for (const [files, changed, offset] of cases) {
    const [path, streaming] = [write(files), newStreaming()];
    const target = join(dirname(path), changed);
    utimesSync(target, 1000, 1000);
    const before = contentOf(await flatten(path, { streaming }));
    const bytes = readFileSync(target);
    bytes.writeFloatLE(-3, offset);
    writeFileSync(target, bytes);
    utimesSync(target, 1000, 1000);
    const after = contentOf(await flatten(path, { streaming }));
    expect(after).not.toEqual(before);
    expect(after).toEqual(contentOf(await flatten(path)));
  }
});

test('a cache that is deleted, cut short or damaged never gives other triangles', async () => {
  const [path, streaming] = [write({ 'a.ply': GRID }), newStreaming()];
  const expected = contentOf(await flatten(path));
  const open = await flatten(path, { streaming });
  const [pieces] = streaming.files();
  rmSync(pieces);
  expect(contentOf(open)).toEqual(expected);
  await flatten(path, { streaming });
  truncateSync(pieces, statSync(pieces).size - 1);
  expect(contentOf(await flatten(path, { streaming }))).toEqual(expected);

  writeFileSync(pieces, 'junk', { flag: 'r+' });
  await expect(flatten(path, { streaming }).then(contentOf)).rejects.toThrow('was damaged, and is now removed');
  expect(contentOf(await flatten(path, { streaming }))).toEqual(expected);
  expect(streaming.cuts).toBe(4);
});

test('warnings are given again when the pieces come from the cache', async () => {
  const vertex = [POSITIONS[0], POSITIONS[1].with(3, [0, Number.NaN, 0])];
  const [path, streaming] = [
    write({ 'a.ply': Buffer.concat([ply({ vertex, face: FACES }), Buffer.from('more')]) }),
    newStreaming(),
  ];
  for (const flat of [await flatten(path, { streaming }), await flatten(path, { streaming })]) {
    expect(flat.warnings).toEqual([
      expect.stringContaining('a.ply holds more data'),
      expect.stringContaining('not finite'),
    ]);
    expect(contentOf(flat)).toEqual(contentOf(await flatten(path)));
  }
});

test.each([
  ['the file is truncated', { 'a.ply': GRID.subarray(0, -5) }],
  [
    'index 625 is out of range',
    { 'a.ply': ply({ vertex: POSITIONS, face: [[INDICES], [...FACES[1], [[0, 1, 625]]]] }) },
  ],
  ['the file is truncated', { 'a.stl': stl().subarray(0, -5) }],
  [
    'out of range: it has 600 vertices',
    { 'a.gltf': gridGltf((json) => Object.assign(json.accessors[1], { count: 600 })) },
  ],
])('a bad file is refused and leaves nothing in the cache: %s', async (message, files) => {
  const streaming = newStreaming();
  await expect(flatten(write(files), { streaming })).rejects.toMatchObject({
    badInput: true,
    message: expect.stringContaining(message),
  });
  expect(streaming.files()).toEqual([]);
});

test('too little memory is refused before anything is written', async () => {
  const streaming = newStreaming({ machineBytes: 2 ** 28 });
  await expect(flatten(write({ 'a.ply': GRID }), { streaming })).rejects.toThrow(/takes 0.5 GiB .* may have 0.3 GiB/);
  expect(streaming.cuts).toBe(0);
});

test('a deferred texture has the same pixels, a key that follows them, and is left out if it proves damaged', async () => {
  const material = { pbrMetallicRoughness: { baseColorTexture: { index: 0 } } };
  const pixels = (red) =>
    image([
      [
        [red, 2, 3, 255],
        [4, 5, 6, 255],
      ],
    ]);
  const path = write({ 'a.gltf': gltfWithMaterial(material, ['a.png']), 'a.png': await pixels(1) });
  const imageOf = ({ materials }) => materials[0].textures.baseColor?.image;
  const deferredOf = async (options) => imageOf(await flatten(path, { maxDecodedBytes: 0, ...options })).deferred;
  const { key, decode } = await deferredOf();
  expect([...(await decode())]).toEqual([1, 2, 3, 255, 4, 5, 6, 255]);
  expect((await deferredOf()).key).toBe(key);
  expect((await deferredOf({ maxTextureSize: 1 })).key).not.toBe(key);

  const warnings = [];
  const flattener = new SceneFlattener(await loadScene(path), {
    aspect: 1,
    maxDecodedBytes: 0,
    onWarning: (text) => warnings.push(text),
  });
  const stale = imageOf(await flattener.flatten()).deferred;
  writeFileSync(join(dirname(path), 'a.png'), await pixels(9));
  expect((await deferredOf()).key).not.toBe(key);
  await expect(stale.decode()).rejects.toMatchObject({ name: 'DamagedTexture' });
  expect(imageOf(await flattener.flatten())).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('"a.png" is left out')]);
});
