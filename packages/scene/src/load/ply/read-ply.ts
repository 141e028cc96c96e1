import {
  BufferAttribute,
  BufferGeometry,
  Float32BufferAttribute,
  type MeshStandardMaterial,
  SRGBColorSpace,
  Texture,
  Uint32BufferAttribute,
} from 'three';
import { srgbToLinear } from '../../color.js';
import { malformed, SceneError } from '../../errors.js';
import { EncodedImage } from '../../image/encoded-image.js';
import { checkLimit } from '../../limits.js';
import { readReference } from '../files.js';
import type { SceneReader } from '../load-scene.js';
import { MAX_CORNERS, plainMesh, triangulate } from '../polygons.js';
import { openPly, type PlyElement, type PlyFile } from './ply-file.js';

/** The names that each component of an attribute goes by. */
const COMPONENTS = {
  position: [/^x$/, /^y$/, /^z$/],
  normal: [/^nx$/, /^ny$/, /^nz$/],
  uv: [/^(texture_)?[su]$/, /^(texture_)?[tv]$/],
  color: [/^(diffuse_)?r(ed)?$/, /^(diffuse_)?g(reen)?$/, /^(diffuse_)?b(lue)?$/],
};

interface Table {
  attributes: Partial<Record<keyof typeof COMPONENTS, BufferAttribute>>;
  /** Each list property's items, end to end, and how many belong to each row. */
  lists: Record<string, { lengths: Uint32Array; items: number[] } | undefined>;
}

/** three's PLYLoader drops faces of more than four corners, and passes truncated files. */
export const read: SceneReader = async ({ path, bytes }) => {
  const file = openPly(path, bytes);
  const tables = new Map(file.elements.map((element) => [element.name, readTable(path, file, element)]));
  const [vertices, faces] = [tables.get('vertex'), tables.get('face')];
  if (!vertices?.attributes.position) throw malformed(path, 'it has no vertices with x, y and z');
  const polygons = faces?.lists.vertex_indices ?? faces?.lists.vertex_index;
  if (!faces || !polygons?.items.length) {
    throw new SceneError('unknown-format', `${path} has no faces, and point clouds cannot be drawn. Mesh it first.`);
  }

  const { array: positions, count } = vertices.attributes.position;
  const stray = polygons.items.find((index) => !(Number.isInteger(index) && index >= 0 && index < count));
  if (stray !== undefined) throw malformed(path, `the vertex index ${stray} is out of range: there are ${count}`);

  // UVs and colours may belong to faces instead of vertices, and then every triangle needs vertices of its own.
  const texcoords = faces.lists.texcoord?.items.length === 2 * polygons.items.length && faces.lists.texcoord.items;
  const faceColors = faces.attributes.color?.array;
  const [indices, uvs, colors]: number[][] = [[], [], []];
  let first = 0;
  polygons.lengths.forEach((length, face) => {
    const corners = polygons.items.slice(first, first + length);
    for (const corner of length < 3 ? [] : triangulate(corners, positions)) {
      indices.push(corners[corner]);
      if (texcoords) uvs.push(texcoords[2 * (first + corner)], texcoords[2 * (first + corner) + 1]);
      if (faceColors) colors.push(faceColors[3 * face], faceColors[3 * face + 1], faceColors[3 * face + 2]);
    }
    first += length;
  });

  let geometry = new BufferGeometry().setIndex(new Uint32BufferAttribute(indices, 1));
  Object.assign(geometry.attributes, vertices.attributes);
  if (texcoords || faceColors) geometry = geometry.toNonIndexed();
  if (texcoords) geometry.setAttribute('uv', new Float32BufferAttribute(uvs, 2));
  if (faceColors) geometry.setAttribute('color', new Float32BufferAttribute(colors, 3));

  const scene = plainMesh(geometry);
  const image = file.comments.map((comment) => /^TextureFile\s+(.+)/i.exec(comment)?.[1]).find(Boolean);
  if (image && geometry.hasAttribute('uv')) {
    const map = Object.assign(new Texture(new EncodedImage(image, () => readReference(path, image))), {
      colorSpace: SRGBColorSpace,
    });
    (scene.material as MeshStandardMaterial).setValues({ map, color: 'white', vertexColors: false });
  }
  return { scene };
};

function readTable(path: string, file: PlyFile, { count, properties }: PlyElement): Table {
  const table: Table = { attributes: {}, lists: {} };
  // Where each property goes. Those that go nowhere must still be read past.
  const stores = properties.map(({ name, type, lengthType }): ((row: number) => unknown) => {
    if (!lengthType) return () => file.next(type);
    const list = { lengths: new Uint32Array(count), items: [] as number[] };
    table.lists[name] = list;
    return (row) => {
      const length = file.next(lengthType);
      if (length > MAX_CORNERS) checkLimit(`${path}: a list`, length, 'items', MAX_CORNERS, 'The file may be damaged');
      list.lengths[row] = Math.max(0, length);
      for (let i = 0; i < length; i++) list.items.push(file.next(type));
    };
  });

  for (const [attribute, patterns] of Object.entries(COMPONENTS)) {
    const columns = patterns.map((pattern) =>
      properties.findIndex(({ name, lengthType }) => !lengthType && pattern.test(name)),
    );
    if (columns.includes(-1)) continue;
    const values = new Float32Array(count * columns.length);
    table.attributes[attribute as keyof typeof COMPONENTS] = new BufferAttribute(values, columns.length);
    columns.forEach((column, component) => {
      const { type } = properties[column];
      stores[column] = (row) => {
        const value = file.next(type);
        values[row * columns.length + component] = attribute === 'color' ? srgbToLinear(value / type.full) : value;
      };
    });
  }

  for (let row = 0; row < count; row++) for (const store of stores) store(row);
  return table;
}
