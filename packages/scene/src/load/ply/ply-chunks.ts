// The triangles of a PLY file's faces and strips, a chunk at a time.
import { memo } from '../../flatten/objects.js';
import {
  type Attributes,
  floatsOfWords,
  gatherRows,
  type TriangleChunk,
  wordsOf,
} from '../../stream/triangle-chunk.js';
import { triangulate } from '../polygons.js';
import { linearColors } from '../vertices.js';
import type { PlyElement, PlyFile } from './ply-file.js';
import { fullLevelIn, type PlyList, type PlyTable, readLevels } from './ply-tables.js';

export const VERTEX_LIST = ['vertex_indices', 'vertex_index'];
const STRIP_END = -1;
const TRIANGLE = [0, 1, 2];

export const isVertexList = ({ name, lengthType }: PlyElement['properties'][number]): boolean =>
  Boolean(lengthType) && VERTEX_LIST.includes(name);

export function* inChunks(element: PlyElement, size: number): Generator<PlyElement> {
  for (let first = 0; first < element.count; first += size) {
    yield { ...element, count: Math.min(size, element.count - first) };
  }
}

/** Each chunk can add to what is known of the whole file, so only those of a second pass are all alike. */
export class PlyChunks {
  /** The group of each texture number, in order of first use. */
  readonly groups = new Map<number, number>();
  private hasUvs = false;
  /** 0 if faces have no colours. */
  private fullLevel = 0;

  constructor(
    private readonly path: string,
    private readonly ply: PlyFile,
    private readonly positions: Float32Array,
    private readonly checked: (index: number) => number,
  ) {}

  *faces(element: PlyElement, size: number): Generator<TriangleChunk> {
    for (const rows of inChunks(element, size)) {
      const table = readLevels(this.path, this.ply, rows);
      const polygons = VERTEX_LIST.map((name) => table.lists[name]).find(Boolean);
      if (!polygons) continue;
      this.hasUvs ||= Boolean(table.lists.texcoord?.itemCount);
      if (table.attributes.color) this.fullLevel = Math.max(this.fullLevel, fullLevelIn(table, element));
      yield this.chunkOf(table, polygons);
    }
  }

  /** A file may hold all of its strips in one row. */
  *strips({ count, properties }: PlyElement, size: number): Generator<TriangleChunk> {
    const { body } = this.ply;
    let indices: number[] = [];
    for (let row = 0; row < count; row++) {
      for (const property of properties) {
        const { type, lengthType } = property;
        const strip = isVertexList(property) ? new Strip(this.checked) : undefined;
        for (let left = lengthType ? body.next(lengthType) : 1; left > 0; left--) {
          const item = body.next(type);
          strip?.add(item, indices);
          if (indices.length < 3 * size) continue;
          yield this.plainChunk(indices);
          indices = [];
        }
      }
    }
    if (indices.length > 0) yield this.plainChunk(indices);
  }

  private plainChunk(indices: number[]): TriangleChunk {
    const count = indices.length / 3;
    const corners: Attributes = {};
    if (this.hasUvs) corners.uv = { values: new Float32Array(6 * count), size: 2 };
    if (this.fullLevel > 0) corners.color = { values: new Float32Array(9 * count).fill(1), size: 3 };
    const groups = new Uint32Array(count).fill(this.groupOf(0));
    return { count, indices: Uint32Array.from(indices), groups: this.groups.size > 1 ? groups : undefined, corners };
  }

  private groupOf(textureNumber: number): number {
    return memo(this.groups, textureNumber, () => this.groups.size);
  }

  private chunkOf({ attributes: { color, textureNumber }, lists }: PlyTable, polygons: PlyList): TriangleChunk {
    const { faces, items } = this.triangulated(polygons);
    const indices = new Uint32Array(items.length);
    for (let i = 0; i < items.length; i++) indices[i] = this.checked(polygons.items[items[i]]);
    const corners: Attributes = {};
    if (this.hasUvs) corners.uv = { values: cornerUvs(polygons, lists.texcoord, faces, items), size: 2 };
    if (color) {
      const colors = wordsOf(linearColors(color, this.fullLevel));
      corners.color = {
        values: floatsOfWords(
          gatherRows(
            colors,
            3,
            items.map((_, i) => faces[(i / 3) | 0]),
          ),
        ),
        size: 3,
      };
    }
    const groups = textureNumber ? faces.map((face) => this.groupOf(textureNumber[face])) : undefined;
    return { count: faces.length, indices, groups: this.groups.size > 1 ? groups : undefined, corners };
  }

  /** The face of each triangle, and each corner's place among the list's items. */
  private triangulated({ lengths, items: vertices }: PlyList): { faces: Uint32Array; items: Uint32Array } {
    let most = 0;
    for (let face = 0; face < lengths.length; face++) most += Math.max(0, lengths[face] - 2);
    const [faces, items] = [new Uint32Array(most), new Uint32Array(3 * most)];
    let count = 0;
    for (let face = 0, first = 0; face < lengths.length; first += lengths[face++]) {
      const length = lengths[face];
      if (length < 3) {
        vertices.subarray(first, first + length).forEach(this.checked);
        continue;
      }
      const corners =
        length === 3
          ? TRIANGLE
          : triangulate(Array.from(vertices.subarray(first, first + length), this.checked), this.positions);
      for (let i = 0; i < corners.length; i += 3, count++) {
        faces[count] = face;
        for (let corner = 0; corner < 3; corner++) items[3 * count + corner] = first + corners[i + corner];
      }
    }
    return { faces: faces.subarray(0, count), items: items.subarray(0, 3 * count) };
  }
}

/** Makes triangles of one row of strips. Every other triangle of a strip is wound the other way. */
class Strip {
  private length = 0;
  private beforeLast = 0;
  private last = 0;

  constructor(private readonly checked: (index: number) => number) {}

  add(item: number, indices: number[]): void {
    this.length = item === STRIP_END ? 0 : this.length + 1;
    if (this.length > 2) {
      const [a, b, c] = [this.checked(this.beforeLast), this.checked(this.last), this.checked(item)];
      if (a !== b && b !== c && a !== c) indices.push(...(this.length % 2 === 1 ? [a, b, c] : [b, a, c]));
    }
    this.beforeLast = this.last;
    this.last = item;
  }
}

/** Zeros for a face that has not two numbers for each corner. */
function cornerUvs(
  polygons: PlyList,
  texcoord: PlyList | undefined,
  faces: Uint32Array,
  items: Uint32Array,
): Float32Array {
  const uvs = new Float32Array(2 * items.length);
  if (!texcoord) return uvs;
  for (let corner = 0, face = 0, first = 0, firstUv = 0; corner < items.length; corner++) {
    for (; face < faces[(corner / 3) | 0]; face++) {
      first += polygons.lengths[face];
      firstUv += texcoord.lengths[face];
    }
    if (texcoord.lengths[face] !== 2 * polygons.lengths[face]) continue;
    const at = firstUv + 2 * (items[corner] - first);
    uvs[2 * corner] = texcoord.items[at];
    uvs[2 * corner + 1] = texcoord.items[at + 1];
  }
  return uvs;
}
