import type { HeldBlob } from '../api.js';
import { Arena } from '../memory/heap.js';
import { allFinished } from '../pool.js';
import type { Run } from '../thread/index.js';
import type { Workshop } from '../workshop.js';
import { triangleCount } from './arrangement.js';
import { type Part, storeParts } from './parts.js';

// A tree is cut into pieces by the same splits that one thread would make, and each piece is built on its own into a
// blob. The cuts depend on the triangles alone, so the bytes do not depend on the number of threads.

const PIECE_TRIANGLES = 64 * 1024;
/** Bounds the memory for pieces being planned. */
const MAX_BUILDERS = 16;
export const REFERENCE_BYTES = 32;
/** The most that planning takes for each reference: two of the kernel's `Branch`. */
export const PLAN_BYTES = 160;

/** The most references that kernel/builder/chop.ts makes of a piece, with some to spare for rounding. */
const choppedCount = (triangles: number): number => Math.ceil(1.5 * triangles) + 3 * Math.min(triangles, 8192) + 4;

/** The most memory that planning takes, for this many triangles in all. */
export function plannersBytes(triangles: number): number {
  return choppedCount(Math.min(triangles, MAX_BUILDERS * PIECE_TRIANGLES)) * (REFERENCE_BYTES + PLAN_BYTES);
}

interface Piece extends Run {
  /** The address of the kernel's `Part`s. */
  parts: number;
  blob?: HeldBlob;
}

async function cut(workshop: Workshop, run: Piece, depth: number): Promise<Piece[]> {
  if (run.count <= PIECE_TRIANGLES) return [run];
  const count = await workshop.pool.run('splitTriangles', { ...run, depth });
  const rest = { ...run, references: run.references + count * REFERENCE_BYTES, count: run.count - count };
  return (await allFinished([{ ...run, count }, rest].map((side) => cut(workshop, side, depth + 1)))).flat();
}

async function piecesOf(workshop: Workshop, arena: Arena, tree: readonly Part[]): Promise<Piece[]> {
  const triangles = tree.reduce((sum, { mesh }) => sum + triangleCount(mesh), 0);
  const parts = storeParts(arena, tree);
  const references = arena.allocate(triangles * REFERENCE_BYTES).byteOffset;
  const count = await workshop.pool.run('referenceTriangles', { parts, partCount: tree.length, references });
  return cut(workshop, { parts, references, count }, 0);
}

async function buildPiece(
  workshop: Workshop,
  { parts, references, count }: Piece,
  { chopped, branches }: { chopped: number; branches: number },
): Promise<HeldBlob> {
  const size = await workshop.pool.run('planPiece', { references, count, parts, chopped, branches });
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
      if (queue.length === 0) return;
      // The largest pieces go first, so none to come needs more room than this one.
      const room = choppedCount(queue[queue.length - 1].count);
      const [chopped, branches] = [REFERENCE_BYTES, PLAN_BYTES].map((bytes) => arena.allocate(room * bytes).byteOffset);
      for (let piece = queue.pop(); piece; piece = queue.pop()) {
        piece.blob = await buildPiece(workshop, piece, { chopped, branches });
      }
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
