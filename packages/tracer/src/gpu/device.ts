import { join } from 'node:path';
import type { PackedScene } from '../api.js';
import { cacheFolder } from '../cache/folder.js';
import { TracerError } from '../errors.js';
import type { Effort } from '../jobs/board.js';
import type { Job } from '../jobs/job.js';
import { totalBytes } from '../paging/budget.js';
import type { DeviceInfo, Gpu, GpuOptions, JobContext } from './api.js';
import { BatchQueue } from './batch-queue.js';
import { batchesOf } from './batches.js';
import { HostProcess } from './host-process.js';
import type { Capacity, Region } from './messages.js';

/** A scene goes in messages of about this size, so that it is never held twice. */
const UPLOAD_BYTES = 2 ** 23;
const PROGRESS_SECONDS = 10;

const mebibytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

/** Where compiled programs are kept: beside the blobs of the cache at `root`. */
export const programFolder = (root?: string): string => join(cacheFolder(root), '..', 'gpu-programs');

/** Compiles the kernel for a device. It has yet to show that it gives the processor's bits. */
export async function openDevice(info: DeviceInfo, options: GpuOptions = {}): Promise<Gpu> {
  const { hangSeconds, onProgress, signal } = options;
  if (info.shortcoming) throw new TracerError('gpu-failed', info.shortcoming);
  signal?.throwIfAborted();
  const host = new HostProcess(hangSeconds);
  const abort = (): void => void host.close();
  signal?.addEventListener('abort', abort);
  host.onCompiling = (seconds) => {
    if (seconds === 0) onProgress?.(`Compiling the kernel for ${info.name}.`);
    else if (seconds % PROGRESS_SECONDS === 0) onProgress?.(`Still compiling for ${info.name}, after ${seconds} s.`);
  };
  try {
    const { capacity, wasCached } = await host.call('open', { index: info.index, cacheFolder: options.cacheFolder });
    return new Device(info, host, capacity, wasCached);
  } catch (error) {
    await host.close();
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** The device mirrors the heap: whatever paths read has the same address there, so nothing is linked twice. */
class Device implements Gpu {
  uploadedBytes = 0;
  /** An allocation's view stands for it: while that lives, nothing else is uploaded to its addresses. */
  private readonly uploaded = new WeakSet<Uint8Array>();
  private uploads: Promise<unknown> = Promise.resolve();
  private readonly queue: BatchQueue;

  constructor(
    readonly info: DeviceInfo,
    private readonly host: HostProcess,
    private readonly capacity: Capacity,
    readonly wasCached: boolean,
  ) {
    this.queue = new BatchQueue(host);
  }

  get pid(): number | undefined {
    return this.host.pid;
  }

  checkScene({ isPaged, manifest }: PackedScene): void {
    if (this.host.ended) throw this.host.ended;
    if (isPaged)
      throw new TracerError('gpu-failed', 'the scene is paged, being larger than --memory, and a GPU needs all of it');
    this.checkFit(totalBytes(manifest.blobs), 'the scene needs');
  }

  async render(job: Job, { heap, pool, regions, signal }: JobContext): Promise<Effort> {
    let effort = { work: 0, seconds: 0 };
    if (job.sampleEnd > job.sampleStart) {
      const upload = this.uploads.then(() => this.upload(regions));
      this.uploads = upload.catch(() => {});
      await upload;
      effort = await this.queue.run(job.kind, batchesOf(job, heap, this.capacity), signal);
    }
    // With no samples to add, the threads only tone-map.
    if (job.kind === 'display') await pool.render({ ...job, sampleStart: job.sampleEnd }, signal);
    return effort;
  }

  close(): Promise<void> {
    return this.host.close();
  }

  private checkFit(bytes: number, subject: string): void {
    const { sceneBytes } = this.capacity;
    if (bytes <= sceneBytes) return;
    throw new TracerError('gpu-failed', `${subject} ${mebibytes(bytes)}, and it has room for ${mebibytes(sceneBytes)}`);
  }

  private async upload(all: readonly Uint8Array[]): Promise<void> {
    const missing = all.filter((region) => region.length > 0 && !this.uploaded.has(region));
    const end = missing.reduce((highest, region) => Math.max(highest, region.byteOffset + region.length), 0);
    this.checkFit(end, "it mirrors the node's memory, in which this scene and those before it reach to");
    for (const regions of inMessages(missing)) await this.host.call('upload', { regions, end });
    for (const region of missing) {
      this.uploaded.add(region);
      this.uploadedBytes += region.length;
    }
  }
}

function* inMessages(allocations: readonly Uint8Array[]): Generator<Region[]> {
  let regions: Region[] = [];
  let size = 0;
  for (const allocation of allocations) {
    for (let at = 0; at < allocation.length; at += UPLOAD_BYTES) {
      const bytes = allocation.subarray(at, at + UPLOAD_BYTES);
      regions.push({ address: bytes.byteOffset, bytes });
      size += bytes.length;
      if (size < UPLOAD_BYTES) continue;
      yield regions;
      [regions, size] = [[], 0];
    }
  }
  if (regions.length > 0) yield regions;
}
