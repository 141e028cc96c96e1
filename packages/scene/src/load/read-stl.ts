import { BufferGeometry, Float32BufferAttribute } from 'three';
import { STLLoader } from 'three/addons/loaders/STLLoader.js';
import { malformed, parsing } from '../errors.js';
import { arrayBufferOf } from './files.js';
import type { SceneReader } from './load-scene.js';
import { plainMesh } from './polygons.js';
import { numbersOf, statementsOf } from './statements.js';

const HEADER_BYTES = 84;
const TRIANGLE_BYTES = 50;

export const read: SceneReader = async ({ path, bytes }) => {
  // Binary files may begin with "solid" too, but their triangle count has a zero byte in it.
  const isText = !bytes.subarray(0, HEADER_BYTES + TRIANGLE_BYTES).includes(0);
  const geometry = isText ? readText(path, bytes) : await parsing(path, 'STL', () => readBinary(path, bytes));
  if (geometry.attributes.position.count === 0) throw malformed(path, 'it has no triangles');
  // The file's normals are often zero, and can say nothing that the corners do not.
  return { scene: plainMesh(geometry.deleteAttribute('normal')) };
};

function readBinary(path: string, bytes: Buffer): BufferGeometry {
  if (bytes.length < HEADER_BYTES) throw malformed(path, 'the file is truncated inside its header');
  const count = bytes.readUInt32LE(HEADER_BYTES - 4);
  const length = HEADER_BYTES + count * TRIANGLE_BYTES;
  if (length > bytes.length) {
    throw malformed(
      path,
      `its count of ${count} triangles needs ${length} bytes, not ${bytes.length}: it is wrong, or the file is truncated`,
    );
  }
  return new STLLoader().parse(arrayBufferOf(bytes.subarray(0, length)));
}

/** STLLoader reads a truncated file as empty, takes an upper-case one for binary, and drops vertices with decimal commas. */
function readText(path: string, bytes: Buffer): BufferGeometry {
  const positions: number[] = [];
  let last = '';
  for (const statement of statementsOf(path, bytes)) {
    if (statement.keyword === 'vertex') positions.push(...numbersOf(path, statement, 3).slice(0, 3));
    if (statement.keyword === 'endfacet' && positions.length % 9 !== 0) {
      throw malformed(`${path}:${statement.line}`, 'a facet does not have 3 vertices');
    }
    if (/^(vertex|facet|endfacet|end|endsolid)$/.test(statement.keyword)) last = statement.keyword;
  }
  if (last !== 'endsolid' && last !== 'end')
    throw malformed(path, 'it has no "endsolid", so it is truncated or not STL');
  return new BufferGeometry().setAttribute('position', new Float32BufferAttribute(positions, 3));
}
