import { closeSync, constants, futimesSync, openSync, readSync } from 'node:fs';
import { TracerError } from '../errors.js';
import { PAGE_BYTES } from '../generated/layouts.js';
import type { BlobInfo } from '../manifest.js';
import type { PageRun, PageSource } from './api.js';
import type { BlobFiles } from './blob-files.js';
import { checksumOf, HEAD_BYTES, isPageIndex } from './page-index.js';
import { NO_FILE } from './shared.js';

/** A pageable blob that is not in the heap: its page index, and its file if it has one. */
export class BlobOnDisk {
  /** It stays open, so that the cache may evict it without harm. */
  readonly file: number;
  /** Otherwise the file is sparse, and holds what has been fetched. */
  readonly isWhole: boolean;
  private pageIndex: Uint8Array | undefined;

  constructor(
    readonly info: BlobInfo,
    /** The blobs of a scene that it is in. */
    private readonly scene: readonly BlobInfo[],
    private readonly files: BlobFiles | undefined,
    private readonly source?: PageSource,
  ) {
    const { hash } = info;
    const whole = files?.has(hash) ? openWhole(files, info) : undefined;
    // A damaged index costs only a fetch, where there is somewhere to fetch from.
    if (whole === 'damaged' && !source) throw this.damaged();
    this.isWhole = typeof whole === 'object';
    if (typeof whole === 'object') {
      this.pageIndex = whole.index;
      this.file = whole.file;
    } else if (source) {
      this.file = source.disk ? openSparse(source.disk, info) : NO_FILE;
    } else {
      throw new TracerError('missing-blob', `blob ${hash} of the scene has not arrived`);
    }
  }

  /** Only after `fetchIndex`, unless the file is whole. */
  get index(): Uint8Array {
    if (!this.pageIndex) throw new TracerError('missing-blob', `blob ${this.info.hash} has no page index yet`);
    return this.pageIndex;
  }

  async fetchIndex(): Promise<void> {
    if (this.pageIndex || !this.source) return;
    const index = await this.source.pageIndex(this.info);
    if (!isPageIndex(index, this.info.size))
      throw new TracerError('corrupt-blob', `the page index of blob ${this.info.hash} was damaged on its way`);
    this.pageIndex = index;
  }

  checksum(page: number): number {
    const { buffer, byteOffset } = this.index;
    return new DataView(buffer, byteOffset).getUint32(HEAD_BYTES + 4 * page, true);
  }

  /** Whether these are its bytes from `offset`, the start of a page. */
  matches(offset: number, bytes: Uint8Array): boolean {
    for (let at = 0; at < bytes.length; at += PAGE_BYTES)
      if (checksumOf(bytes.subarray(at, at + PAGE_BYTES)) !== this.checksum((offset + at) / PAGE_BYTES)) return false;
    return true;
  }

  /** Fills `into` from the whole file, and checks it. */
  read({ offset }: Pick<PageRun, 'offset'>, into: Uint8Array): Uint8Array {
    for (let at = 0; at < into.length; ) {
      const count = readSync(this.file, into.subarray(at, at + MAX_READ_BYTES), { position: offset + at });
      if (count === 0) throw this.damaged();
      at += count;
    }
    if (!this.matches(offset, into)) throw this.damaged();
    return into;
  }

  /** Removes the scene's files, so that the next render makes them afresh: what damaged one may have damaged many. */
  damaged(): TracerError {
    for (const { hash, pageable } of this.scene) if (pageable) this.files?.remove(hash);
    const file = this.files?.pathOf(this.info.hash) ?? `blob ${this.info.hash}`;
    return new TracerError(
      'corrupt-blob',
      `a file in the cache was damaged, so the scene's have been removed; render again: ${file}`,
    );
  }

  close(): void {
    if (this.file !== NO_FILE) closeSync(this.file);
  }
}

/** Node reads less than 2 GiB at a time. */
const MAX_READ_BYTES = 2 ** 28;

function openWhole(files: BlobFiles, { hash, size }: BlobInfo): { index: Uint8Array; file: number } | 'damaged' {
  try {
    const index = files.pageIndex(hash);
    return isPageIndex(index, size) ? { index, file: openSync(files.pathOf(hash), 'r') } : 'damaged';
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EMFILE') throw cause;
    const problem = 'a paged scene keeps a file open for each of its meshes and images, and for each 4 MiB of its BVHs';
    throw new TracerError('out-of-memory', `${problem}; raise \`ulimit -n\``, { cause });
  }
}

/** Trouble with it costs only more fetches. */
function openSparse(disk: NonNullable<PageSource['disk']>, blob: BlobInfo): number {
  let file = NO_FILE;
  try {
    file = openSync(disk.pagesPathOf(blob), constants.O_RDWR | constants.O_CREAT, 0o600);
    // The cache evicts by the time of change.
    futimesSync(file, new Date(), new Date());
  } catch {}
  return file;
}
