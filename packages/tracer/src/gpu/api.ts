import type { Abortable, PackedScene } from '../api.js';
import type { Effort } from '../jobs/board.js';
import type { Job } from '../jobs/job.js';
import type { Heap } from '../memory/heap.js';
import type { Pool } from '../pool.js';

/** An OpenCL device, as its driver describes it. */
export interface DeviceInfo {
  /** Its place among the devices of all platforms. */
  index: number;
  name: string;
  platform: string;
  driver: string;
  isGpu: boolean;
  computeUnits: number;
  memoryBytes: number;
  /** The largest buffer that it takes. */
  maxBufferBytes: number;
  /** What it lacks for the processor's bits, if anything. */
  shortcoming?: string;
}

export interface GpuOptions extends Abortable {
  /** Where compiled programs are kept. Without it, each start compiles. */
  cacheFolder?: string;
  /** A device that finishes no launch for so long is given up. Default 60. */
  hangSeconds?: number;
  /** Told when compiling begins, and then every few seconds. */
  onProgress?(message: string): void;
}

/** What a job needs of the tracer that it comes from. */
export interface JobContext extends Abortable {
  heap: Heap;
  pool: Pool;
  /** All the allocations that its paths may read. None of them changes while it lives. */
  regions: readonly Uint8Array[];
}

/** A device with the kernel compiled for it. It serves one tracer at a time, as the `gpu` option of its renders. */
export interface Gpu {
  readonly info: DeviceInfo;
  /** Of the process that runs its driver. */
  readonly pid: number | undefined;
  /** Whether the compiled program came from the cache. */
  readonly wasCached: boolean;
  readonly uploadedBytes: number;
  /** Throws `gpu-failed` if the scene must be left to the processor. */
  checkScene(scene: PackedScene): void;
  /** For the tracer. */
  render(job: Job, context: JobContext): Promise<Effort>;
  /** Work in flight rejects. An idle device never keeps the process alive. */
  close(): Promise<void>;
}

/** One that has rendered the probe with the processor's bits. */
export interface CheckedGpu {
  gpu: Gpu;
  /** On the probe, where a typical processor thread has 1. */
  speed: number;
}
