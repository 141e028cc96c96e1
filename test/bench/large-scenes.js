// Load time and peak memory for large generated models: node test/bench/large-scenes.js
// Each is rendered at one sample by the built command, in a process of its own.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Document, NodeIO } from '@gltf-transform/core';
import sharp from 'sharp';
import { measureRender } from './measure-render.js';

const CASES = [
  { triangles: 1e6, copies: 1 },
  { triangles: 3e6, copies: 1 },
  { triangles: 1e7, copies: 1 },
  { triangles: 1e4, copies: 1e5 },
];

/**
 * A red, hilly square with normals, and a node for each copy of it.
 *
 * @param {{ triangles: number, copies: number }} size
 */
function terrain({ triangles, copies }) {
  const side = Math.ceil(Math.sqrt(triangles / 2)) + 1;
  const [positions, normals] = [new Float32Array(3 * side * side), new Float32Array(3 * side * side)];
  const indices = new Uint32Array(6 * (side - 1) ** 2);
  for (let vertex = 0, next = 0; vertex < side * side; vertex++) {
    const [x, z] = [(vertex % side) / (side - 1), Math.floor(vertex / side) / (side - 1)];
    positions.set([x, 0.02 * Math.sin(40 * x) * Math.sin(40 * z), z], 3 * vertex);
    normals[3 * vertex + 1] = 1;
    if (x === 1 || z === 1) continue;
    indices.set([vertex, vertex + side, vertex + 1, vertex + 1, vertex + side, vertex + side + 1], next);
    next += 6;
  }

  const document = new Document();
  const buffer = document.createBuffer();
  /** @type {(type: 'VEC3' | 'SCALAR', array: Float32Array | Uint32Array) => import('@gltf-transform/core').Accessor} */
  const accessor = (type, array) => document.createAccessor('', buffer).setType(type).setArray(array);
  const primitive = document
    .createPrimitive()
    .setAttribute('POSITION', accessor('VEC3', positions))
    .setAttribute('NORMAL', accessor('VEC3', normals))
    .setIndices(accessor('SCALAR', indices))
    .setMaterial(document.createMaterial().setBaseColorFactor([0.8, 0, 0, 1]));
  const [mesh, scene] = [document.createMesh().addPrimitive(primitive), document.createScene()];
  const perRow = Math.ceil(Math.sqrt(copies));
  for (let copy = 0; copy < copies; copy++) {
    scene.addChild(
      document
        .createNode()
        .setMesh(mesh)
        .setTranslation([copy % perRow, 0, Math.floor(copy / perRow)]),
    );
  }
  return document;
}

const folder = mkdtempSync(join(tmpdir(), 'rayfabric-large-'));
try {
  const [model, picture] = [join(folder, 'model.glb'), join(folder, 'picture.png')];
  const rows = [];
  for (const size of CASES) {
    await new NodeIO().write(model, terrain(size));
    const { loadSeconds, peakBytes } = await measureRender(model, picture, {
      size: '64x48',
      spp: 1,
      cache: join(folder, 'cache'),
    });
    const [red, green] = (await sharp(readFileSync(picture)).stats()).channels.map(({ mean }) => mean);
    if (!(red > 1.1 * green)) throw new Error(`the model is not in the picture of ${JSON.stringify(size)}`);
    rows.push({ ...size, 'load s': Number(loadSeconds.toFixed(2)), 'peak MiB': Math.round(peakBytes / 2 ** 20) });
  }
  console.table(rows);
} finally {
  rmSync(folder, { recursive: true });
}
