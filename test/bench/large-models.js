// Writes the models of the large-scene benchmarks, at any size and with little memory:
//   node test/bench/large-models.js terrain FILE.ply TRIANGLES [shuffled]
//   node test/bench/large-models.js scan FILE.gltf TEXTURES [SIDE] [TRIANGLES]
import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import sharp from 'sharp';

const OCTAVES = 9;
const PLY_FACE_BYTES = 13;
/** A prime above any count of cells, so that stepping by it visits each once. */
const SHUFFLE_STEP = 2_654_435_761;
const [FLOAT, UNSIGNED_INT] = [5126, 5125];

/**
 * Hills over the unit square, along the row at `z`: each point's position and normal.
 *
 * @param {Float64Array} xs
 * @returns {(z: number) => Float32Array}
 */
function hills(xs) {
  const octaves = Array.from({ length: OCTAVES }, (_, octave) => {
    const frequency = 7 * 2.1 ** octave;
    const [sines, cosines] = [Math.sin, Math.cos].map((wave) => xs.map((x) => wave(frequency * x + octave)));
    return { frequency, height: 0.06 / 2.3 ** octave, sines, cosines, phase: 2 * octave };
  });
  return (z) => {
    const row = new Float32Array(6 * xs.length);
    const across = octaves.map(({ frequency, phase }) =>
      [Math.sin, Math.cos].map((wave) => wave(frequency * z + phase)),
    );
    xs.forEach((x, i) => {
      let [y, slopeX, slopeZ] = [0, 0, 0];
      for (let octave = 0; octave < OCTAVES; octave++) {
        const { frequency, height, sines, cosines } = octaves[octave];
        y += height * sines[i] * across[octave][0];
        slopeX += height * frequency * cosines[i] * across[octave][0];
        slopeZ += height * frequency * sines[i] * across[octave][1];
      }
      const length = Math.sqrt(slopeX * slopeX + 1 + slopeZ * slopeZ);
      row.set([x, y, z, -slopeX / length, 1 / length, -slopeZ / length], 6 * i);
    });
    return row;
  };
}

/** @type {(triangles: number) => number} */
const cellsAcross = (triangles) => Math.ceil(Math.sqrt(triangles / 2));
/** @type {(cells: number, from?: number, size?: number) => Float64Array} */
const gridLines = (cells, from = 0, size = 1) =>
  Float64Array.from({ length: cells + 1 }, (_, i) => from + (size * i) / cells);

/**
 * The corners of a grid cell's two triangles.
 *
 * @type {(cell: number, cells: number) => number[]}
 */
function cornersOf(cell, cells) {
  const [first, side] = [cell + Math.floor(cell / cells), cells + 1];
  return [first, first + side, first + 1, first + 1, first + side, first + side + 1];
}

/**
 * One binary PLY mesh with normals, of at least this many triangles.
 *
 * @param {string} path
 * @param {{ triangles: number, isShuffled?: boolean }} options `isShuffled` scatters the faces through the file.
 */
export function writeTerrain(path, { triangles, isShuffled = false }) {
  const cells = cellsAcross(triangles);
  const properties = ['x', 'y', 'z', 'nx', 'ny', 'nz'].map((name) => `property float ${name}\n`).join('');
  const file = openSync(path, 'w');
  writeSync(file, `ply\nformat binary_little_endian 1.0\nelement vertex ${(cells + 1) ** 2}\n${properties}`);
  writeSync(file, `element face ${2 * cells ** 2}\nproperty list uchar int vertex_indices\nend_header\n`);
  const lines = gridLines(cells);
  const rowAt = hills(lines);
  for (const z of lines) writeSync(file, rowAt(z));

  const faces = Buffer.alloc(2 * cells * PLY_FACE_BYTES, 3);
  const step = isShuffled ? SHUFFLE_STEP : 1;
  for (let row = 0, cell = 0; row < cells; row++) {
    for (let column = 0; column < cells; column++, cell = (cell + step) % cells ** 2) {
      cornersOf(cell, cells).forEach((vertex, corner) => {
        faces.writeInt32LE(vertex, 2 * column * PLY_FACE_BYTES + 4 * corner + (corner < 3 ? 1 : 2));
      });
    }
    writeSync(file, faces);
  }
  closeSync(file);
}

/**
 * A JPEG of coloured blocks and fine grain, which differs for each number.
 *
 * @type {(path: string, number: number, side: number) => Promise<unknown>}
 */
function writeTexture(path, number, side) {
  const rgb = Buffer.alloc(3 * side * side);
  const tint = [0, 2, 4].map((phase) => 110 + 60 * Math.sin(2.4 * number + phase));
  for (let y = 0, at = 0, state = number + 1; y < side; y++) {
    for (let x = 0; x < side; x++) {
      state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
      const level = (state >>> 28) + 40 * ((Math.floor((16 * x) / side) + Math.floor((16 * y) / side)) & 1);
      for (let channel = 0; channel < 3; channel++) rgb[at++] = tint[channel] + level;
    }
  }
  return sharp(rgb, { raw: { width: side, height: side, channels: 3 } })
    .jpeg({ quality: 85 })
    .toFile(path);
}

/**
 * A glTF as photogrammetry makes them: patches of ground, each with a buffer and a texture of its own.
 *
 * @param {string} path
 * @param {{ textures: number, side?: number, triangles?: number }} options `triangles` are of each patch.
 */
export async function writeScan(path, { textures, side = 8192, triangles = 100_000 }) {
  const [cells, columns] = [cellsAcross(triangles), Math.ceil(Math.sqrt(textures))];
  const vertices = (cells + 1) ** 2;
  const indices = new Uint32Array(6 * cells ** 2);
  for (let cell = 0; cell < cells ** 2; cell++) indices.set(cornersOf(cell, cells), 6 * cell);
  const uvs = Float32Array.from([...gridLines(cells)].flatMap((v) => [...gridLines(cells)].flatMap((u) => [u, v])));
  const patches = Array.from({ length: textures }, (_, patch) => patch);
  /** @type {(patch: number, extension: string) => string} */
  const nameOf = (patch, extension) => `${basename(path, '.gltf')}-${patch}.${extension}`;

  for (const patch of patches) {
    const [xs, zs] = [patch % columns, Math.floor(patch / columns)].map((at) =>
      gridLines(cells, at / columns, 1 / columns),
    );
    const arrays = [...Array.from(zs, hills(xs)), uvs, indices];
    writeFileSync(
      join(dirname(path), nameOf(patch, 'bin')),
      Buffer.concat(arrays.map(({ buffer }) => Buffer.from(buffer))),
    );
    await writeTexture(join(dirname(path), nameOf(patch, 'jpg')), patch, side);
  }
  const json = {
    asset: { version: '2.0' },
    scenes: [{ nodes: patches }],
    nodes: patches.map((mesh) => ({ mesh })),
    meshes: patches.map((material) => {
      const [POSITION, NORMAL, TEXCOORD_0, indices] = [0, 1, 2, 3].map((offset) => 4 * material + offset);
      return { primitives: [{ attributes: { POSITION, NORMAL, TEXCOORD_0 }, indices, material }] };
    }),
    materials: patches.map((index) => ({ pbrMetallicRoughness: { baseColorTexture: { index }, metallicFactor: 0 } })),
    textures: patches.map((source) => ({ source })),
    images: patches.map((patch) => ({ uri: nameOf(patch, 'jpg') })),
    buffers: patches.map((patch) => ({ uri: nameOf(patch, 'bin'), byteLength: 32 * vertices + indices.byteLength })),
    bufferViews: patches.flatMap((buffer) => [
      { buffer, byteLength: 24 * vertices, byteStride: 24 },
      { buffer, byteOffset: 24 * vertices, byteLength: uvs.byteLength },
      { buffer, byteOffset: 32 * vertices, byteLength: indices.byteLength },
    ]),
    accessors: patches.flatMap((patch) => [
      { bufferView: 3 * patch, componentType: FLOAT, type: 'VEC3', count: vertices, min: [0, -1, 0], max: [1, 1, 1] },
      { bufferView: 3 * patch, byteOffset: 12, componentType: FLOAT, type: 'VEC3', count: vertices },
      { bufferView: 3 * patch + 1, componentType: FLOAT, type: 'VEC2', count: vertices },
      { bufferView: 3 * patch + 2, componentType: UNSIGNED_INT, type: 'SCALAR', count: indices.length },
    ]),
  };
  writeFileSync(path, JSON.stringify(json));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [kind, path, count, ...rest] = process.argv.slice(2);
  if (!['terrain', 'scan'].includes(kind) || !(Number(count) > 0))
    throw new Error('see the top of this file for its usage');
  mkdirSync(dirname(path), { recursive: true });
  const [side, triangles] = rest.map(Number);
  if (kind === 'terrain') writeTerrain(path, { triangles: Number(count), isShuffled: rest[0] === 'shuffled' });
  else await writeScan(path, { textures: Number(count), side, triangles });
}
