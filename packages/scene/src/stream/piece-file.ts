import { createHash } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, rmSync } from 'node:fs';
import { BufferAttribute, BufferGeometry } from 'three';
import { messageOf, SceneError } from '../errors.js';
import { readRange } from '../load/byte-source.js';
import type { WarningListener } from '../options.js';
import { type PieceIndex, type PieceRecord, PieceWriter, TRAILER_BYTES, trailerOf } from './piece-writer.js';
import type { Streaming } from './streaming.js';

/** How to cut a scene's meshes, if that has not been done before. */
export interface Cutting<Contents> {
  /** The scene's file, for messages. */
  path: string;
  /** All that the pieces depend on. */
  key: unknown[];
  /** Estimates: the triangles, the bytes of their pieces and of scratch, and the memory that `cut` takes. */
  needs: { triangles: number; diskBytes: number; memoryBytes: number };
  /** The result must be plain JSON. */
  cut(writer: PieceWriter): Contents | Promise<Contents>;
}

/** Node, the kernel, and the chunks and pieces that are being worked on. */
const WORKING_BYTES = 2 ** 29;
const unused = new FinalizationRegistry(closeSync);

/** The pieces of one scene file. It stays open, so that clearing the cache cannot hurt a scene that is in use. */
export class PieceFile {
  constructor(
    private readonly path: string,
    private readonly descriptor: number,
  ) {
    unused.register(this, descriptor);
  }

  /** Undefined if the file is cut short, damaged or of another version. */
  readIndex<Contents>(): PieceIndex<Contents> | undefined {
    const end = fstatSync(this.descriptor).size - TRAILER_BYTES;
    const trailer = end < 0 ? '' : readRange(this.descriptor, end, TRAILER_BYTES).toString('latin1');
    const length = Number.parseInt(trailer, 10);
    if (!(length > 0 && length <= end)) return undefined;
    const index = readRange(this.descriptor, end - length, length);
    return trailerOf(index) === trailer ? JSON.parse(index.toString()) : undefined;
  }

  readPiece({ offset, bytes, hash, vertices, sizes }: PieceRecord): BufferGeometry {
    const data = readRange(this.descriptor, offset, bytes);
    if (createHash('sha256').update(data).digest('hex') !== hash) {
      rmSync(this.path, { force: true });
      throw new SceneError('unreadable-file', `${this.path} in the cache was damaged, and is now removed. Try again.`);
    }
    const geometry = new BufferGeometry();
    let at = 0;
    for (const [name, size] of Object.entries(sizes)) {
      geometry.setAttribute(name, new BufferAttribute(new Float32Array(data.buffer, at, vertices * size), size));
      at += 4 * vertices * size;
    }
    return at < bytes ? geometry.setIndex(new BufferAttribute(new Uint32Array(data.buffer, at), 1)) : geometry;
  }
}

/** Finds a scene's pieces in the cache, or cuts them. */
export async function obtainPieces<Contents>(
  streaming: Streaming,
  cutting: Cutting<Contents>,
  warn: WarningListener,
): Promise<{ file: PieceFile; contents: Contents }> {
  const path = streaming.pathOf(JSON.stringify([streaming.sizes.pieceTriangles, cutting.key]));
  const kept = existsSync(path) ? new PieceFile(path, openSync(path, 'r')) : undefined;
  const keptIndex = kept?.readIndex<Contents>();
  const file = kept && keptIndex ? kept : new PieceFile(path, await writePieces(path, streaming, cutting));
  const { contents, warnings } = keptIndex ?? (file.readIndex() as PieceIndex<Contents>);
  for (const warning of warnings) warn(`${cutting.path}${warning}`);
  return { file, contents };
}

async function writePieces(path: string, streaming: Streaming, cutting: Cutting<unknown>): Promise<number> {
  const { triangles, diskBytes, memoryBytes } = cutting.needs;
  if (WORKING_BYTES + memoryBytes > streaming.machineBytes) {
    const [needed, allowed] = [WORKING_BYTES + memoryBytes, streaming.machineBytes].map((bytes) =>
      (bytes / 2 ** 30).toFixed(1),
    );
    const problem = `reading its vertices takes ${needed} GiB of memory, and this process may have ${allowed} GiB`;
    throw new SceneError('too-large', `${cutting.path}: ${problem}. Use a larger machine, or split the mesh.`);
  }
  await streaming.makeRoom(diskBytes, triangles);
  let writer: PieceWriter | undefined;
  try {
    writer = new PieceWriter(path, streaming.sizes.pieceTriangles);
    return writer.finish(await cutting.cut(writer));
  } catch (error) {
    writer?.abandon();
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    const problem = `its pieces cannot be written to ${path} (${messageOf(error)})`;
    throw new SceneError('too-large', `${cutting.path}: ${problem}. Free some disk, or move the cache with --cache.`);
  }
}
