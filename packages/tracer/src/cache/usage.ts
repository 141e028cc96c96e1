import { existsSync, type Stats, statfsSync, statSync } from 'node:fs';
import { appendFile, open, opendir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TracerError } from '../errors.js';
import { formatBytes } from '../format-bytes.js';
import { makeFolder } from './folder.js';

export interface Usage {
  bytes: number;
  files: number;
}

interface CacheFile {
  name: string;
  size: number;
  mtimeMs: number;
}

/** Only files with such names are ever deleted, whatever else the folder holds. */
const CACHE_FILE = /^[0-9a-f]{64}(\.(index|note|pages|pieces))?((\.[0-9a-f-]{36})?\.part)?$/;
/** The default limit, as a share of what the cache holds and the disk has free. */
const SHARE_OF_DISK = 1 / 3;
/** For the picture, and for everything else that writes to the disk. */
const SPARE_DISK_BYTES = 256 * 2 ** 20;
/** A part that has not grown for this long was left by a process that died. */
const ABANDONED_AFTER_MS = 60_000;
/** Bounds a scan's time and memory, and the blocks and inodes that tiny blobs take. */
const MAX_FILES = 250_000;
/** A full cache is cut to this share of its limits, so that many writes pass before the next scan. */
const SHARE_AFTER_SCAN = 0.9;
/** The ledger misses what earlier releases write, and NFS can lose an append, so it is not believed for ever. */
const MAX_LEDGER_AGE_MS = 24 * 3600 * 1000;
const LEDGER_HEAD = /^rayfabric cache usage 1 (\d+)\n/;
const LEDGER_HEAD_BYTES = 64;
const BLOCK_BYTES = 512;

/**
 * Keeps a cache folder within its limits, at a cost for each write that does not grow with the folder. A ledger beside
 * it has the result of the last scan, and a line for each write since by any worker. The folder is scanned only when
 * the ledger is missing or old, or says that the cache is full.
 */
export class CacheUsage {
  private readonly ledger: string;
  /** The sum of the ledger that was begun at `scannedMs`, up to `offset`. */
  private known = { scannedMs: 0, offset: 0, bytes: 0, files: 0 };

  constructor(
    private readonly directory: string,
    /** By default it follows the free disk. */
    private readonly maxBytes?: number,
  ) {
    this.ledger = `${directory}.usage`;
  }

  /** By default it errs on the low side, as it leaves out what other processes have written. */
  limitBytes(): number {
    return this.maxBytes ?? SHARE_OF_DISK * Math.max(0, freeBytesAt(this.directory) + this.known.bytes);
  }

  /**
   * Accounts for files that are about to be written, deleting the least recently used if they would not fit.
   * `sceneBytes` must be in the cache at once, the new files included. They may go past the default limit, and past any
   * other nothing is deleted and the scene is refused.
   */
  async makeRoom(added: Usage, sceneBytes = added.bytes): Promise<void> {
    makeFolder(this.directory);
    const freeBytes = freeBytesAt(this.directory);
    const limitWith = ({ bytes }: Usage): number =>
      Math.min(freeBytes + bytes, this.maxBytes ?? Math.max(SHARE_OF_DISK * (freeBytes + bytes), sceneBytes));
    const counted = await this.readLedger();
    if (counted && sceneBytes <= limitWith(counted) && fits(sum(counted, added), limitWith(counted), 1)) {
      return appendFile(this.ledger, lineOf(added));
    }

    const files = await this.scan();
    const held = files.reduce((total, { size }) => sum(total, { bytes: size, files: 1 }), { bytes: 0, files: 0 });
    if (sceneBytes > limitWith(held)) throw this.refusal(sceneBytes, freeBytes + held.bytes);
    const used = await this.shrink(files, sum(held, added), limitWith(held), sceneBytes);
    await rm(this.ledger, { force: true });
    await appendFile(this.ledger, `rayfabric cache usage 1 ${Date.now()}\n${lineOf(used)}`);
  }

  private refusal(sceneBytes: number, diskBytes: number): TracerError {
    const problem =
      sceneBytes > diskBytes
        ? `its disk has room for ${formatBytes(Math.max(0, diskBytes))}; free some, or move the cache with --cache`
        : `--cache-size allows ${formatBytes(this.maxBytes ?? 0)}; raise that, or leave it out`;
    return new TracerError(
      'scene-too-large',
      `the scene needs at least ${formatBytes(sceneBytes)} in ${this.directory}, and ${problem}`,
    );
  }

  /** Undefined if there is no ledger to believe. */
  private async readLedger(): Promise<Usage | undefined> {
    const file = await open(this.ledger).catch(() => undefined);
    if (!file) return undefined;
    const textAt = async (offset: number, length: number): Promise<string> => {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset);
      return buffer.toString('latin1', 0, bytesRead);
    };
    try {
      const [head, time] = LEDGER_HEAD.exec(await textAt(0, LEDGER_HEAD_BYTES)) ?? [];
      const scannedMs = Number(time);
      if (!head || Math.abs(Date.now() - scannedMs) > MAX_LEDGER_AGE_MS) return undefined;
      if (scannedMs !== this.known.scannedMs) this.known = { scannedMs, offset: head.length, bytes: 0, files: 0 };

      const { known } = this;
      const text = await textAt(known.offset, Math.max(0, (await file.stat()).size - known.offset));
      for (const [, bytes, files] of text.matchAll(/^(\d+) (\d+)\n/gm)) {
        known.bytes += Number(bytes);
        known.files += Number(files);
      }
      known.offset += text.lastIndexOf('\n') + 1;
      return known;
    } finally {
      await file.close();
    }
  }

  /** Resolves with what is left of `usage`. The scene's own files are the newest, and so are never reached. */
  private async shrink(files: CacheFile[], usage: Usage, limitBytes: number, sceneBytes: number): Promise<Usage> {
    let used = usage;
    for (const { name, size } of files.sort((a, b) => a.mtimeMs - b.mtimeMs)) {
      if (fits(used, Math.max(limitBytes, sceneBytes / SHARE_AFTER_SCAN + 1), SHARE_AFTER_SCAN)) break;
      await rm(join(this.directory, name), { force: true });
      used = sum(used, { bytes: -size, files: -1 });
    }
    return used;
  }

  /** Lists the blobs, and deletes abandoned parts. */
  private async scan(): Promise<CacheFile[]> {
    const files: CacheFile[] = [];
    // The event loop turns after each few names, and a synchronous stat costs far less than a promised one.
    for await (const { name } of await opendir(this.directory)) {
      const path = join(this.directory, name);
      // Another worker may have deleted it meanwhile.
      const stats = CACHE_FILE.test(name) && statSync(path, { throwIfNoEntry: false });
      if (!stats) continue;
      // A file of pages is sparse.
      const size = name.endsWith('.pages') ? allocatedBytes(stats) : stats.size;
      if (!name.endsWith('.part')) files.push({ name, size, mtimeMs: stats.mtimeMs });
      else if (Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
    }
    return files;
  }
}

function freeBytesAt(path: string): number {
  if (!existsSync(path) && dirname(path) !== path) return freeBytesAt(dirname(path));
  const { bavail, bsize, blocks } = statfsSync(path);
  // Some network file systems report no size at all.
  return blocks > 0 ? bavail * bsize - SPARE_DISK_BYTES : Infinity;
}

export const allocatedBytes = (stats: Stats | undefined): number => (stats?.blocks ?? 0) * BLOCK_BYTES;

const fits = ({ bytes, files }: Usage, limitBytes: number, share: number): boolean =>
  bytes <= share * limitBytes && files <= share * MAX_FILES;
const sum = (a: Usage, b: Usage): Usage => ({ bytes: a.bytes + b.bytes, files: a.files + b.files });
const lineOf = ({ bytes, files }: Usage): string => `${Math.ceil(bytes)} ${files}\n`;
