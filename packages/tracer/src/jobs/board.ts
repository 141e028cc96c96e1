// The memory through which threads get their work, so that no message passes for a tile or a part of one.
//
// A job lies in a slot, and its rank says that it is open. Threads enter the open job of lowest rank, and take its work
// items from a counter. Whoever finds none left closes it, and the last to leave a closed job tells the main thread.
import type { Job } from './job.js';

/** The board's own words. */
export const Word = {
  /** Counts what should make a thread look at the ranks again. Idle threads wait on it. */
  changes: 0,
  /** Counts the jobs that have ended. The main thread waits on it. */
  endings: 1,
  /** How many threads are taking jobs, and how many may: the others are wanted for packing. */
  serving: 2,
  allowed: 3,
  /** The id of the `SharedPaging` that serving threads must have, or 0. */
  paging: 4,
} as const;

/** A slot's words. Those that threads contend for lie in a cache line of their own. */
const Field = { users: 0, nextItem: 1, items: 2, jobBytes: 3, errorBytes: 4 } as const;
const HEADER_BYTES = 64;
const TOTALS_OFFSET = 32;
const ERROR_BYTES = 448;
const SLOT_BYTES = 2048;

export const CLOSED = 0;

export interface Effort {
  /** Counted work: a weighted sum of node visits, triangle tests and shading. It repeats exactly on any machine. */
  work: number;
  /** Measured time, added up over the threads. */
  seconds: number;
}

export const boardBytes = (slots: number): number => (slots + 1) * SLOT_BYTES + 4 * slots;

export class Board {
  readonly words: Int32Array;
  readonly ranks: Int32Array;
  readonly slots: Slot[];

  constructor(buffer: ArrayBufferLike, address: number, slots: number) {
    this.words = new Int32Array(buffer, address, HEADER_BYTES / 4);
    this.ranks = new Int32Array(buffer, address + (slots + 1) * SLOT_BYTES, slots);
    this.slots = Array.from({ length: slots }, (_, index) => new Slot(this, index, address + (index + 1) * SLOT_BYTES));
  }

  signal(word: typeof Word.changes | typeof Word.endings): void {
    Atomics.add(this.words, word, 1);
    Atomics.notify(this.words, word);
  }
}

export class Slot {
  private readonly fields: Int32Array;
  /** Work, and nanoseconds. */
  private readonly totals: BigInt64Array;
  private readonly errorText: Buffer;
  private readonly jobText: Buffer;

  constructor(
    private readonly board: Board,
    private readonly index: number,
    address: number,
  ) {
    const { buffer } = board.words;
    this.fields = new Int32Array(buffer, address, TOTALS_OFFSET / 4);
    this.totals = new BigInt64Array(buffer, address + TOTALS_OFFSET, 2);
    this.errorText = Buffer.from(buffer, address + HEADER_BYTES, ERROR_BYTES);
    this.jobText = Buffer.from(buffer, address + HEADER_BYTES + ERROR_BYTES, SLOT_BYTES - HEADER_BYTES - ERROR_BYTES);
  }

  get rank(): number {
    return Atomics.load(this.board.ranks, this.index);
  }

  /** The kernel watches this word, so as to stop in the middle of an item. */
  get wantedAddress(): number {
    return this.fields.byteOffset + 4 * Field.items;
  }

  // The main thread's side.

  open(job: Job, items: number, rank: number): void {
    // `users` is left alone, as a thread that came too late for the last job may be passing through.
    this.fields.set([0, items, this.jobText.write(JSON.stringify(job)), 0], Field.nextItem);
    this.totals.fill(0n);
    Atomics.store(this.board.ranks, this.index, rank);
    this.board.signal(Word.changes);
  }

  cancel(): void {
    Atomics.store(this.board.ranks, this.index, CLOSED);
    Atomics.store(this.fields, Field.items, 0);
  }

  /** No thread will touch the job's memory again. */
  get hasEnded(): boolean {
    return this.rank === CLOSED && Atomics.load(this.fields, Field.users) === 0;
  }

  get outcome(): Effort | Error {
    const errorBytes = this.fields[Field.errorBytes];
    if (errorBytes > 0) return new Error(this.errorText.toString('utf8', 0, errorBytes));
    return { work: Number(this.totals[0]), seconds: Number(this.totals[1]) / 1e9 };
  }

  // A render thread's side.

  /** Gives nothing if the job of that rank has closed. Either way, `leave` must follow. */
  enter(rank: number): Job | undefined {
    Atomics.add(this.fields, Field.users, 1);
    return this.rank === rank ? JSON.parse(this.jobText.toString('utf8', 0, this.fields[Field.jobBytes])) : undefined;
  }

  takeItem(): number | undefined {
    const item = Atomics.add(this.fields, Field.nextItem, 1);
    if (item < Atomics.load(this.fields, Field.items)) return item;
    Atomics.store(this.board.ranks, this.index, CLOSED);
    return undefined;
  }

  add({ work, seconds }: Effort): void {
    Atomics.add(this.totals, 0, BigInt(work));
    Atomics.add(this.totals, 1, BigInt(Math.round(seconds * 1e9)));
  }

  fail(error: unknown): void {
    Atomics.store(this.fields, Field.errorBytes, this.errorText.write(`a render thread failed: ${error}`));
    this.cancel();
  }

  leave(): void {
    if (Atomics.sub(this.fields, Field.users, 1) === 1 && this.rank === CLOSED) this.board.signal(Word.endings);
  }
}
