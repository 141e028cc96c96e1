import type { Look } from '@rayfabric/film/develop';
import type { FlatScene } from '@rayfabric/scene';
import type { Gpu } from './gpu/api.js';
import type { Effort } from './jobs/board.js';
import type { BlobInfo, Manifest } from './manifest.js';
import type { PageSource, Pages } from './paging/api.js';
import type { BlobFiles } from './paging/blob-files.js';
import type { LentScene, PackerInvitation } from './remote-packer.js';
import type { RenderSettings, SampleRange, Tile, Work } from './settings.js';
import type { Stripes } from './stripes.js';

export interface Abortable {
  signal?: AbortSignal;
}

export interface JobOptions extends Abortable {
  /** Renders in place of the threads. */
  gpu?: Gpu;
}

export interface TracerOptions {
  /** Threads that build and render. They start at once, so make the tracer before loading the scene. */
  threads?: number;
  /** The most bytes of a scene to hold: a larger one is paged. Default: `defaultMemory()`. */
  memory?: number;
  /** Where pageable blobs may lie, instead of in the kernel's memory. */
  files?: BlobFiles;
  /** Where those of a paged scene come from, if they are not in `files`. */
  pageSource?: PageSource;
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
  /** Whether its meshes, images and BVHs come into the kernel's memory a page at a time. */
  readonly isPaged: boolean;
  /** Lets go of the blobs once the tiles in flight are done. To reuse blobs, open the next frame before this. */
  release(): void;
}

/** A tile that lies in the kernel's memory, until it is released. */
export interface HeldTile extends Tile {
  release(): void;
}

export interface Refinement extends SampleRange {
  /** Its exposure is a number. */
  look: Look;
}

/** The sums of a share of a display frame, which never leave the node. */
export interface Accumulator {
  /** The share's tone-mapped sRGB rgba, stripe after stripe, as of the last refinement. */
  readonly pixels: Uint8Array;
  /** Adds samples to the `sampleStart` that it has, ahead of any tile. If this fails, the sums are spoiled. */
  refine(scene: PackedScene, refinement: Refinement, options?: JobOptions): Promise<Effort>;
  /** Not during a refinement. */
  release(): void;
}

export interface GuidedScene extends PackedScene {
  /** The counted work of learning it. */
  readonly work: number;
}

/** The tracer's end of a `RemotePacker`. */
export interface PackerLink {
  readonly invitation: PackerInvitation;
  open(scene: LentScene): PackedScene;
}

/** One for each process: a shared WebAssembly memory, the blobs in it, and the threads that work on them. */
export interface Tracer {
  readonly threads: number;
  readonly memory: number;
  readonly blobs: Blobs;
  readonly pages: Pages;
  /** Builds a scene's blobs. Meshes and images that an unreleased scene shares by identity are not built again. */
  pack(scene: FlatScene): Promise<PackedScene>;
  /** Lets another thread pack scenes into this tracer's memory. */
  linkPacker(): PackerLink;
  /** Opens a scene, paged if it is too large. Throws `missing-blob` unless all its blobs can be had. */
  open(manifest: Manifest): PackedScene;
  /** Learns from the sums of a scene's training frames, and gives the scene with its guide. */
  learnGuide(scene: Manifest, frames: readonly Float32Array[], unguidedSamples: number): Promise<GuidedScene>;
  /** Queues the work, first come first served. All the threads share it. */
  render(scene: PackedScene, settings: RenderSettings, work: Work, options?: JobOptions): Promise<Tile>;
  /** The same, without a copy into new memory. */
  renderInPlace(scene: PackedScene, settings: RenderSettings, work: Work, options?: JobOptions): Promise<HeldTile>;
  /** It samples every pixel alike, whatever `noise` is. */
  accumulator(settings: RenderSettings, stripes: Stripes): Accumulator;
  /** Stops the threads; work in flight rejects. Idle threads never keep the process alive. */
  close(): Promise<void>;
}
