import { allFinished } from '../all-finished.js';
import { TracerError } from '../errors.js';
import { PAGE_BYTES } from '../generated/layouts.js';
import type { BlobInfo, Manifest } from '../manifest.js';
import type { Pool } from '../pool.js';
import type { Runtime } from '../runtime.js';
import { NO_PAGING, type PageRun, type PageSource, type Pages, type PagingCounters } from './api.js';
import { BlobOnDisk } from './blob-on-disk.js';
import { budgetFor, isTooLarge, pinnedBytes, spareBytes, totalBytes } from './budget.js';
import { FetchService } from './fetch-service.js';
import { pageIndexOf } from './page-index.js';
import { allocatePaging, MAX_KERNEL_BYTES, minFrameBytes } from './page-memory.js';
import { type MappedBlob, PageTable } from './page-table.js';
import { Common, RUN_BYTES, RUN_PAGES, type SharedPaging, THREAD_TOTALS, Total } from './shared.js';

/** The threads keep some frames empty, to fill. */
const TOUCHED_MARGIN = 1.2;

/** A scene's pageable blobs, by hash. */
export interface PagedBlobs {
  readonly blobs: ReadonlyMap<string, MappedBlob>;
  /** Resolves when all have their indexes. */
  readonly described: Promise<unknown>;
  release(): void;
}

interface Entry extends MappedBlob {
  described: Promise<void>;
  scenes: number;
}

/** The memory for pages, which lasts while any paged scene is open. */
interface PagingMemory {
  shared: SharedPaging;
  table: PageTable;
  /** Of the scene that it was allocated for. */
  pinnedBytes: number;
  sceneBytes: number;
  end(): void;
}

/** Pages all of a tracer's scenes that are too large for it through one set of frames, so that those that share blobs share pages. */
export class Pager implements Pages {
  private readonly entries = new Map<string, Entry>();
  private paging: PagingMemory | undefined;
  private past = NO_PAGING;

  constructor(
    private readonly runtime: Runtime,
    private readonly pool: Pool,
    private readonly memory: number,
    private readonly source: PageSource | undefined,
  ) {}

  /** No page in use has this number or a higher. */
  get pageCount(): number {
    return this.paging?.table.end ?? 0;
  }

  wouldPage(manifest: Manifest): boolean {
    return Boolean(this.source ?? this.runtime.files) && isTooLarge(manifest, this.memory);
  }

  open({ blobs }: Manifest): PagedBlobs {
    const spare = spareBytes(blobs, this.memory, this.pool.threads);
    this.paging ??= this.start(blobs, spare);
    const held = new Map<string, Entry>();
    const release = (): void => this.release(held.values());
    try {
      for (const blob of blobs) if (blob.pageable) held.set(blob.hash, this.hold(blob, blobs, this.paging.table));
    } catch (error) {
      release();
      throw error;
    }
    return { blobs: held, described: allFinished([...held.values()].map(({ described }) => described)), release };
  }

  /** The runs that have a page whose byte in `marks` is set. */
  runsMarked(marks: Uint8Array): PageRun[] {
    const runs: PageRun[] = [];
    for (let page = marks.indexOf(1); page >= 0; page = marks.indexOf(1, page + RUN_PAGES - (page % RUN_PAGES)))
      runs.push((this.paging as PagingMemory).table.runOf(page).run);
    // Page numbers depend on which scenes came before.
    return runs.sort((a, b) => (a.hash === b.hash ? a.offset - b.offset : a.hash < b.hash ? -1 : 1));
  }

  pageIndex(hash: string): Uint8Array {
    return this.entries.get(hash)?.blob.index ?? pageIndexOf(this.residentBytes(hash));
  }

  read(run: PageRun): Uint8Array {
    const blob = this.entries.get(run.hash)?.blob;
    if (blob) return blob.read(run, Buffer.allocUnsafeSlow(run.byteLength));
    return this.residentBytes(run.hash).subarray(run.offset, run.offset + run.byteLength);
  }

  counters(): PagingCounters {
    const { paging, past } = this;
    if (!paging) return past;
    const total = (field: number): number =>
      paging.shared.totals.reduce((sum, value, at) => sum + (at % THREAD_TOTALS === field ? value : 0), 0);
    const touched = total(Total.firstLoads) * PAGE_BYTES * TOUCHED_MARGIN + minFrameBytes(this.pool.threads);
    // Beyond the kernel's memory a page has one place, so only room for them all spares every read.
    const forPages = touched < MAX_KERNEL_BYTES ? touched : MAX_KERNEL_BYTES + paging.sceneBytes;
    const paged = paging.pinnedBytes + forPages + (this.source?.reservedBeside(forPages) ?? 0);
    const sufficient = paging.sceneBytes <= MAX_KERNEL_BYTES ? Math.min(paged, paging.sceneBytes) : paged;
    return {
      misses: past.misses + total(Total.misses),
      repeatedMisses: past.repeatedMisses + total(Total.repeatedMisses),
      repeatedMissSeconds: past.repeatedMissSeconds + total(Total.repeatedMissSeconds),
      renderSeconds: past.renderSeconds + total(Total.renderSeconds),
      bytesFromDisk: past.bytesFromDisk + total(Total.bytesFromDisk),
      sufficientMemory: Math.max(past.sufficientMemory, Math.ceil(sufficient)),
    };
  }

  private residentBytes(hash: string): Uint8Array {
    const blob = this.runtime.blobs.hold(hash);
    if (!blob) throw new TracerError('missing-blob', `no open scene has blob ${hash}`);
    blob.release();
    return blob.bytes;
  }

  private start(blobs: readonly BlobInfo[], spare: number): PagingMemory {
    const { runtime, pool, source } = this;
    const lacking = blobs.filter(({ hash, pageable }) => pageable && !runtime.files?.has(hash));
    const reserved = source?.reserve(lacking, spare) ?? 0;
    const { shared, free } = allocatePaging(runtime.heap, budgetFor(blobs, spare - reserved, pool.threads));
    shared.common[Common.unwrittenRuns] = Math.min(2 ** 30, Math.floor((source?.disk?.maxBytes ?? 0) / RUN_BYTES));
    const table = new PageTable(shared, runtime.heap);
    const service = new FetchService(shared, async (page, inbox) => {
      const { blob, run } = table.runOf(page);
      // A thread asks for a page of a whole file only if the file has it wrong.
      if (!source) throw blob.damaged();
      const into = inbox.subarray(0, run.byteLength);
      await source.fetch(run, into, () => blob.matches(run.offset, into));
    });
    pool.setPaging(shared);
    const end = (): void => {
      pool.setPaging(undefined);
      service.stop();
      free();
    };
    return { shared, table, pinnedBytes: pinnedBytes(blobs), sceneBytes: totalBytes(blobs), end };
  }

  private hold(info: BlobInfo, scene: readonly BlobInfo[], table: PageTable): Entry {
    const entry = this.entries.get(info.hash) ?? this.add(info, scene, table);
    entry.scenes++;
    return entry;
  }

  private add(info: BlobInfo, scene: readonly BlobInfo[], table: PageTable): Entry {
    const { blobs, files } = this.runtime;
    const { hash } = info;
    if (!this.source && blobs.has(hash) && !files?.has(hash)) files?.write(hash, this.residentBytes(hash));
    const blob = new BlobOnDisk(info, scene, files, this.source);
    try {
      const mapped = table.add(blob);
      const entry: Entry = {
        ...mapped,
        scenes: 0,
        described: blob.fetchIndex().then(() => {
          if (entry.scenes > 0) table.describe(mapped);
        }),
      };
      // The scene that wanted it may have failed to open.
      entry.described.catch(() => {});
      this.entries.set(hash, entry);
      return entry;
    } catch (error) {
      blob.close();
      throw error;
    }
  }

  private release(entries: Iterable<Entry>): void {
    for (const entry of entries) {
      if (--entry.scenes > 0) continue;
      this.entries.delete(entry.blob.info.hash);
      this.paging?.table.remove(entry);
      entry.blob.close();
    }
    if (this.entries.size > 0) return;
    this.past = this.counters();
    this.paging?.end();
    this.paging = undefined;
  }
}
