// What passes between a tracer and the process that runs a device's driver.
import type { ImageFields } from '../generated/layouts.js';
import type { SampleRange } from '../settings.js';
import type { DeviceInfo } from './api.js';

/** What a device has room for. */
export interface Capacity {
  /** The scene's addresses must lie below this. */
  sceneBytes: number;
  /** Of a batch. */
  pixels: number;
  /** For the results of one launch's samples, and between launches for a batch's sums. */
  resultsBytes: number;
}

/** Some of a job's patches, with all of its samples. */
export interface Batch extends SampleRange {
  image: ImageFields;
  /** The kernel's `Patch` records. */
  patches: Uint8Array;
  pixelCount: number;
  /** The words of a `Pixel` record that travel, and the size of a `SampleResult` that holds them. */
  words: Uint32Array;
  resultBytes: number;
  /** Those words of each pixel, unless it starts at sample 0. */
  earlierSums?: Uint32Array;
}

export interface Region {
  address: number;
  bytes: Uint8Array;
}

export interface Calls {
  list(request: object): DeviceInfo[];
  open(request: { index: number; cacheFolder?: string }): { capacity: Capacity; wasCached: boolean };
  /** `end` is the highest address of these and of those that are to follow. */
  upload(request: { regions: Region[]; end: number }): undefined;
  render(request: Batch): { sums: Uint32Array; seconds: number };
}

export type RequestOf<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type AnswerOf<Name extends keyof Calls> = ReturnType<Calls[Name]>;

/** Every call is answered once, even if it is cancelled. */
export type ToHost = { id: number; name: keyof Calls; request: unknown } | { cancel: number };
export type FromHost =
  { id: number; answer?: unknown; failure?: string; isFatal?: boolean } | { status: 'working' | 'compiling' };
