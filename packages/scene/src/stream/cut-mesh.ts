// Cuts a mesh into spatially compact pieces, in two passes over its triangles and whatever their order. The first
// samples them for a k-d tree. The second sorts each chunk by the tree's cells into a scratch file, from which a cell's
// triangles can then be collected.
import { readvSync, writeFileSync } from 'node:fs';
import { KdTree } from './kd-tree.js';
import { type Piece, piecesOf } from './piece.js';
import {
  centroidsOf,
  gatherRows,
  mapColumns,
  selectTriangles,
  sortByKey,
  type TriangleChunk,
  type TriangleSource,
} from './triangle-chunk.js';

const SAMPLES_PER_PIECE = 256;

/** A cell's triangles from one chunk, and where each of their arrays lies in the scratch file. */
interface Run {
  count: number;
  offsets: number[];
}

export interface CutOptions {
  pieceTriangles: number;
  /** The descriptor of an empty file, open for reading and appending. */
  scratch: number;
  onNotFinite(): void;
}

export function* cutMesh(source: TriangleSource, options: CutOptions): Generator<Piece> {
  const tree = sampledTree(source, options.pieceTriangles);
  const { runs, layout } = sortIntoCells(source, tree, options);
  if (runs[tree.cellCount].length > 0) options.onNotFinite();
  for (const cell of runs.slice(0, tree.cellCount)) {
    // Triangles with one centroid share a cell, however many there are.
    for (const some of inBatches(cell, 2 * options.pieceTriangles)) {
      yield* piecesOf(readRuns(options.scratch, layout, some), source.vertices);
    }
  }
}

function sampledTree(source: TriangleSource, pieceTriangles: number): KdTree {
  // An odd step does not keep to the same columns of a grid.
  const step = Math.floor(pieceTriangles / SAMPLES_PER_PIECE) | 1;
  const samples: number[][] = [];
  for (const chunk of source.chunks(pieceTriangles)) {
    const points = centroidsOf(chunk, source.vertices, step);
    for (let at = 0; at < points.length; at += 3) {
      const [x, y, z] = points.subarray(at, at + 3);
      if (Number.isFinite(x + y + z)) samples.push([x, y, z]);
    }
  }
  return new KdTree(samples, pieceTriangles / step);
}

/** The runs of each cell, then those of the triangles that are not finite; and a chunk with the arrays that they have. */
function sortIntoCells(
  source: TriangleSource,
  tree: KdTree,
  { scratch, pieceTriangles }: CutOptions,
): { runs: Run[][]; layout: TriangleChunk } {
  const runs = Array.from({ length: tree.cellCount + 1 }, (): Run[] => []);
  let layout: TriangleChunk = { count: 0, corners: {} };
  let end = 0;
  for (const chunk of source.chunks(pieceTriangles)) {
    const { order, starts } = sortByKey(tree.cellsOf(centroidsOf(chunk, source.vertices)), runs.length);
    const columns: { offset: number; rowBytes: number }[] = [];
    mapColumns(chunk, chunk.count, (words, width) => {
      const sorted = gatherRows(words, width, order);
      writeFileSync(scratch, sorted);
      columns.push({ offset: end, rowBytes: 4 * width });
      end += sorted.byteLength;
      return sorted;
    });
    runs.forEach((cell, key) => {
      const count = starts[key + 1] - starts[key];
      if (count > 0)
        cell.push({ count, offsets: columns.map(({ offset, rowBytes }) => offset + starts[key] * rowBytes) });
    });
    layout = selectTriangles(chunk, new Uint32Array());
  }
  return { runs, layout };
}

function* inBatches(runs: readonly Run[], triangles: number): Generator<Run[]> {
  for (let next = 0; next < runs.length; ) {
    const first = next;
    for (let count = 0; next < runs.length && count < triangles; next++) count += runs[next].count;
    yield runs.slice(first, next);
  }
}

function readRuns(scratch: number, layout: TriangleChunk, runs: readonly Run[]): TriangleChunk {
  const total = runs.reduce((sum, { count }) => sum + count, 0);
  let column = 0;
  return mapColumns(layout, total, (_, width) => {
    const words = new Uint32Array(total * width);
    let at = 0;
    for (const { count, offsets } of runs) {
      const target = words.subarray(at, at + count * width);
      if (readvSync(scratch, [target], offsets[column]) < target.byteLength)
        throw new Error('a scratch file is cut short');
      at += target.length;
    }
    column++;
    return words;
  });
}
