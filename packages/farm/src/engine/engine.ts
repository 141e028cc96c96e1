import type { BlobInfo, Manifest } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { Assignment } from '../protocol.js';

export interface StoredBlob {
  /** Read-only, and valid until `release`. */
  readonly bytes: Memory;
  release(): void;
}

export interface BlobReservation {
  readonly bytes: Memory;
  /** Checks what has landed in `bytes`. If it is not the blob, frees the memory and throws. */
  commit(): StoredBlob;
  cancel(): void;
}

export interface BlobMemory {
  hold(hash: string): StoredBlob | undefined;
  reserve(blob: BlobInfo): BlobReservation;
}

export interface RenderedTile {
  /** Encoded in the assignment's format. */
  readonly bytes: Memory;
  /** Counted, so the same on every machine. */
  readonly work: number;
  readonly seconds: number;
}

export type Cancel = () => void;

export interface EngineScene {
  /** Queues a tile for the next free thread. `done` is called later and once, unless the tile is cancelled first. */
  render(assignment: Assignment, done: (outcome: RenderedTile | Error) => void): Cancel;
  release(): void;
}

/** What a worker needs of its machine. The real one is the tracer; a simulated one spends time on a simulated clock. */
export interface Engine {
  readonly threads: number;
  readonly blobs: BlobMemory;
  /** The caller holds all of the manifest's blobs. */
  open(manifest: Manifest): EngineScene;
}
