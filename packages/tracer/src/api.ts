import type { FlatScene } from '@rayfabric/scene';
import type { BlobInfo, Manifest } from './manifest.js';
import type { RenderSettings, Tile, Work } from './settings.js';

export interface TracerOptions {
  /** Threads that build and render. They start at once, so make the tracer before loading the scene. */
  threads?: number;
}

/** Keeps a blob in memory. A blob is freed when its last holder, a scene included, lets go. */
export interface HeldBlob extends BlobInfo {
  /** A view of the kernel's shared memory; it never moves. Read-only, and valid until `release`. */
  readonly bytes: Uint8Array;
  release(): void;
}

/** Room for a blob that is on its way. */
export interface Reservation {
  /** Receive straight into this. */
  readonly bytes: Uint8Array;
  /** Checks the bytes against the hash and stores them; if they differ, frees the room and throws `corrupt-blob`. */
  commit(): HeldBlob;
  /** Frees the room. Nothing may write to it afterwards. */
  cancel(): void;
}

/** Content-addressed, reference-counted blobs in the kernel's memory. */
export interface Blobs {
  readonly usedBytes: number;
  has(hash: string): boolean;
  /** Takes a new reference, or gives undefined if the blob is not here. */
  hold(hash: string): HeldBlob | undefined;
  /** Several reservations of one blob may be open: those committed later share the first copy. */
  reserve(blob: BlobInfo): Reservation;
}

/** A scene whose blobs are all held. */
export interface PackedScene {
  readonly manifest: Manifest;
  /** Lets go of the blobs once the tiles in flight are done. To reuse blobs, open the next frame before this. */
  release(): void;
}

/** One for each process: a shared WebAssembly memory, the blobs in it, and the threads that work on them. */
export interface Tracer {
  readonly threads: number;
  readonly blobs: Blobs;
  /** Builds a scene's blobs. Meshes and images that an unreleased scene shares by identity are not built again. */
  pack(scene: FlatScene): Promise<PackedScene>;
  /** Opens a scene whose blobs have all arrived; throws `missing-blob` or `wrong-version` otherwise. */
  open(manifest: Manifest): PackedScene;
  /** Queues the work for the next free thread, first come first served. An abort stops it within 16 pixels. */
  render(scene: PackedScene, settings: RenderSettings, work: Work, options?: { signal?: AbortSignal }): Promise<Tile>;
  /** Stops the threads; work in flight rejects. Idle threads never keep the process alive. */
  close(): Promise<void>;
}
