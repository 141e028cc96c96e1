import { type Board, type Effort, type Slot, Word } from './board.js';
import type { Job } from './job.js';

/** Kept for display jobs, so that one never waits behind tiles. */
export const URGENT_SLOTS = 8;
/** Ranks count up to this and start again. Those of display jobs are lower by as much, and so come first. */
const RANKS = 2 ** 30;

interface Entry {
  readonly job: Job;
  readonly items: number;
  readonly signal?: AbortSignal;
  slot?: Slot;
  settle(outcome: Effort | { failure: unknown }): void;
}

/** The main thread's side of the board: jobs in order of arrival, display jobs first. */
export class JobQueue {
  private readonly waiting = { display: new Set<Entry>(), tile: new Set<Entry>() };
  private readonly running = new Set<Entry>();
  private readonly freeSlots: Slot[];
  private posted = 0;
  private isWatching = false;

  constructor(private readonly board: Board) {
    this.freeSlots = [...board.slots];
  }

  get isEmpty(): boolean {
    return this.running.size === 0;
  }

  /** Settles, even after an abort, only when no thread can touch the job's memory any more. */
  run(job: Job, items: number, signal?: AbortSignal): Promise<Effort> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => {
        entry.slot?.cancel();
        if (entry.slot) this.collect();
        else entry.settle({ failure: signal?.reason });
      };
      const settle: Entry['settle'] = (outcome) => {
        signal?.removeEventListener('abort', abort);
        this.waiting[job.kind].delete(entry);
        this.running.delete(entry);
        if ('failure' in outcome) reject(outcome.failure);
        else resolve(outcome);
      };
      const entry: Entry = { job, items, signal, settle };
      signal?.addEventListener('abort', abort);
      this.waiting[job.kind].add(entry);
      this.post();
    });
  }

  /** For when the threads have gone. */
  failAll(failure: unknown): void {
    for (const entry of [...this.running, ...this.waiting.display, ...this.waiting.tile]) entry.settle({ failure });
    this.board.signal(Word.endings);
  }

  private post(): void {
    for (const entries of [this.waiting.display, this.waiting.tile]) {
      const isUrgent = entries === this.waiting.display;
      for (const entry of entries) {
        if (this.freeSlots.length <= (isUrgent ? 0 : URGENT_SLOTS)) break;
        entries.delete(entry);
        this.running.add(entry);
        entry.slot = this.freeSlots.pop() as Slot;
        const rank = 1 + (this.posted++ % RANKS);
        entry.slot.open(entry.job, entry.items, isUrgent ? rank - RANKS - 1 : rank);
      }
    }
    if (!this.isWatching) void this.watch();
  }

  private async watch(): Promise<void> {
    const { words } = this.board;
    this.isWatching = true;
    while (!this.isEmpty) {
      const endings = Atomics.load(words, Word.endings);
      this.collect();
      if (!this.isEmpty) await Atomics.waitAsync(words, Word.endings, endings).value;
    }
    this.isWatching = false;
  }

  private collect(): void {
    for (const { slot, signal, settle } of this.running) {
      if (!slot?.hasEnded) continue;
      const { outcome } = slot;
      this.freeSlots.push(slot);
      if (signal?.aborted) settle({ failure: signal.reason });
      else settle(outcome instanceof Error ? { failure: outcome } : outcome);
    }
    this.post();
  }
}
