import type { HeldBlob } from '../api.js';
import { TracerError } from '../errors.js';
import type { BlobInfo } from '../manifest.js';
import type { BlobFiles } from '../paging/blob-files.js';
import { totalBytes } from '../paging/budget.js';
import type { Runtime } from '../runtime.js';
import type { PackCache } from './cache.js';

/** One step of packing, whose blobs can be used again. */
export interface Step {
  /** All that its blobs depend on. */
  key: string;
  /** Whether the key means the same to other processes. If so, its blobs are kept on disk for them. */
  isLasting: boolean;
  /** Whether its blobs leave the kernel's memory for files, if there are any. */
  leavesMemory: boolean;
  /** An estimate of their size. */
  bytes: number;
}

/** Whether its blobs are written to files, if there are any. */
export const goesToDisk = (step: Step): boolean => step.isLasting || step.leavesMemory;

/** A blob, its page index and a note. */
const FILES_PER_STEP = 3;

/** The blobs of the scene that is being packed: each is held in the kernel's memory until `release`, or is in a file. */
export class SceneBlobs {
  private readonly held: HeldBlob[] = [];
  private readonly onDisk = new Map<string, BlobInfo>();
  private readonly finished = new Map<string, readonly BlobInfo[]>();

  constructor(
    private readonly runtime: Runtime,
    private readonly cache: PackCache,
  ) {}

  /** Each blob once. */
  list(): BlobInfo[] {
    const { files } = this.runtime;
    if (![...this.onDisk.values()].every((blob) => files?.use(blob))) {
      const problem = `files were deleted from ${files?.folder} while the scene was being packed`;
      throw new TracerError('missing-blob', `${problem}; if other jobs share it, raise --cache-size`);
    }
    const sizes = new Map([...this.held, ...this.onDisk.values()].map(({ hash, size }) => [hash, size]));
    return [...sizes].map(([hash, size]) => ({ hash, size }));
  }

  release(): void {
    for (const blob of this.held) blob.release();
  }

  /** Takes over a blob. */
  add(blob: HeldBlob, step?: Step): BlobInfo {
    const files = step && goesToDisk(step) ? this.runtime.files : undefined;
    const info = { hash: blob.hash, size: blob.size };
    this.held.push(blob);
    if (!files) return info;
    if (!files.use(info)) writing(files, () => files.write(blob.hash, blob.bytes));
    this.onDisk.set(blob.hash, info);
    if (step?.leavesMemory) this.held.pop()?.release();
    return info;
  }

  /** Finds the blobs of the steps that were taken before, and makes room on disk for the rest. `otherBytes` are there already. */
  async prepare(steps: readonly Step[], otherBytes: number): Promise<void> {
    const missing = steps.filter((step) => !this.recall(step) && goesToDisk(step));
    const { files } = this.runtime;
    if (!files || missing.length === 0) return;
    const bytes = missing.reduce((sum, step) => sum + step.bytes, 0);
    const sceneBytes = totalBytes([...this.onDisk.values()]) + otherBytes + bytes;
    await files.usage.makeRoom({ bytes, files: FILES_PER_STEP * missing.length }, sceneBytes);
  }

  isFinished({ key }: Step): boolean {
    return this.finished.has(key);
  }

  hashesOf({ key }: Step): string[] {
    return (this.finished.get(key) ?? []).map(({ hash }) => hash);
  }

  /** `blobs` have been added. */
  finish({ key, isLasting }: Step, blobs: readonly BlobInfo[]): void {
    const { files } = this.runtime;
    if (files && isLasting) writing(files, () => files.writeNote(key, blobs));
    this.cache.remember(key, blobs);
    this.finished.set(key, blobs);
  }

  private recall(step: Step): boolean {
    const { key, isLasting } = step;
    if (this.finished.has(key)) return true;
    const { files, blobs: heap } = this.runtime;
    const blobs = (isLasting ? files?.readNote<BlobInfo[]>(key) : undefined) ?? this.cache.recall(key);
    const isOnDisk = (blob: BlobInfo): boolean => goesToDisk(step) && Boolean(files?.use(blob));
    if (!blobs?.every((blob) => heap.has(blob.hash) || isOnDisk(blob))) return false;
    for (const blob of blobs) {
      const held = heap.hold(blob.hash);
      if (held) this.add(held, step);
      else this.onDisk.set(blob.hash, blob);
    }
    this.cache.remember(key, blobs);
    this.finished.set(key, blobs);
    return true;
  }
}

function writing(files: BlobFiles, write: () => void): void {
  try {
    write();
  } catch (cause) {
    const problem = `the scene cannot be written to ${files.folder} (${(cause as Error).message})`;
    throw new TracerError('scene-too-large', `${problem}; free some disk, or move the cache with --cache`, { cause });
  }
}
