import { BufferGeometry, Float32BufferAttribute, type Mesh } from 'three';
import { malformed } from '../errors.js';
import { LIMITS } from '../limits.js';
import { readBinaryStl } from './binary-stl.js';
import { readWhole } from './input-files.js';
import { plainMesh } from './polygons.js';
import type { SceneFile, SceneReader } from './scene-file.js';
import { LineReader, statementsOf } from './statements.js';
import { isTextStl } from './stl-layout.js';
import { recenter } from './vertices.js';

/** A file's normals are not read: they are often zero, and can say nothing that the corners do not. */
export const read: SceneReader = async (file) => ({
  scene: isTextStl(file.bytes) ? readText(file) : plainMesh(await readBinaryStl(file)),
});

/** STLLoader reads a truncated file as empty, takes an upper-case one for binary, and drops vertices with decimal commas. */
function readText({ path, source, warn }: SceneFile): Mesh {
  const lines = new LineReader(path, warn);
  const positions: number[] = [];
  let facet: (number[] | undefined)[] = [];
  let last = '';
  for (const statement of statementsOf(path, readWhole(path, source, LIMITS.textFileBytes))) {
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
  if (positions.length === 0) throw malformed(path, 'it has no triangles');
  const origin = recenter(positions);
  const mesh = plainMesh(new BufferGeometry().setAttribute('position', new Float32BufferAttribute(positions, 3)));
  mesh.position.copy(origin);
  return mesh;
}
