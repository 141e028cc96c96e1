import {
  BufferAttribute,
  BufferGeometry,
  Float32BufferAttribute,
  LineSegments,
  Mesh,
  type MeshStandardMaterial,
  type Object3D,
  Points,
  SRGBColorSpace,
  Texture,
  Uint32BufferAttribute,
} from 'three';
import { malformed } from '../../errors.js';
import { memo } from '../../flatten/objects.js';
import { plainMaterial, plainMesh, triangulate } from '../polygons.js';
import type { SceneFile, SceneReader } from '../scene-file.js';
import { bytesOf } from '../statements.js';
import { recenter } from '../vertices.js';
import { openPly } from './ply-file.js';
import { type PlyList, type PlyTable, readTable } from './ply-tables.js';

/** The triangles that share a texture. UVs and colours are by corner, if they belong to the faces. */
interface Triangles {
  indices: number[];
  uvs: number[];
  colors: number[];
}

const STRIP_END = -1;

const vertexListOf = (table: PlyTable | undefined): PlyList | undefined =>
  table?.lists.vertex_indices ?? table?.lists.vertex_index;

/** three's PLYLoader drops faces of more than four corners, and passes truncated files. */
export const read: SceneReader = async (file) => {
  const { path, bytes, warn } = file;
  const ply = openPly(path, bytes);
  const tables = new Map(ply.elements.map((element) => [element.name, readTable(path, ply, element)]));
  if (ply.hasMore()) warn(`${path} holds more data than its header declares: the model may be incomplete or garbled`);
  const { position, normal, uv, color, splatColor } = tables.get('vertex')?.attributes ?? {};
  if (!position?.length) throw malformed(path, 'it has no vertices with x, y and z');
  if (splatColor) warn(`${path} holds Gaussian splats, which are drawn as plain points`);

  const origin = recenter(position as Float64Array);
  const geometry = new BufferGeometry().setAttribute('position', new Float32BufferAttribute(position, 3));
  if (normal) geometry.setAttribute('normal', new BufferAttribute(normal, 3));
  if (uv) geometry.setAttribute('uv', new BufferAttribute(uv, 2));
  if (color) geometry.setAttribute('color', new BufferAttribute(color, 3));

  const count = position.length / 3;
  const checked = (index: number): number => {
    if (Number.isInteger(index) && index >= 0 && index < count) return index;
    throw malformed(path, `the vertex index ${index} is out of range: there are ${count}`);
  };
  const byTexture = trianglesOfFaces(tables.get('face'), geometry.attributes.position.array, checked);
  const strips = vertexListOf(tables.get('tristrips'));
  if (strips) addStrips(strips, memo(byTexture, 0, noTriangles).indices, checked);
  const edges = tables.get('edge')?.attributes.ends;

  let scene: Object3D;
  if (byTexture.size > 0) {
    const images = ply.comments.flatMap((comment) => /^TextureFile[ \t]+"?(.+?)"?$/is.exec(comment)?.[1] ?? []);
    scene = meshOf(file, geometry, byTexture, images);
  } else if (edges?.length) {
    scene = new LineSegments(geometry.setIndex(Array.from(edges, checked)), plainMaterial(color !== undefined));
  } else {
    scene = new Points(geometry, plainMaterial(color !== undefined));
  }
  scene.position.copy(origin);
  return { scene };
};

function noTriangles(): Triangles {
  return { indices: [], uvs: [], colors: [] };
}

function trianglesOfFaces(
  faces: PlyTable | undefined,
  positions: ArrayLike<number>,
  checked: (index: number) => number,
): Map<number, Triangles> {
  const byTexture = new Map<number, Triangles>();
  const polygons = vertexListOf(faces);
  if (!faces || !polygons) return byTexture;
  const { color, textureNumber } = faces.attributes;
  const { texcoord } = faces.lists;
  let [first, firstUv] = [0, 0];
  polygons.lengths.forEach((length, face) => {
    const corners = polygons.items.slice(first, first + length).map(checked);
    const hasUvs = texcoord?.lengths[face] === 2 * length;
    for (const corner of length < 3 ? [] : triangulate(corners, positions)) {
      const { indices, uvs, colors } = memo(byTexture, textureNumber?.[face] ?? 0, noTriangles);
      const at = firstUv + 2 * corner;
      indices.push(corners[corner]);
      if (texcoord?.items.length) uvs.push(hasUvs ? texcoord.items[at] : 0, hasUvs ? texcoord.items[at + 1] : 0);
      if (color) colors.push(color[3 * face], color[3 * face + 1], color[3 * face + 2]);
    }
    first += length;
    firstUv += texcoord?.lengths[face] ?? 0;
  });
  return byTexture;
}

/** Every other triangle of a strip is wound the other way. */
function addStrips({ lengths, items }: PlyList, indices: number[], checked: (index: number) => number): void {
  let next = 0;
  for (const length of lengths) {
    for (let end = next + length, start = next; next < end; next++) {
      if (items[next] === STRIP_END) start = next + 1;
      if (next - start < 2) continue;
      const [a, b, c] = [checked(items[next - 2]), checked(items[next - 1]), checked(items[next])];
      if (a !== b && b !== c && a !== c) indices.push(...((next - start) % 2 === 0 ? [a, b, c] : [b, a, c]));
    }
  }
}

function meshOf(
  { path, inputs }: SceneFile,
  vertices: BufferGeometry,
  byTexture: Map<number, Triangles>,
  imageNames: readonly string[],
): Mesh {
  const groups = [...byTexture.values()];
  const joined = (name: keyof Triangles): number[] => ([] as number[]).concat(...groups.map((group) => group[name]));
  const [indices, uvs, colors] = [joined('indices'), joined('uvs'), joined('colors')];
  let geometry = vertices.setIndex(new Uint32BufferAttribute(indices, 1));
  // With UVs or colours that belong to faces, every triangle needs vertices of its own.
  if (uvs.length + colors.length > 0) geometry = geometry.toNonIndexed();
  if (uvs.length > 0) geometry.setAttribute('uv', new Float32BufferAttribute(uvs, 2));
  if (colors.length > 0) geometry.setAttribute('color', new Float32BufferAttribute(colors, 3));
  const images = imageNames.map((name) => inputs.image(path, bytesOf(name)));
  if (images.length === 0 || !geometry.hasAttribute('uv')) return plainMesh(geometry);

  const materials = [...byTexture.keys()].map((number): MeshStandardMaterial => {
    const material = plainMaterial(geometry.hasAttribute('color'));
    if (!images[number]) return material;
    const map = new Texture(images[number]);
    if (!images[number].isFloat) map.colorSpace = SRGBColorSpace;
    material.setValues({ map, color: 'white', vertexColors: false });
    return material;
  });
  if (materials.length === 1) return new Mesh(geometry, materials[0]);
  let start = 0;
  for (const group of groups) {
    geometry.addGroup(start, group.indices.length, geometry.groups.length);
    start += group.indices.length;
  }
  return new Mesh(geometry, materials);
}
