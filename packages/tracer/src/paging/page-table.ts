import { TracerError } from '../errors.js';
import { MAX_PAGES, PAGE_BYTES } from '../generated/layouts.js';
import { FreeList } from '../memory/free-list.js';
import type { Heap } from '../memory/heap.js';
import type { PageRun } from './api.js';
import type { BlobOnDisk } from './blob-on-disk.js';
import { Overflow } from './overflow.js';
import { pagesIn } from './page-index.js';
import { NO_FILE, PAGE_WORDS, PageField, PageFlag, RUN_BYTES, RUN_PAGES, type SharedPaging } from './shared.js';

/** A blob whose pages have numbers. They start at a multiple of `RUN_PAGES`. */
export interface MappedBlob {
  readonly blob: BlobOnDisk;
  readonly firstPage: number;
}

export const MAX_PAGED_BYTES = MAX_PAGES * PAGE_BYTES;

const runsIn = (blob: BlobOnDisk): number => Math.max(1, Math.ceil(blob.info.size / RUN_BYTES));

/** The main thread's side of the page table: which numbers each blob's pages have, and what the threads know of them. */
export class PageTable {
  /** No page in use has this number or a higher. */
  end = RUN_PAGES;
  /** Page 0 is what an empty frame holds. */
  private readonly freePages = FreeList.over(RUN_PAGES, MAX_PAGES);
  private readonly byRun: (MappedBlob | undefined)[] = [undefined];
  private readonly entries: Uint32Array;

  constructor(
    private readonly shared: SharedPaging,
    heap: Heap,
  ) {
    this.entries = new Uint32Array(heap.view(shared.table, 4 * MAX_PAGES).buffer, shared.table, MAX_PAGES);
  }

  add(blob: BlobOnDisk): MappedBlob {
    const pages = runsIn(blob) * RUN_PAGES;
    const firstPage = this.freePages.take(pages)?.address;
    if (firstPage === undefined)
      throw new TracerError(
        'scene-too-large',
        `the scenes that are open take more than ${MAX_PAGED_BYTES / 2 ** 30} GiB`,
      );
    const mapped = { blob, firstPage };
    this.end = Math.max(this.end, firstPage + pages);
    this.entries.fill(0, firstPage, firstPage + pages);
    for (let run = 0; run < runsIn(blob); run++) this.byRun[firstPage / RUN_PAGES + run] = mapped;
    return mapped;
  }

  /** Lets the threads load its pages. It has its index by now. */
  describe({ blob, firstPage }: MappedBlob): void {
    const { size } = blob.info;
    const { pages } = this.shared;
    for (let page = 0; page < pagesIn(size); page++) {
      const at = (firstPage + page) * PAGE_WORDS;
      pages[at + PageField.checksum] = blob.checksum(page);
      pages[at + PageField.file] = blob.file;
      pages[at + PageField.pageInBlob] = page;
      pages[at + PageField.length] = Math.min(PAGE_BYTES, size - page * PAGE_BYTES);
      pages[at + PageField.flags] = blob.isWhole || blob.file === NO_FILE ? 0 : PageFlag.keepsFetched;
    }
  }

  /** No job may be using it. Its frames are found to be free when their turn comes. */
  remove({ blob, firstPage }: MappedBlob): void {
    const end = firstPage + runsIn(blob) * RUN_PAGES;
    const overflow = new Overflow(this.shared.overflow);
    for (let page = firstPage; page < end; page++) {
      Atomics.store(this.entries, page, 0);
      overflow.forget(page);
    }
    this.shared.pages.fill(0, firstPage * PAGE_WORDS, end * PAGE_WORDS);
    this.byRun.fill(undefined, firstPage / RUN_PAGES, end / RUN_PAGES);
    this.freePages.giveBack(firstPage, end - firstPage);
  }

  /** The run that a page is in. */
  runOf(page: number): { blob: BlobOnDisk; run: PageRun } {
    const { blob, firstPage } = this.byRun[Math.floor(page / RUN_PAGES)] as MappedBlob;
    const offset = Math.floor((page - firstPage) / RUN_PAGES) * RUN_BYTES;
    return { blob, run: { hash: blob.info.hash, offset, byteLength: Math.min(RUN_BYTES, blob.info.size - offset) } };
  }
}
