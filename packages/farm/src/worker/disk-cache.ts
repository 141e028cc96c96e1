import { statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { BlobInfo } from '@rayfabric/tracer';
import { allocatedBytes, CacheUsage, cacheFolder, makeFolder } from '@rayfabric/tracer/cache';
import type { CacheOptions } from '../api.js';
import { reasonOf } from '../errors.js';

/** Node reads less than 2 GiB at a time. */
const READ_BYTES = 2 ** 28;

/**
 * Blobs on disk, one file each, named by hash; the least recently used go first. Workers may share the folder. Trouble
 * with it is never fatal, and nothing in it is trusted: whoever reads a blob checks its hash.
 */
export class DiskCache {
  readonly directory: string;
  private readonly usage: CacheUsage;
  private onWarning: ((message: string) => void) | undefined;
  // One read and one write at a time, so that a scene of many blobs cannot use up the file descriptors.
  private reads: Promise<unknown> = Promise.resolve();
  private writes: Promise<void> = Promise.resolve();
  private unwritten: { blob: BlobInfo; bytes: Uint8Array }[] = [];
  private sparse: BlobInfo[] = [];

  constructor(options: CacheOptions, onWarning: (message: string) => void) {
    this.directory = cacheFolder(options.directory);
    this.usage = new CacheUsage(this.directory, options.maxBytes);
    this.onWarning = onWarning;
  }

  get maxBytes(): number {
    return this.usage.limitBytes();
  }

  /** Resolves with whether there was a file to fill `into` from. */
  read(blob: BlobInfo, into: Uint8Array): Promise<boolean> {
    const found = this.reads.then(() => readInto(join(this.directory, blob.hash), into)).catch(() => false);
    this.reads = found;
    return found;
  }

  /** Replaces any file of that name. Leave `bytes` unchanged until this resolves; it never rejects. */
  write(blob: BlobInfo, bytes: Uint8Array): Promise<void> {
    if (this.unwritten.push({ blob, bytes }) === 1) this.inTurn(() => this.writeBatch());
    return this.writes;
  }

  /** The path of a sparse file for the pages of a blob that have been fetched. Room is made for all of them. */
  pagesPathOf(blob: BlobInfo): string {
    makeFolder(this.directory);
    if (this.sparse.push(blob) === 1) this.inTurn(() => this.makeRoomForPages());
    return join(this.directory, `${blob.hash}.pages`);
  }

  /** Resolves when everything given to `write` so far has been dealt with. */
  flushed(): Promise<void> {
    return this.writes;
  }

  private inTurn(write: () => Promise<void>): void {
    this.writes = this.writes.then(write).catch((error) => this.warnOnce(error));
  }

  private makeRoomForPages(): Promise<void> {
    const blobs = this.sparse.splice(0);
    const allocated = ({ hash }: BlobInfo): number =>
      allocatedBytes(statSync(join(this.directory, `${hash}.pages`), { throwIfNoEntry: false }));
    const [total, held] = [blobs.map(({ size }) => size), blobs.map(allocated)].map((sizes) =>
      sizes.reduce((sum, size) => sum + size),
    );
    const sceneBytes = Math.min(total, this.maxBytes);
    return this.usage.makeRoom({ bytes: Math.max(0, sceneBytes - held), files: blobs.length }, sceneBytes);
  }

  private async writeBatch(): Promise<void> {
    const { maxBytes } = this;
    let batchBytes = 0;
    const batch = this.unwritten.splice(0).filter(({ blob }) => {
      if (batchBytes + blob.size > maxBytes) return false;
      batchBytes += blob.size;
      return true;
    });
    if (batch.length === 0) return;
    await this.usage.makeRoom({ bytes: batchBytes, files: batch.length });
    for (const { blob, bytes } of batch) await writeWhole(join(this.directory, blob.hash), bytes);
  }

  private warnOnce(error: unknown): void {
    this.onWarning?.(`cannot keep blobs in ${this.directory} (${reasonOf(error)}); RAYFABRIC_CACHE moves the cache`);
    this.onWarning = undefined;
  }
}

async function readInto(path: string, into: Uint8Array): Promise<boolean> {
  const file = await open(path);
  try {
    for (let at = 0; at < into.length; ) {
      const { bytesRead } = await file.read(into, at, Math.min(READ_BYTES, into.length - at), at);
      if (bytesRead === 0) return false;
      at += bytesRead;
    }
    // The time of change serves as the time of use. A cache that is read-only is still worth reading.
    await file.utimes(new Date(), new Date()).catch(() => {});
    return true;
  } finally {
    await file.close();
  }
}

async function writeWhole(path: string, bytes: Uint8Array): Promise<void> {
  const part = `${path}.part`;
  const file = await open(part, 'wx').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  if (!file) return; // Another worker is writing the same blob.
  try {
    await file.writeFile(bytes).finally(() => file.close());
    await rename(part, path);
  } catch (error) {
    await rm(part, { force: true });
    throw error;
  }
}
