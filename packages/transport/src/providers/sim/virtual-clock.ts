import { TransportError } from '../../errors.js';
import { Alarm, NS_PER_MS, Timeline } from '../../fabric/network/timeline.js';
import { Fifo } from '../../fifo.js';
import type { RunOptions } from './types.js';

/** A program is taken to be stuck once nothing but heartbeats and the like has happened for this long. */
export const STALL_LIMIT_MS = 5 * 60_000;

/** Node empties its tick and promise queues between immediates, even those of one turn of the event loop. */
const MAX_TURNS_QUEUED = 64;
/** Events fired between chances for the real event loop to run, so that signals and progress bars are served. */
const EVENTS_PER_TURN = 20_000;

/** Callbacks of a user's program that are ready to run at the present moment. */
export interface Runnable {
  runTasks(): void;
}

/**
 * Runs ordinary async programs on a timeline. Time moves only when no callback or promise continuation is left to run
 * and no real work is held, so what a program sees depends on the seed and never on the speed of this machine.
 */
export class VirtualClock {
  readonly timeline = new Timeline();
  private ready: Runnable[] = [];
  private readonly holds = new Fifo<{ settled: boolean; release: () => void }>();
  /** How to reject each `run` in progress. */
  private readonly runs = new Set<(reason: unknown) => void>();
  /** The time that has passed, since the last sign of progress, with only background timers set. */
  private stalledNs = 0;
  private turnsQueued = 0;
  private batch = 1;
  private stopped = false;

  /** Must follow anything that a program adds to the timeline, in case the simulation had come to rest. */
  wake(): void {
    if (this.turnsQueued > 0) return;
    for (; this.turnsQueued < this.batch; this.turnsQueued++) setImmediate(this.turn);
  }

  schedule(runnable: Runnable): void {
    this.ready.push(runnable);
    this.wake();
  }

  noteProgress(): void {
    this.stalledNs = 0;
  }

  /**
   * Outcomes are passed on in the order of the calls, however the real work races. So held work must not itself wait
   * for the simulation, not even for a later hold.
   */
  hold(work: Promise<unknown>, release: () => void): void {
    const hold = { settled: false, release };
    const onSettled = (): void => {
      hold.settled = true;
      this.wake();
    };
    this.holds.push(hold);
    work.then(onSettled, onSettled);
  }

  async run<T>(program: Promise<T> | (() => Promise<T>), { timeLimitMs = Infinity }: RunOptions = {}): Promise<T> {
    let abort: (reason: unknown) => void = () => {};
    const aborted = new Promise<never>((_, reject) => {
      abort = reject;
    });
    const limit = new Alarm(this.timeline, () => this.schedule({ runTasks: () => abort(overTime(timeLimitMs)) }), true);
    limit.set(this.timeline.nowNs + timeLimitMs * NS_PER_MS);
    this.runs.add(abort);
    this.noteProgress();
    this.wake();
    try {
      return await Promise.race([aborted, typeof program === 'function' ? program() : program]);
    } finally {
      limit.cancel();
      this.runs.delete(abort);
    }
  }

  /** Rejects every `run` in progress, and says whether there was one. */
  reportDeadlock(cause: string): boolean {
    const atMs = this.timeline.nowNs / NS_PER_MS;
    return this.abortRuns(new TransportError('deadlock', `deadlock at ${atMs.toFixed(3)} simulated ms: ${cause}`));
  }

  /** Time never moves again. */
  stop(): void {
    this.stopped = true;
    this.wake();
  }

  private abortRuns(reason: unknown): boolean {
    if (this.runs.size === 0) return false;
    for (const abort of this.runs) abort(reason);
    this.runs.clear();
    this.ready.push({ runTasks() {} }); // Time stands still until the callers have heard.
    return true;
  }

  private readonly turn = (): void => {
    this.turnsQueued--;
    let active = true;
    try {
      active = this.advance();
    } catch (error) {
      if (!this.abortRuns(error)) throw error;
    } finally {
      this.batch = active ? Math.min(2 * this.batch, MAX_TURNS_QUEUED) : 1;
      if (active) this.wake();
    }
  };

  /** Does the next thing, and says whether there was one. */
  private advance(): boolean {
    if (this.ready.length === 0) {
      if (this.holds.length > 0) return this.releaseHold();
      if (!this.passTime()) return false;
    }
    const { ready } = this;
    this.ready = [];
    let next = 0;
    try {
      while (next < ready.length) ready[next++].runTasks();
    } finally {
      if (next < ready.length) this.ready.unshift(...ready.slice(next));
    }
    return true;
  }

  private releaseHold(): boolean {
    const hold = this.holds.peek();
    if (!hold?.settled) return false;
    this.holds.shift();
    this.noteProgress();
    hold.release();
    return true;
  }

  /** Fires events until one has something for a program to do. False if the simulation has come to rest. */
  private passTime(): boolean {
    const { timeline } = this;
    if (this.stopped) return this.abortRuns(new TransportError('closed', 'the simulated fabric was closed'));
    for (let fired = 0; fired < EVENTS_PER_TURN && this.ready.length === 0; fired++) {
      if (!timeline.busy) {
        if (this.runs.size === 0) return false;
        this.stalledNs += timeline.nextNs - timeline.nowNs;
        if (this.stalledNs > STALL_LIMIT_MS * NS_PER_MS) return this.reportDeadlock(NOTHING_TO_WAIT_FOR);
      }
      timeline.step();
    }
    return true;
  }
}

const NOTHING_TO_WAIT_FOR =
  'the program is waiting, with no packet on its way and no timer set but background ones; ' +
  'if it awaits real work, such as a file, pass that to clock.hold';

function overTime(timeLimitMs: number): TransportError {
  return new TransportError('timed-out', `the program had not finished after ${timeLimitMs} simulated ms`);
}
