import { Box3 } from 'three';
import {
  type Attributes,
  centroidsOf,
  floatsOfWords,
  gatherRows,
  selectTriangles,
  sortByKey,
  type TriangleChunk,
  wordsOf,
} from './triangle-chunk.js';

/** Triangles of one material that lie close together, with copies of the vertices that they use. */
export interface Piece {
  group: number;
  attributes: Attributes;
  /** Absent if each corner has a vertex of its own. */
  indices?: Uint32Array;
}

const MAX_MORTON_BITS = 6;
/** Each number below 2⁶ with two zeros between its bits. */
const SPREAD = Uint32Array.from({ length: 2 ** MAX_MORTON_BITS }, (_, n) => Number.parseInt(n.toString(2), 8));
const FIBONACCI_HASH = 0x9e3779b1;

/**
 * One piece for each material. Triangles are in Morton order and vertices in order of first use, so that those that are
 * near in space are near in memory. A vertex on a cut is the same on both sides, so neither cracks nor seams show.
 */
export function* piecesOf(chunk: TriangleChunk, vertices: Attributes): Generator<Piece> {
  const sorted = selectTriangles(chunk, mortonOrder(centroidsOf(chunk, vertices)));
  if (!sorted.groups) return yield pieceOf(sorted, vertices, 0);
  const groupCount = 1 + sorted.groups.reduce((highest, group) => Math.max(highest, group), 0);
  const { order, starts } = sortByKey(sorted.groups, groupCount);
  for (let group = 0; group < groupCount; group++) {
    const triangles = order.subarray(starts[group], starts[group + 1]);
    if (triangles.length > 0) yield pieceOf(selectTriangles(sorted, triangles), vertices, group);
  }
}

function mortonOrder(points: Float32Array): Uint32Array {
  const keys = new Uint32Array(points.length / 3);
  const bits = Math.min(MAX_MORTON_BITS, Math.ceil((32 - Math.clz32(keys.length)) / 3));
  const { min, max } = new Box3().setFromArray(points);
  const { x, y, z } = min;
  const side = Math.max(max.x - x, max.y - y, max.z - z);
  const scale = side > 0 ? (2 ** bits - 0.001) / side : 0;
  for (let i = 0, at = 0; i < keys.length; i++, at += 3) {
    keys[i] =
      SPREAD[((points[at] - x) * scale) | 0] |
      (SPREAD[((points[at + 1] - y) * scale) | 0] << 1) |
      (SPREAD[((points[at + 2] - z) * scale) | 0] << 2);
  }
  return sortByKey(keys, 2 ** (3 * bits)).order;
}

function pieceOf({ indices, corners }: TriangleChunk, vertices: Attributes, group: number): Piece {
  if (!indices) return { group, attributes: corners };
  if (Object.keys(corners).length > 0) return { group, attributes: { ...gathered(vertices, indices), ...corners } };
  const { renumbered, used } = renumber(indices);
  return { group, attributes: gathered(vertices, used), indices: renumbered };
}

function gathered(vertices: Attributes, used: Uint32Array): Attributes {
  return Object.fromEntries(
    Object.entries(vertices).map(([name, { values, size }]) => [
      name,
      { values: floatsOfWords(gatherRows(wordsOf(values), size, used)), size },
    ]),
  );
}

/** By a hash table, since a piece's few vertices may be anywhere among the mesh's. */
function renumber(indices: Uint32Array): { renumbered: Uint32Array; used: Uint32Array } {
  const shift = Math.clz32(1.25 * indices.length);
  /** One more than a new number, or 0 where the slot is free. */
  const slots = new Uint32Array(2 ** (32 - shift));
  const [renumbered, used] = [new Uint32Array(indices.length), new Uint32Array(indices.length)];
  let count = 0;
  for (let i = 0; i < indices.length; i++) {
    const vertex = indices[i];
    let slot = Math.imul(vertex, FIBONACCI_HASH) >>> shift;
    while (slots[slot] !== 0 && used[slots[slot] - 1] !== vertex) slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] === 0) {
      used[count++] = vertex;
      slots[slot] = count;
    }
    renumbered[i] = slots[slot] - 1;
  }
  return { renumbered, used: used.subarray(0, count) };
}
