import { mkdirSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { BlobInfo } from '@rayfabric/tracer';
import type { CacheOptions } from '../api.js';
import { reasonOf } from '../errors.js';
import { CacheUsage } from './cache-usage.js';

const CACHE_LAYOUT = 'blobs-v1';
const DEFAULT_MAX_BYTES = 8 * 2 ** 30;
/** Node reads less than 2 GiB at a time. */
const READ_BYTES = 2 ** 28;

export function blobFolder({ directory }: CacheOptions = {}): string {
  const { RAYFABRIC_CACHE, XDG_CACHE_HOME } = process.env;
  const root = directory || RAYFABRIC_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'rayfabric');
  return join(root, CACHE_LAYOUT);
}

/**
 * Blobs on disk, one file each, named by hash; the least recently used go first. Workers may share the folder. Trouble
 * with it is never fatal, and nothing in it is trusted: whoever reads a blob checks its hash.
 */
export class DiskCache {
  readonly directory: string;
  readonly maxBytes: number;
  private readonly usage: CacheUsage;
  private onWarning: ((message: string) => void) | undefined;
  // One read and one write at a time, so that a scene of many blobs cannot use up the file descriptors.
  private reads: Promise<unknown> = Promise.resolve();
  private writes: Promise<void> = Promise.resolve();
  private unwritten: { blob: BlobInfo; bytes: Uint8Array }[] = [];

  constructor(options: CacheOptions, onWarning: (message: string) => void) {
    this.directory = blobFolder(options);
    this.maxBytes = options.maxBytes ?? DEFAULT_MAX_BYTES;
    this.usage = new CacheUsage(this.directory, this.maxBytes);
    this.onWarning = onWarning;
  }

  /** Resolves with whether there was a file to fill `into` from. */
  read(blob: BlobInfo, into: Uint8Array): Promise<boolean> {
    const found = this.reads.then(() => readInto(join(this.directory, blob.hash), into)).catch(() => false);
    this.reads = found;
    return found;
  }

  /** Replaces any file of that name. Leave `bytes` unchanged until this resolves; it never rejects. */
  write(blob: BlobInfo, bytes: Uint8Array): Promise<void> {
    if (this.unwritten.push({ blob, bytes }) === 1) {
      this.writes = this.writes.then(() => this.writeBatch()).catch((error) => this.warnOnce(error));
    }
    return this.writes;
  }

  /** The path of a sparse file for the pages of a blob that have been fetched. */
  pagesPathOf(hash: string): string {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    return join(this.directory, `${hash}.pages`);
  }

  /** Resolves when everything given to `write` so far has been dealt with. */
  flushed(): Promise<void> {
    return this.writes;
  }

  private async writeBatch(): Promise<void> {
    let batchBytes = 0;
    const batch = this.unwritten.splice(0).filter(({ blob }) => {
      if (batchBytes + blob.size > this.maxBytes) return false;
      batchBytes += blob.size;
      return true;
    });
    if (batch.length === 0) return;
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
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
