import { Mesh, type Vector3Tuple } from 'three';
import { obtainPieces } from '../../stream/piece-file.js';
import type { PieceRecord, PieceWriter } from '../../stream/piece-writer.js';
import { streamedGeometry } from '../../stream/streamed-geometry.js';
import type { Streaming, StreamingSizes } from '../../stream/streaming.js';
import type { SceneFile } from '../scene-file.js';
import type { PlyFile } from './ply-file.js';
import { materialsOf } from './ply-materials.js';
import { elementNamed, PlyMesh } from './ply-mesh.js';
import { tableBytes } from './ply-tables.js';

interface Contents {
  pieces: PieceRecord[];
  origin: Vector3Tuple;
  /** Of each group. */
  textureNumbers: number[];
}

/** A mesh whose faces are few for its file's size has large polygons, or much else that takes memory. */
const FILE_BYTES_PER_TRIANGLE = 64;
/** A triangle's indices in a piece and in scratch, and the same for attributes of its own. */
const INDEXED_BYTES = 24;
const UNINDEXED_BYTES = 200;

/** A strip's length is not in the header, and a closed mesh has twice as many triangles as vertices. */
function expectedTriangles(ply: PlyFile): number {
  const [vertices, faces, strips] = ['vertex', 'face', 'tristrips'].map((name) => elementNamed(ply, name)?.count ?? 0);
  return strips > 0 ? Math.max(faces, 2 * vertices) : faces;
}

export function isLargeMesh(ply: PlyFile, fileBytes: number, { triangles }: StreamingSizes): boolean {
  const expected = expectedTriangles(ply);
  return expected > 0 && Math.max(expected, fileBytes / FILE_BYTES_PER_TRIANGLE) > triangles;
}

/** The vertices are held in memory, and the faces never are. */
export async function streamPly(scene: SceneFile, ply: PlyFile, streaming: Streaming): Promise<Mesh> {
  const { path, source, warn } = scene;
  const vertex = elementNamed(ply, 'vertex');
  const triangles = expectedTriangles(ply);
  const memoryBytes = vertex ? tableBytes(ply, vertex) : 0;
  const isIndexed = !elementNamed(ply, 'face')?.properties.some(({ name }) => /texcoord|red/.test(name));
  const needs = {
    triangles,
    memoryBytes,
    diskBytes: memoryBytes + triangles * (isIndexed ? INDEXED_BYTES : UNINDEXED_BYTES),
  };
  const cut = (writer: PieceWriter): Contents => {
    const mesh = new PlyMesh(path, ply, (message) => writer.warn(message));
    const pieces = writer.addMesh('', mesh);
    return { pieces, origin: mesh.origin.toArray(), textureNumbers: mesh.textureNumbers };
  };
  const { file, contents } = await obtainPieces(
    streaming,
    { path, key: ['ply', await source.identity()], needs, cut },
    warn,
  );

  const geometry = streamedGeometry(file, contents.pieces);
  const materials = materialsOf(scene, ply, geometry, contents.textureNumbers);
  for (const group of materials.keys()) geometry.addGroup(group, 1, group);
  const mesh = new Mesh(geometry, materials.length > 1 ? materials : materials[0]);
  mesh.position.fromArray(contents.origin);
  return mesh;
}
