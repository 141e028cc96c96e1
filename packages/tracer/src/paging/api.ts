import type { BlobInfo, Manifest } from '../manifest.js';

/** A run of a blob's pages: what is fetched from another node at once. */
export interface PageRun {
  hash: string;
  /** A multiple of `RUN_BYTES`. */
  offset: number;
  /** `RUN_BYTES`, or less at the blob's end. */
  byteLength: number;
}

/** Where a node gets the pages that are in neither its memory nor its files. */
export interface PageSource {
  /** How much of the node's memory the source itself uses, out of what a scene leaves for pages. */
  reserve(blobs: readonly BlobInfo[], availableBytes: number): number;
  /** What it would have used if that had left this much. */
  reservedBeside(leftBytes: number): number;
  pageIndex(blob: BlobInfo): Promise<Uint8Array>;
  /** Fills `into` with bytes for which `isIntact` holds, or rejects. */
  fetch(run: PageRun, into: Uint8Array, isIntact: () => boolean): Promise<void>;
  /** Sparse files in which to keep what has been fetched, and how much to write to them at most. */
  readonly disk?: { pagesPathOf(blob: BlobInfo): string; maxBytes: number };
}

/** Totals since the tracer started. */
export interface PagingCounters {
  /** Times that a ray wanted a page that was not in the kernel's memory. */
  misses: number;
  /** Those of them for a page that had been there before, and the threads' time that they took. */
  repeatedMisses: number;
  repeatedMissSeconds: number;
  /** The threads' time on paged scenes, misses included. */
  renderSeconds: number;
  bytesFromDisk: number;
  /** The memory with which no miss would have been repeated, for the scene that needed the most. */
  sufficientMemory: number;
}

export const NO_PAGING: PagingCounters = {
  misses: 0,
  repeatedMisses: 0,
  repeatedMissSeconds: 0,
  renderSeconds: 0,
  bytesFromDisk: 0,
  sufficientMemory: 0,
};

/** A tracer's paging, and its blobs as other nodes page them. */
export interface Pages {
  /** Whether the scene is too large to be resident. */
  wouldPage(manifest: Manifest): boolean;
  /** Of a blob that an open scene has, whether it is resident or paged. */
  pageIndex(hash: string): Uint8Array;
  /** Any part of such a blob, from the start of a page. Valid while that scene is open. */
  read(run: PageRun): Uint8Array;
  counters(): PagingCounters;
}
