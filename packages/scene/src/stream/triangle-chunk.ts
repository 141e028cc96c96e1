// A run of a mesh's triangles, as the readers give them and as they are sorted.

/** By three.js's names. `size` floats to a vertex. */
export type Attributes = Record<string, { values: Float32Array; size: number }>;

export interface TriangleChunk {
  count: number;
  /** Three for each triangle, in range, if the mesh has vertices that triangles share. */
  indices?: Uint32Array;
  /** For each triangle, which of the mesh's materials it has. */
  groups?: Uint32Array;
  /** What belongs to each corner of each triangle, and not to a shared vertex. */
  corners: Attributes;
}

/** A mesh whose triangles need not fit in memory. */
export interface TriangleSource {
  vertices: Attributes;
  /**
   * Called twice. Only positions are used from the first pass, so a reader may learn from it what else the file holds.
   * All chunks of the second have the same arrays. Each has about `triangles`.
   */
  chunks(triangles: number): Iterable<TriangleChunk>;
}

export const wordsOf = ({ buffer, byteOffset, length }: Float32Array | Uint32Array): Uint32Array =>
  new Uint32Array(buffer, byteOffset, length);
export const floatsOfWords = ({ buffer, byteOffset, length }: Uint32Array): Float32Array =>
  new Float32Array(buffer, byteOffset, length);

/** A chunk of `count` triangles with the same arrays as another. `make` is given the words that a triangle has in each. */
export function mapColumns(
  chunk: TriangleChunk,
  count: number,
  make: (words: Uint32Array, width: number) => Uint32Array,
): TriangleChunk {
  const indices = chunk.indices && make(chunk.indices, 3);
  const groups = chunk.groups && make(chunk.groups, 1);
  const corners = Object.entries(chunk.corners).map(([name, { values, size }]) => [
    name,
    { values: floatsOfWords(make(wordsOf(values), 3 * size)), size },
  ]);
  return { count, indices, groups, corners: Object.fromEntries(corners) };
}

/** The listed rows, in order. */
export function gatherRows(words: Uint32Array, width: number, rows: Uint32Array): Uint32Array {
  const gathered = new Uint32Array(rows.length * width);
  for (let i = 0, to = 0; i < rows.length; i++) {
    for (let from = rows[i] * width, end = from + width; from < end; from++) gathered[to++] = words[from];
  }
  return gathered;
}

export function selectTriangles(chunk: TriangleChunk, triangles: Uint32Array): TriangleChunk {
  return mapColumns(chunk, triangles.length, (words, width) => gatherRows(words, width, triangles));
}

/** xyz for every `step`th triangle. It is not finite if a corner is not. */
export function centroidsOf({ count, indices, corners }: TriangleChunk, vertices: Attributes, step = 1): Float32Array {
  const positions = (corners.position ?? vertices.position).values;
  const centroids = new Float32Array(3 * Math.ceil(count / step));
  for (let corner = 0, to = 0; corner < 3 * count; corner += 3 * step) {
    const a = 3 * (indices ? indices[corner] : corner);
    const b = 3 * (indices ? indices[corner + 1] : corner + 1);
    const c = 3 * (indices ? indices[corner + 2] : corner + 2);
    for (let axis = 0; axis < 3; axis++) {
      centroids[to++] = (positions[a + axis] + positions[b + axis] + positions[c + axis]) / 3;
    }
  }
  return centroids;
}

/** A stable counting sort. The rows with key k are `order` from `starts[k]` to `starts[k + 1]`. */
export function sortByKey(keys: Uint32Array, keyCount: number): { order: Uint32Array; starts: Uint32Array } {
  const starts = new Uint32Array(keyCount + 2);
  for (let row = 0; row < keys.length; row++) starts[keys[row] + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  const order = new Uint32Array(keys.length);
  for (let row = 0; row < keys.length; row++) order[starts[keys[row] + 1]++] = row;
  return { order, starts };
}

/** The chunks must have the same arrays. */
export function joined(chunks: readonly TriangleChunk[]): TriangleChunk {
  const total = chunks.reduce((sum, { count }) => sum + count, 0);
  const all = mapColumns(chunks[0], total, (_, width) => new Uint32Array(total * width));
  let first = 0;
  for (const { count, indices = [], groups = [], corners } of chunks) {
    all.indices?.set(indices, 3 * first);
    all.groups?.set(groups, first);
    for (const [name, { values, size }] of Object.entries(corners))
      all.corners[name].values.set(values, 3 * size * first);
    first += count;
  }
  return all;
}
