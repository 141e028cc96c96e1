import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageIndexOf } from './page-index.js';

/** Blobs on disk, each a file named by its hash, with its page index beside it. Any thread or process may share the folder. */
export class BlobFiles {
  constructor(readonly folder: string) {}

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
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeWhole(this.indexPathOf(hash), pageIndexOf(bytes));
    writeWhole(this.pathOf(hash), bytes);
  }

  remove(hash: string): void {
    for (const path of [this.pathOf(hash), this.indexPathOf(hash)]) rmSync(path, { force: true });
  }

  private indexPathOf(hash: string): string {
    return `${this.pathOf(hash)}.index`;
  }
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
