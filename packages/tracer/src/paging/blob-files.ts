import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeIdentity } from '../cache/code-identity.js';
import { makeFolder } from '../cache/folder.js';
import { CacheUsage } from '../cache/usage.js';
import { type BlobInfo, hashOf } from '../manifest.js';
import { pageIndexBytes, pageIndexOf } from './page-index.js';

/** Blobs on disk, each a file named by its hash, with its page index beside it. Any thread or process may share the folder. */
export class BlobFiles {
  readonly usage: CacheUsage;

  constructor(
    readonly folder: string,
    /** By default it follows the free disk. */
    readonly maxBytes?: number,
  ) {
    this.usage = new CacheUsage(folder, maxBytes);
  }

  pathOf(hash: string): string {
    return join(this.folder, hash);
  }

  has(hash: string): boolean {
    return existsSync(this.pathOf(hash)) && existsSync(this.indexPathOf(hash));
  }

  pageIndex(hash: string): Uint8Array {
    return readFileSync(this.indexPathOf(hash));
  }

  write(hash: string, bytes: Uint8Array): void {
    makeFolder(this.folder);
    writeWhole(this.indexPathOf(hash), pageIndexOf(bytes));
    writeWhole(this.pathOf(hash), bytes);
  }

  remove(hash: string): void {
    for (const path of [this.pathOf(hash), this.indexPathOf(hash)]) rmSync(path, { force: true });
  }

  /** Whether the blob and its index are here at their full sizes. If so, they count as used. */
  use({ hash, size }: BlobInfo): boolean {
    return touch(this.pathOf(hash)) === size && touch(this.indexPathOf(hash)) === pageIndexBytes(size);
  }

  /** Where what this release makes of `key` is kept. Any file there counts as used. */
  entryPath(key: string, kind: 'note' | 'pieces'): string {
    const path = `${this.pathOf(hashOf(Buffer.from(codeIdentity() + key)))}.${kind}`;
    touch(path);
    return path;
  }

  /** Undefined if there is none, or it is damaged. */
  readNote<Value>(key: string): Value | undefined {
    try {
      const [head, json] = readFileSync(this.entryPath(key, 'note'), 'utf8').split('\n');
      return head === noteHead(json) ? JSON.parse(json) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Keeps a little JSON that took long to work out. */
  writeNote(key: string, value: unknown): void {
    const json = JSON.stringify(value);
    makeFolder(this.folder);
    writeWhole(this.entryPath(key, 'note'), Buffer.from(`${noteHead(json)}\n${json}\n`));
  }

  private indexPathOf(hash: string): string {
    return `${this.pathOf(hash)}.index`;
  }
}

const noteHead = (json: string): string => `rayfabric note 1 ${hashOf(Buffer.from(json))}`;

/** Gives the file's size, if it is there. Its time of modification serves as its time of use. */
function touch(path: string): number | undefined {
  let size: number | undefined;
  try {
    size = statSync(path).size;
    utimesSync(path, new Date(), new Date());
  } catch {
    // A cache that is read-only is still worth reading.
  }
  return size;
}

function writeWhole(path: string, bytes: Uint8Array): void {
  const part = `${path}.${randomUUID()}.part`;
  try {
    writeFileSync(part, bytes);
    renameSync(part, path);
  } catch (error) {
    rmSync(part, { force: true });
    throw error;
  }
}
