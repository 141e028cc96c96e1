import type { BlobInfo, Manifest, PageRun } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { EngineInfo } from '../api.js';
import type { Assignment, MessageOf } from '../protocol.js';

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

export interface Rendered {
  /** A tile in its assignment's format, or a share of a display frame. */
  readonly bytes: Memory;
  /** Counted, so the same on every machine. */
  readonly work: number;
  /** Added up over the threads. */
  readonly seconds: number;
  /** With `listsPages`, what it read of a paged scene. */
  readonly pageRuns?: readonly PageRun[];
  /** To be called once the bytes have been sent. */
  release?(): void;
}

export type Cancel = () => void;
/** Called later and once, unless the work is cancelled first. */
export type Done = (outcome: Rendered | Error) => void;

export type TileOrder = Assignment & { earlierSums?: Memory; listsPages?: boolean };
export type DrawOrder = MessageOf<'draw'>;

/** The sums of one share of a display frame. */
export interface EngineShare {
  /** Adds the order's samples, ahead of any tile. The bytes last until the next call. */
  refine(order: DrawOrder, done: Done): Cancel;
  release(): void;
}

export interface EngineScene {
  /** Queues a tile, whose work items go to the threads as they come free. */
  render(order: TileOrder, done: Done): Cancel;
  /** For the share of this order, and of later ones that continue it. It outlasts the scene's release. */
  share(order: DrawOrder): EngineShare;
  release(): void;
}

/** Something that renders: the tracer's threads, or a model of threads on a simulated clock. */
export interface Engine {
  readonly info: EngineInfo;
  /**
   * The worker's memory holds all of the manifest's blobs that it does not page. `onFailure` is called if the engine finds
   * later that it cannot render the scene.
   */
  open(manifest: Manifest, onFailure?: (error: Error) => void): EngineScene;
}

/** A node's processor. Nobody knows its speed in advance, so it declares 1. */
export const processorInfo = (threads: number): EngineInfo => ({ kind: 'cpu', name: 'processor', threads, speed: 1 });
