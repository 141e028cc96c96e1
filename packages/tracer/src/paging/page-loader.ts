import { readSync, writeSync } from 'node:fs';
import { MAX_PAGES, PAGE_BYTES } from '../generated/layouts.js';
import { Frames } from './frames.js';
import { Overflow } from './overflow.js';
import { checksumOf } from './page-index.js';
import {
  Common,
  Mailbox,
  MailboxState,
  NO_FILE,
  PAGE_WORDS,
  PageField,
  PageFlag,
  RUN_BYTES,
  RUN_PAGES,
  type SharedPaging,
  THREAD_TOTALS,
  THREAD_WORDS,
  Total,
} from './shared.js';

/**
 * Serves a render thread's page faults, on that thread: from the node's other memory, else from its disk. Only the
 * network needs the main thread. No page is used before it has matched its checksum.
 */
export class PageLoader {
  readonly epochAddress: number;
  private readonly table: Uint32Array;
  private readonly epoch: Int32Array;
  private readonly frames: Frames;
  private readonly overflow: Overflow;
  private readonly mailbox: Int32Array;
  private readonly inbox: Buffer;
  private readonly totals: Float64Array;

  /** `heap` reaches past all that `shared` names. */
  constructor(
    private readonly shared: SharedPaging,
    private readonly heap: ArrayBufferLike,
    thread: number,
  ) {
    this.epochAddress = shared.epochs + 4 * THREAD_WORDS * thread;
    this.table = new Uint32Array(heap, shared.table, MAX_PAGES);
    this.epoch = new Int32Array(heap, this.epochAddress, 1);
    this.frames = new Frames(shared, this.table, new Int32Array(heap, shared.epochs, THREAD_WORDS * shared.threads));
    this.overflow = new Overflow(shared.overflow);
    this.mailbox = shared.mailboxes.subarray(THREAD_WORDS * thread);
    this.inbox = Buffer.from(shared.inboxes.buffer, RUN_BYTES * thread, RUN_BYTES);
    this.totals = shared.totals.subarray(THREAD_TOTALS * thread);
  }

  /** Runs the kernel, which may hold addresses in frames meanwhile. */
  whileRendering(render: () => void): void {
    const startMs = performance.now();
    this.enter();
    try {
      render();
    } finally {
      this.leave();
      this.totals[Total.renderSeconds] += (performance.now() - startMs) / 1000;
    }
  }

  /** Returns the address of the page's frame. */
  fault(page: number): number {
    const startMs = performance.now();
    this.leave();
    const frame = this.frames.take();
    try {
      this.fill(page, this.bytesOf(frame, page));
    } catch (error) {
      this.frames.giveBack(frame);
      throw error;
    } finally {
      this.enter();
    }
    this.totals[Total.misses]++;
    if (!this.markLoaded(page)) {
      this.totals[Total.repeatedMisses]++;
      this.totals[Total.repeatedMissSeconds] += (performance.now() - startMs) / 1000;
    }
    return this.frames.map(page, frame, true);
  }

  /** Makes the epoch odd, and `leave` makes it even. */
  private enter(): void {
    Atomics.add(this.epoch, 0, 1);
  }

  private leave(): void {
    Atomics.add(this.epoch, 0, 1);
  }

  private field(page: number, field: number): number {
    return this.shared.pages[page * PAGE_WORDS + field];
  }

  private bytesOf(frame: number, page: number): Buffer {
    return Buffer.from(this.heap, this.shared.frames[frame], this.field(page, PageField.length));
  }

  /** Returns whether this is the first time. */
  private markLoaded(page: number): boolean {
    const flags = Atomics.or(this.shared.pages, page * PAGE_WORDS + PageField.flags, PageFlag.wasLoaded);
    const isFirst = (flags & PageFlag.wasLoaded) === 0;
    if (isFirst) this.totals[Total.firstLoads]++;
    return isFirst;
  }

  private fill(page: number, bytes: Buffer): void {
    const checksum = this.field(page, PageField.checksum) >>> 0;
    if (this.overflow.read(page, bytes) && checksumOf(bytes) === checksum) return;
    if (this.readFile(page, bytes) && checksumOf(bytes) === checksum) {
      this.totals[Total.bytesFromDisk] += bytes.length;
      // Most pages are wanted only once, and filling new memory costs more than the read did.
      if (!(this.field(page, PageField.flags) & PageFlag.wasLoaded)) return;
    } else {
      this.fetchRun(page);
      this.inbox.copy(bytes, 0, (page % RUN_PAGES) * PAGE_BYTES);
    }
    this.overflow.write(page, bytes);
  }

  private readFile(page: number, bytes: Uint8Array): boolean {
    const file = this.field(page, PageField.file);
    const position = this.field(page, PageField.pageInBlob) * PAGE_BYTES;
    return file !== NO_FILE && readSync(file, bytes, 0, bytes.length, position) === bytes.length;
  }

  /** Leaves the page's run in the inbox, and keeps the pages that came with it. */
  private fetchRun(wanted: number): void {
    this.ask(wanted);
    const first = wanted - (wanted % RUN_PAGES);
    let runBytes = 0;
    for (let page = first; page < first + RUN_PAGES && this.field(page, PageField.length) > 0; page++) {
      const bytes = this.inbox.subarray(runBytes, runBytes + this.field(page, PageField.length));
      runBytes += bytes.length;
      if (page === wanted || Atomics.load(this.table, page) !== 0) continue;
      const frame = this.frames.take();
      bytes.copy(this.bytesOf(frame, page));
      this.frames.map(page, frame, false);
      this.overflow.write(page, bytes);
      this.markLoaded(page);
    }
    this.keepOnDisk(first, runBytes);
  }

  private ask(page: number): void {
    const { mailbox } = this;
    mailbox[Mailbox.page] = page;
    Atomics.store(mailbox, Mailbox.state, MailboxState.asked);
    Atomics.add(this.shared.common, Common.requests, 1);
    Atomics.notify(this.shared.common, Common.requests);
    for (let state: number = MailboxState.asked; state !== MailboxState.idle; ) {
      if (state === MailboxState.failed) throw new Error(this.inbox.toString('utf8', 0, mailbox[Mailbox.errorBytes]));
      Atomics.wait(mailbox, Mailbox.state, state);
      state = Atomics.load(mailbox, Mailbox.state);
    }
  }

  private keepOnDisk(first: number, runBytes: number): void {
    const { common } = this.shared;
    if (!(this.field(first, PageField.flags) & PageFlag.keepsFetched) || common[Common.unwrittenRuns] <= 0) return;
    Atomics.sub(common, Common.unwrittenRuns, 1);
    const position = this.field(first, PageField.pageInBlob) * PAGE_BYTES;
    try {
      writeSync(this.field(first, PageField.file), this.inbox, 0, runBytes, position);
    } catch {
      // A full disk costs only more fetches.
      Atomics.store(common, Common.unwrittenRuns, 0);
    }
  }
}
