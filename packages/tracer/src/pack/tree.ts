import type { FlatMesh } from '@rayfabric/scene';
import type { HeldBlob } from '../api.js';
import { Arena } from '../memory/heap.js';
import { allFinished } from '../pool.js';
import type { Run } from '../thread/index.js';
import type { Workshop } from '../workshop.js';
import { type Affine, determinant } from './affine.js';
import { triangleCount } from './arrangement.js';

// A tree is cut into pieces by the same splits that one thread would make, and each piece is built on its own into a
// blob. The cuts depend on the triangles alone, so the bytes do not depend on the number of threads.

const PIECE_TRIANGLES = 128 * 1024;
/** Bounds the memory for pieces being planned. */
const MAX_BUILDERS = 16;
export const REFERENCE_BYTES = 32;
/** The most that planning takes for each reference: two of the kernel's `Branch`. */
export const PLAN_BYTES = 160;
export const BUILDERS_BYTES = MAX_BUILDERS * PIECE_TRIANGLES * PLAN_BYTES;

/** A mesh, and where it goes in a tree's space. */
export interface Part {
  mesh: FlatMesh;
  transform: Affine;
}

interface Piece extends Run {
  /** The address of the kernel's `Part`s. */
  parts: number;
  blob?: HeldBlob;
}

function storePositions(arena: Arena, { mesh: { positions }, transform }: Part): number {
  const [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = transform.linear;
  const [tx, ty, tz] = transform.translation;
  // The kernel reads four floats for each vertex.
  const { buffer, byteOffset } = arena.allocate(positions.byteLength + 4);
  const target = new Float32Array(buffer, byteOffset, positions.length);
  for (let i = 0; i < positions.length; i += 3) {
    const x = positions[i];
    const y = positions[i + 1];
    const z = positions[i + 2];
    target[i] = xx * x + yx * y + zx * z + tx;
    target[i + 1] = xy * x + yy * y + zy * z + ty;
    target[i + 2] = xz * x + yz * y + zz * z + tz;
  }
  return byteOffset;
}

/** A mirror would turn triangles inside out, so their winding is reversed to keep their fronts. */
function storeIndices(arena: Arena, { mesh: { indices }, transform }: Part): number {
  if (determinant(transform.linear) >= 0) return arena.store(indices);
  const reversed = indices.slice();
  for (let i = 0; i < indices.length; i += 3) {
    reversed[i + 1] = indices[i + 2];
    reversed[i + 2] = indices[i + 1];
  }
  return arena.store(reversed);
}

async function cut(workshop: Workshop, run: Piece, depth: number): Promise<Piece[]> {
  if (run.count <= PIECE_TRIANGLES) return [run];
  const count = await workshop.pool.run('splitTriangles', { ...run, depth });
  const rest = { ...run, references: run.references + count * REFERENCE_BYTES, count: run.count - count };
  return (await allFinished([{ ...run, count }, rest].map((side) => cut(workshop, side, depth + 1)))).flat();
}

async function piecesOf(workshop: Workshop, arena: Arena, tree: readonly Part[]): Promise<Piece[]> {
  const triangles = tree.reduce((sum, { mesh }) => sum + triangleCount(mesh), 0);
  const parts = arena.store(
    tree.flatMap((part) => [storePositions(arena, part), storeIndices(arena, part), triangleCount(part.mesh)]),
  );
  const references = arena.allocate(triangles * REFERENCE_BYTES).byteOffset;
  const count = await workshop.pool.run('referenceTriangles', { parts, partCount: tree.length, references });
  return cut(workshop, { parts, references, count }, 0);
}

async function buildPiece(
  workshop: Workshop,
  { parts, references, count }: Piece,
  branches: number,
): Promise<HeldBlob> {
  const size = await workshop.pool.run('planPiece', { references, count, branches });
  const bytes = workshop.heap.allocate(size);
  return workshop.finishBlob(
    bytes,
    workshop.pool.run('writePiece', { branches, parts, address: bytes.byteOffset, size }),
  );
}

/** Builds a tree over each list of parts, and gives the blobs of its pieces. */
export async function buildTrees(workshop: Workshop, trees: readonly (readonly Part[])[]): Promise<HeldBlob[][]> {
  const arena = new Arena(workshop.heap);
  let pieces: Piece[][] = [];
  try {
    pieces = await allFinished(trees.map((tree) => piecesOf(workshop, arena, tree)));
    const queue = pieces.flat().sort((a, b) => a.count - b.count);
    const builder = async (): Promise<void> => {
      const branches = arena.allocate(((queue.at(-1)?.count ?? 0) + 1) * PLAN_BYTES).byteOffset;
      for (let piece = queue.pop(); piece; piece = queue.pop())
        piece.blob = await buildPiece(workshop, piece, branches);
    };
    await allFinished(Array.from({ length: Math.min(workshop.pool.threads, MAX_BUILDERS) }, builder));
    return pieces.map((tree) => tree.flatMap(({ blob }) => blob ?? []));
  } catch (error) {
    for (const { blob } of pieces.flat()) blob?.release();
    throw error;
  } finally {
    arena.free();
  }
}
