import { createHash, randomUUID } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import type { MeshSummary } from '../flat-scene.js';
import { cutMesh } from './cut-mesh.js';
import type { Piece } from './piece.js';
import { summaryOf } from './piece-summary.js';
import type { TriangleSource } from './triangle-chunk.js';

/** A piece in its file: the floats of each attribute in turn, and then any indices. */
export interface PieceRecord extends MeshSummary {
  offset: number;
  bytes: number;
  /** SHA-256 of those bytes. */
  hash: string;
  group: number;
  /** The floats that a vertex has of each attribute. */
  sizes: Record<string, number>;
}

/** What a file of pieces says of itself. `contents` is the reader's own, and holds the pieces' records. */
export interface PieceIndex<Contents> {
  contents: Contents;
  warnings: string[];
}

const FORMAT = 'rayfabric pieces 1';
const SIZE_DIGITS = 12;
export const TRAILER_BYTES = trailerOf(Buffer.alloc(0)).length;

export function trailerOf(index: Buffer): string {
  const hash = createHash('sha256').update(index).digest('hex');
  return `${String(index.length).padStart(SIZE_DIGITS)} ${hash} ${FORMAT}\n`;
}

/** Writes a file of pieces under a name of its own, so that others who share the cache never see it unfinished. */
export class PieceWriter {
  private readonly part: string;
  private readonly descriptor: number;
  private readonly scratch: number;
  private readonly warnings = new Set<string>();
  private end = 0;

  constructor(
    private readonly path: string,
    private readonly pieceTriangles: number,
  ) {
    this.part = `${path}.${randomUUID()}.part`;
    // Without a name, it cannot outlive the process.
    this.scratch = openSync(this.part, 'ax+');
    rmSync(this.part);
    this.descriptor = openSync(this.part, 'wx+');
  }

  /** It is given whenever the file is opened, after the name that the scene then has. */
  warn(message: string): void {
    this.warnings.add(message);
  }

  /** `name` is for warnings, and empty for a file's only mesh. */
  addMesh(name: string, source: TriangleSource): PieceRecord[] {
    const { scratch, pieceTriangles } = this;
    const onNotFinite = (): void => this.warn(`${name} has vertices that are not finite; their triangles are left out`);
    ftruncateSync(scratch);
    return Array.from(cutMesh(source, { pieceTriangles, scratch, onNotFinite }), (piece) => this.addPiece(piece));
  }

  /** Gives the file's descriptor, which is the caller's to close. */
  finish(contents: unknown): number {
    const index = Buffer.from(JSON.stringify({ contents, warnings: [...this.warnings] } satisfies PieceIndex<unknown>));
    writeFileSync(this.descriptor, index);
    writeFileSync(this.descriptor, trailerOf(index));
    try {
      renameSync(this.part, this.path);
    } catch (error) {
      // The cache may be deleted at any time, and the open file still serves this process.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    closeSync(this.scratch);
    return this.descriptor;
  }

  abandon(): void {
    closeSync(this.scratch);
    closeSync(this.descriptor);
    rmSync(this.part, { force: true });
  }

  private addPiece(piece: Piece): PieceRecord {
    const { group, attributes, indices = new Uint32Array() } = piece;
    const [offset, hash] = [this.end, createHash('sha256')];
    for (const array of [...Object.values(attributes).map(({ values }) => values), indices]) {
      writeFileSync(this.descriptor, array);
      hash.update(array);
      this.end += array.byteLength;
    }
    const sizes = Object.fromEntries(Object.entries(attributes).map(([name, { size }]) => [name, size]));
    return { ...summaryOf(piece), offset, bytes: this.end - offset, hash: hash.digest('hex'), group, sizes };
  }
}
