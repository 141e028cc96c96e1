import { REFERENCED } from '../generated/layouts.js';
import { Common, type SharedPaging, THREAD_WORDS } from './shared.js';

/** In place of a frame's owner: a thread has taken it to fill. */
const TAKEN = -1;
const MAX_BATCH = 128;
/** Threads hold up to two batches each, and this leaves most frames for pages. */
const FRAMES_A_BATCHED_FRAME = 16;
export const MIN_FRAMES_A_THREAD = 8;
/** A thread is usually past its epoch at once; if it is not, it has lost its processor. */
const EPOCH_WAIT_MS = 0.05;

/**
 * One thread's part in sharing the frames: eviction by the CLOCK algorithm, and epoch-based reclamation. A thread's
 * epoch is odd while it may hold an address in a frame, and kernel/paging/table.ts moves it on at every ray.
 */
export class Frames {
  private free: number[] = [];
  /** Unmapped when the threads' epochs were `evictedAt`, and perhaps still being read. */
  private evicted: number[] = [];
  private readonly evictedAt: Int32Array;
  private readonly batch: number;

  constructor(
    private readonly shared: Pick<SharedPaging, 'frames' | 'owners' | 'common' | 'threads'>,
    private readonly table: Uint32Array,
    private readonly epochs: Int32Array,
  ) {
    const share = Math.floor(shared.frames.length / shared.threads / FRAMES_A_BATCHED_FRAME);
    this.batch = Math.max(1, Math.min(share, MAX_BATCH));
    this.evictedAt = new Int32Array(shared.threads);
  }

  /** Only while this thread's epoch is even. */
  take(): number {
    while (this.free.length === 0) {
      this.awaitEpochs();
      this.free = this.evicted;
      this.evicted = Array.from({ length: this.batch }, () => this.evict());
      for (let thread = 0; thread < this.evictedAt.length; thread++)
        this.evictedAt[thread] = Atomics.load(this.epochs, thread * THREAD_WORDS);
    }
    return this.free.pop() as number;
  }

  giveBack(frame: number): void {
    this.free.push(frame);
  }

  /** Returns the address of the page's frame, which is another if some thread has brought it in meanwhile. */
  map(page: number, frame: number, isReferenced: boolean): number {
    const address = this.shared.frames[frame];
    const other = Atomics.compareExchange(this.table, page, 0, address + (isReferenced ? REFERENCED : 0));
    if (other) this.giveBack(frame);
    else Atomics.store(this.shared.owners, frame, page);
    return other ? other - (other & REFERENCED) : address;
  }

  private evict(): number {
    const { frames, owners, common } = this.shared;
    const { table } = this;
    for (;;) {
      const frame = (Atomics.add(common, Common.clockHand, 1) >>> 0) % frames.length;
      const page = Atomics.load(owners, frame);
      const address = frames[frame];
      const referenced = address + REFERENCED;
      if (page === TAKEN || Atomics.compareExchange(table, page, referenced, address) === referenced) continue;
      if (Atomics.compareExchange(owners, frame, page, TAKEN) !== page) continue;
      // A page that is referenced at the last moment goes all the same.
      while (Atomics.compareExchange(table, page, address, 0) === referenced)
        Atomics.compareExchange(table, page, referenced, address);
      return frame;
    }
  }

  private awaitEpochs(): void {
    for (let thread = 0; thread < this.evictedAt.length; thread++) {
      const epoch = this.evictedAt[thread];
      if (epoch & 1) while (Atomics.wait(this.epochs, thread * THREAD_WORDS, epoch, EPOCH_WAIT_MS) !== 'not-equal');
    }
  }
}
