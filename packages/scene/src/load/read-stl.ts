import { BufferAttribute, BufferGeometry, Float32BufferAttribute, type Mesh } from 'three';
import { linearToSrgb } from '../color.js';
import { malformed } from '../errors.js';
import { PLAIN_GREY, plainMesh } from './polygons.js';
import type { SceneFile, SceneReader } from './scene-file.js';
import { LineReader, statementsOf } from './statements.js';
import { STL_HEADER_BYTES as HEADER_BYTES, isTextStl, STL_TRIANGLE_BYTES as TRIANGLE_BYTES } from './stl-layout.js';
import { linearColors, recenter } from './vertices.js';

const NORMAL_BYTES = 12;
const COLOR_OFFSET = 48;
const COLOR_FLAG = 0x8000;
const MAX_COLOR_LEVEL = 31;
const MAGICS_COLOR = 'COLOR=';

/** A file's normals are not read: they are often zero, and can say nothing that the corners do not. */
export const read: SceneReader = async (file) => {
  const scene = isTextStl(file.bytes) ? readText(file) : readBinary(file);
  if (scene.geometry.attributes.position.count === 0) throw malformed(file.path, 'it has no triangles');
  return { scene };
};

function readBinary({ path, bytes, warn }: SceneFile): Mesh {
  if (bytes.length < HEADER_BYTES) throw malformed(path, 'the file is truncated inside its header');
  const held = Math.floor((bytes.length - HEADER_BYTES) / TRIANGLE_BYTES);
  // A program that writes to a stream cannot go back for the count.
  const count = bytes.readUInt32LE(HEADER_BYTES - 4) || held;
  if (count > held) {
    const problem = `its count of ${count} triangles needs ${HEADER_BYTES + count * TRIANGLE_BYTES} bytes, not ${bytes.length}`;
    throw malformed(path, `${problem}: it is wrong, or the file is truncated`);
  }
  if (bytes.subarray(HEADER_BYTES + count * TRIANGLE_BYTES, HEADER_BYTES + held * TRIANGLE_BYTES).some(Boolean)) {
    warn(`${path}: its count is ${count} triangles, and what follows them, room for ${held - count} more, is left out`);
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset + HEADER_BYTES);
  const positions = new Float32Array(9 * count);
  for (let triangle = 0, at = NORMAL_BYTES; triangle < count; triangle++, at += TRIANGLE_BYTES) {
    for (let i = 0; i < 9; i++) positions[9 * triangle + i] = view.getFloat32(at + 4 * i, true);
  }
  const geometry = new BufferGeometry().setAttribute('position', new BufferAttribute(positions, 3));
  const colors = facetColors(bytes, count);
  return plainMesh(colors ? geometry.setAttribute('color', new BufferAttribute(colors, 3)) : geometry);
}

/**
 * Each facet has a 15-bit colour and a flag. VisCAM and SolidView put blue lowest, and set the flag on a coloured facet.
 * Magics, whose header gives the part's own colour, puts red lowest and clears the flag.
 */
function facetColors(bytes: Buffer, count: number): Float32Array | undefined {
  const mark = bytes.subarray(0, HEADER_BYTES - 4).indexOf(MAGICS_COLOR);
  const isMagics = mark >= 0;
  const fallback = [0, 1, 2].map((channel) =>
    isMagics ? bytes[mark + MAGICS_COLOR.length + channel] / 255 : linearToSrgb(PLAIN_GREY),
  );
  const wordOf = (facet: number): number => bytes.readUInt16LE(HEADER_BYTES + facet * TRIANGLE_BYTES + COLOR_OFFSET);
  let hasColors = isMagics;
  for (let facet = 0; facet < count && !hasColors; facet++) hasColors = wordOf(facet) > COLOR_FLAG;
  if (!hasColors) return undefined;

  const levels = new Float32Array(9 * count);
  for (let facet = 0; facet < count; facet++) {
    const word = wordOf(facet);
    const isColored = isMagics ? word < COLOR_FLAG : word >= COLOR_FLAG;
    for (let i = 0; i < 9; i++) {
      const shift = 5 * (isMagics ? i % 3 : 2 - (i % 3));
      levels[9 * facet + i] = isColored ? ((word >> shift) & MAX_COLOR_LEVEL) / MAX_COLOR_LEVEL : fallback[i % 3];
    }
  }
  return linearColors(levels, 1);
}

/** STLLoader reads a truncated file as empty, takes an upper-case one for binary, and drops vertices with decimal commas. */
function readText({ path, bytes, warn }: SceneFile): Mesh {
  const lines = new LineReader(path, warn);
  const positions: number[] = [];
  let facet: (number[] | undefined)[] = [];
  let last = '';
  for (const statement of statementsOf(path, bytes)) {
    if (statement.keyword === 'vertex') facet.push(lines.numbers(statement, 3)?.slice(0, 3));
    if (statement.keyword === 'endfacet') {
      if (facet.length !== 3) lines.reject(statement, 'a facet does not have 3 vertices');
      else if (facet.every(Boolean)) positions.push(...(facet.flat() as number[]));
      facet = [];
    }
    if (/^(vertex|facet|endfacet|end|endsolid)$/.test(statement.keyword)) last = statement.keyword;
  }
  if (last !== 'endsolid' && last !== 'end')
    throw malformed(path, 'it has no "endsolid", so it is truncated or not STL');
  lines.finish({ isEmpty: positions.length === 0 });
  const origin = recenter(positions);
  const mesh = plainMesh(new BufferGeometry().setAttribute('position', new Float32BufferAttribute(positions, 3)));
  mesh.position.copy(origin);
  return mesh;
}
