import type { BlobInfo, Manifest } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { EngineInfo } from '../api.js';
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
  /** Added up over the threads. */
  readonly seconds: number;
}

export type Cancel = () => void;

export interface EngineScene {
  /** Queues a tile, whose work items go to the threads as they come free. `done` is called later and once, unless the tile is cancelled first. */
  render(assignment: Assignment, done: (outcome: RenderedTile | Error) => void): Cancel;
  release(): void;
}

/** Something that renders: the tracer's threads, or a model of threads on a simulated clock. */
export interface Engine {
  readonly info: EngineInfo;
  /** The worker's memory holds all of the manifest's blobs. */
  open(manifest: Manifest): EngineScene;
}

/** A node's processor. Nobody knows its speed in advance, so it declares 1. */
export const processorInfo = (threads: number): EngineInfo => ({ kind: 'cpu', name: 'processor', threads, speed: 1 });
