// What the main thread and the render threads both know of paging.
import { PAGE_BYTES } from '../generated/layouts.js';

/** A fetch from another node costs much the same for this many pages as for one. */
export const RUN_PAGES = 8;
export const RUN_BYTES = RUN_PAGES * PAGE_BYTES;

/** The words that describe a page. */
export const PageField = { checksum: 0, file: 1, pageInBlob: 2, length: 3, flags: 4 } as const;
export const PAGE_WORDS = 5;
export const NO_FILE = -1;
export const PageFlag = {
  /** Its file is sparse, and takes the pages that are fetched. */
  keepsFetched: 1,
  wasLoaded: 2,
} as const;

/** The words through which a thread asks the main thread for a page. Each thread's lie in a cache line of their own. */
export const Mailbox = { state: 0, page: 1, errorBytes: 2 } as const;
export const MailboxState = { idle: 0, asked: 1, fetching: 2, failed: 3 } as const;
export const THREAD_WORDS = 16;

/** The words that all threads share. */
export const Common = { clockHand: 0, requests: 1, unwrittenRuns: 2 } as const;

/** Each thread's running totals. */
export const Total = {
  misses: 0,
  repeatedMisses: 1,
  repeatedMissSeconds: 2,
  bytesFromDisk: 3,
  firstLoads: 4,
  renderSeconds: 5,
} as const;
export const THREAD_TOTALS = 8;

/** Posted to the threads. The plain numbers that name memory are addresses in the heap. */
export interface SharedPaging {
  /** Never 0, and never the same for two of a tracer's. */
  id: number;
  threads: number;
  table: number;
  /** `THREAD_WORDS` apart. */
  epochs: number;
  /** For the paged build of the kernel, one for each thread. */
  scratches: number[];
  scratchBytes: number;
  /** Each frame's address, and the page that it was last filled with. */
  frames: Uint32Array;
  owners: Int32Array;
  pages: Int32Array;
  common: Int32Array;
  mailboxes: Int32Array;
  /** `RUN_BYTES` for each thread, where what it asked for lands. */
  inboxes: Uint8Array;
  totals: Float64Array;
  overflow: SharedOverflow;
}

export interface SharedOverflow {
  /** The page in each slot, or 0. */
  tags: Int32Array;
  segments: SharedArrayBuffer[];
}

export function sharedArray<View>(
  Type: { new (buffer: SharedArrayBuffer): View; BYTES_PER_ELEMENT: number },
  length: number,
): View {
  return new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));
}
