import { allFinished } from '../all-finished.js';
import type { HeldBlob } from '../api.js';
import { BRANCH_BYTES, GROWTH, REFERENCE, SMALL_COUNT, SMALL_GROWTH } from '../generated/layouts.js';
import type { BlobInfo } from '../manifest.js';
import { Arena } from '../memory/heap.js';
import type { Runtime } from '../runtime.js';
import type { Run } from '../thread/index.js';
import { type Part, storeParts, trianglesIn } from './parts.js';

// A BVH is cut into pieces by the same splits that one thread would make, and each piece is built on its own into a
// blob. The cuts depend on the triangles alone, so the bytes do not depend on the number of threads.

const PIECE_TRIANGLES = 64 * 1024;
/** Bounds the memory for pieces being planned. */
const MAX_BUILDERS = 16;
export const REFERENCE_BYTES = REFERENCE.bytes;
/** The most that planning takes for each reference: two of the kernel's `Branch`. */
export const PLAN_BYTES = 2 * BRANCH_BYTES;

/** The most references that kernel/builder/pre-split.ts makes of a piece, with some to spare for rounding. */
const preSplitCount = (triangles: number): number =>
  Math.ceil((1 + GROWTH) * triangles) + SMALL_GROWTH * Math.min(triangles, SMALL_COUNT) + 4;

/** The most memory that planning takes, for this many triangles in all. */
export function plannersBytes(triangles: number): number {
  return preSplitCount(Math.min(triangles, MAX_BUILDERS * PIECE_TRIANGLES)) * (REFERENCE_BYTES + PLAN_BYTES);
}

interface Piece extends Run {
  /** The address of the kernel's `Part`s. */
  parts: number;
  blob?: BlobInfo;
}

async function cut(runtime: Runtime, run: Piece, depth: number): Promise<Piece[]> {
  if (run.count <= PIECE_TRIANGLES) return [run];
  const count = await runtime.pool.run('splitTriangles', { ...run, depth });
  const rest = { ...run, references: run.references + count * REFERENCE_BYTES, count: run.count - count };
  return (await allFinished([{ ...run, count }, rest].map((side) => cut(runtime, side, depth + 1)))).flat();
}

async function piecesOf(runtime: Runtime, arena: Arena, bvh: readonly Part[]): Promise<Piece[]> {
  const { parts, partCount } = storeParts(arena, bvh);
  const references = arena.allocate(trianglesIn(bvh) * REFERENCE_BYTES).byteOffset;
  const count = await runtime.pool.run('referenceTriangles', { parts, partCount, references });
  return cut(runtime, { parts, references, count }, 0);
}

async function buildPiece(
  runtime: Runtime,
  { parts, references, count }: Piece,
  { fragments, branches }: { fragments: number; branches: number },
): Promise<HeldBlob> {
  const size = await runtime.pool.run('planPiece', { references, count, parts, fragments, branches });
  const bytes = runtime.heap.allocate(size);
  return runtime.finishBlob(
    bytes,
    runtime.pool.run('writePiece', { branches, parts, address: bytes.byteOffset, size }),
  );
}

/** Builds a BVH over each list of parts, and gives the blobs of its pieces. `keep` takes over each as it is made. */
export async function buildBvhs(
  runtime: Runtime,
  bvhs: readonly (readonly Part[])[],
  keep: (blob: HeldBlob) => BlobInfo,
): Promise<BlobInfo[][]> {
  const arena = new Arena(runtime.heap);
  try {
    const pieces = await allFinished(bvhs.map((bvh) => piecesOf(runtime, arena, bvh)));
    const queue = pieces.flat().sort((a, b) => a.count - b.count);
    const builder = async (): Promise<void> => {
      if (queue.length === 0) return;
      // The largest pieces go first, so none to come needs more room than this one.
      const room = preSplitCount(queue[queue.length - 1].count);
      const [fragments, branches] = [REFERENCE_BYTES, PLAN_BYTES].map(
        (bytes) => arena.allocate(room * bytes).byteOffset,
      );
      for (let piece = queue.pop(); piece; piece = queue.pop()) {
        piece.blob = keep(await buildPiece(runtime, piece, { fragments, branches }));
      }
    };
    await allFinished(Array.from({ length: Math.min(runtime.pool.threads, MAX_BUILDERS) }, builder));
    return pieces.map((bvh) => bvh.flatMap(({ blob }) => blob ?? []));
  } finally {
    arena.free();
  }
}
