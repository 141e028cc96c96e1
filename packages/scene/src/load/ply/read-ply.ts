import { BufferAttribute, BufferGeometry, LineSegments, Mesh, type Object3D, Points } from 'three';
import { checkLimit, LIMITS } from '../../limits.js';
import {
  type Attributes,
  joined,
  selectTriangles,
  sortByKey,
  type TriangleChunk,
} from '../../stream/triangle-chunk.js';
import { plainMaterial } from '../polygons.js';
import type { SceneFile, SceneReader } from '../scene-file.js';
import { openPly, type PlyFile } from './ply-file.js';
import { materialsOf } from './ply-materials.js';
import { PlyMesh } from './ply-mesh.js';
import { isLargeMesh, streamPly } from './stream-ply.js';

/** three's PLYLoader drops faces of more than four corners, and passes truncated files. */
export const read: SceneReader = async (file) => {
  const { path, source, streaming } = file;
  const ply = openPly(path, source);
  const isStreamed = streaming && isLargeMesh(ply, source.size, streaming.sizes);
  return { scene: isStreamed ? await streamPly(file, ply, streaming) : readWhole(file, ply) };
};

function readWhole(file: SceneFile, ply: PlyFile): Object3D {
  const { path, source, warn } = file;
  checkLimit(
    path,
    source.size,
    'bytes',
    LIMITS.fileBytes,
    'Split it. A mesh may be larger if it is rendered by itself',
  );
  const mesh = new PlyMesh(path, ply, (message) => warn(`${path}${message}`));
  const geometry = withAttributes(new BufferGeometry(), mesh.vertices);
  const triangles = allTriangles(mesh);
  const edges = triangles ? [] : mesh.edges();
  const plain = plainMaterial(geometry.hasAttribute('color'));
  let scene: Object3D;
  if (triangles) scene = meshOf(file, ply, geometry, triangles, mesh.textureNumbers);
  else scene = edges.length > 0 ? new LineSegments(geometry.setIndex(edges), plain) : new Points(geometry, plain);
  scene.position.copy(mesh.origin);
  return scene;
}

function allTriangles(mesh: PlyMesh): TriangleChunk | undefined {
  const first = [...mesh.chunks()];
  const mayDiffer = first.length > 1 && first.some(({ groups, corners }) => groups || Object.keys(corners).length > 0);
  return first.some(({ count }) => count > 0) ? joined(mayDiffer ? [...mesh.chunks()] : first) : undefined;
}

function withAttributes(geometry: BufferGeometry, attributes: Attributes): BufferGeometry {
  for (const [name, { values, size }] of Object.entries(attributes))
    geometry.setAttribute(name, new BufferAttribute(values, size));
  return geometry;
}

function meshOf(
  file: SceneFile,
  ply: PlyFile,
  vertices: BufferGeometry,
  triangles: TriangleChunk,
  textureNumbers: number[],
): Mesh {
  const byGroup = triangles.groups && sortByKey(triangles.groups, textureNumbers.length);
  const { indices, corners } = byGroup ? selectTriangles(triangles, byGroup.order) : triangles;
  let geometry = vertices.setIndex(new BufferAttribute(indices as Uint32Array, 1));
  // With UVs or colours that belong to faces, every triangle needs vertices of its own.
  if (Object.keys(corners).length > 0) geometry = withAttributes(geometry.toNonIndexed(), corners);
  const materials = materialsOf(file, ply, geometry, textureNumbers);
  if (!byGroup || materials.length === 1) return new Mesh(geometry, materials[0]);
  const { starts } = byGroup;
  for (const group of materials.keys())
    geometry.addGroup(3 * starts[group], 3 * (starts[group + 1] - starts[group]), group);
  return new Mesh(geometry, materials);
}
