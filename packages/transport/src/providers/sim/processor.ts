import type { Clock, Timer, TimerOptions } from '../../clock.js';
import { Alarm, NS_PER_MS, type Timeline } from '../../fabric/network/timeline.js';
import { Fifo } from '../../fifo.js';
import { badValue } from './settings.js';
import type { Runnable, VirtualClock } from './virtual-clock.js';

/** What the processes of one host share. */
export class Machine {
  /** All the processor time that they have been charged. */
  chargedNs = 0;
  /** Those that have something to run when it thaws. */
  readonly sleepers = new Set<Processor>();
  private freezes = 0;
  private frozenSinceNs = 0;
  private frozenBeforeNs = 0;

  constructor(private readonly timeline: Timeline) {}

  get frozen(): boolean {
    return this.freezes > 0;
  }

  /** All the time that it has spent frozen. */
  get frozenNs(): number {
    return this.frozenBeforeNs + (this.frozen ? this.timeline.nowNs - this.frozenSinceNs : 0);
  }

  freeze(): () => void {
    if (this.freezes++ === 0) this.frozenSinceNs = this.timeline.nowNs;
    return () => {
      this.frozenBeforeNs = this.frozenNs;
      this.frozenSinceNs = this.timeline.nowNs;
      this.freezes--;
      if (this.frozen) return;
      for (const processor of this.sleepers) processor.resume();
      this.sleepers.clear();
    };
  }
}

/** The thread that runs one simulated process's callbacks, one at a time, and the clock as that thread sees it. */
export class Processor implements Clock, Runnable {
  readonly simulated = true;
  private readonly timeline: Timeline;
  private readonly tasks = new Fifo<() => void>();
  private scheduled = false;
  halted = false;
  private busyUntilNs = 0;
  private readonly whenFree: Alarm;

  /** With no machine it is the view from outside, which nothing delays. */
  constructor(
    private readonly clock: VirtualClock,
    private readonly machine?: Machine,
  ) {
    this.timeline = clock.timeline;
    this.whenFree = new Alarm(this.timeline, () => this.resume());
  }

  /** Ahead of the timeline by whatever has been charged and not yet served. */
  get nowNs(): number {
    return Math.max(this.timeline.nowNs, this.busyUntilNs);
  }

  now(): number {
    return this.nowNs / NS_PER_MS;
  }

  setTimer(delayMs: number, callback: () => void, { background = false }: TimerOptions = {}): Timer {
    let pending: (() => void) | undefined = callback;
    const ring = (): void => {
      if (!background) this.clock.noteProgress();
      this.defer(() => pending?.());
    };
    const alarm = new Alarm(this.timeline, ring, background);
    alarm.set(this.nowNs + (delayMs > 0 ? delayMs * NS_PER_MS : 0));
    this.clock.wake();
    return {
      cancel() {
        pending = undefined;
        alarm.cancel();
      },
    };
  }

  defer(callback: () => void): void {
    if (this.halted) return;
    this.tasks.push(callback);
    this.resume();
  }

  hold<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve) => this.clock.hold(work, () => this.defer(() => resolve(work))));
  }

  charge(durationMs: number): void {
    checkDuration(durationMs);
    this.occupy(durationMs * NS_PER_MS);
  }

  /** Returns when the thread will be done. */
  occupy(durationNs: number): number {
    if (this.machine) {
      this.machine.chargedNs += durationNs;
      this.busyUntilNs = this.nowNs + durationNs;
    }
    return this.nowNs;
  }

  /** See `SimulatedDevice.compute`. */
  async compute(durationMs: number, cores = 1): Promise<void> {
    checkDuration(durationMs);
    if (!(cores >= 1)) throw badValue('cores', cores, '1 or more');
    const machine = this.machine as Machine;
    const unavailableNs = (): number => machine.chargedNs / cores + machine.frozenNs;
    for (let leftNs = durationMs * NS_PER_MS; leftNs >= 1; ) {
      const before = this.nowNs - unavailableNs();
      await new Promise<void>((resolve) => this.setTimer(leftNs / NS_PER_MS, resolve));
      leftNs -= Math.max(0, this.nowNs - unavailableNs() - before);
    }
  }

  /** Never calls back again. */
  halt(): void {
    this.halted = true;
    this.tasks.clear();
  }

  resume(): void {
    if (this.scheduled || this.tasks.length === 0) return;
    if (this.machine?.frozen) this.machine.sleepers.add(this);
    else if (this.busyUntilNs > this.timeline.nowNs) {
      this.whenFree.set(this.busyUntilNs);
      this.clock.wake();
    } else {
      this.scheduled = true;
      this.clock.schedule(this);
    }
  }

  /** One callback a turn, so that its promise continuations run before the next does. */
  runTasks(): void {
    this.scheduled = false;
    try {
      const isFree = this.busyUntilNs <= this.timeline.nowNs && !this.machine?.frozen;
      if (isFree) this.tasks.shift()?.();
    } finally {
      this.resume();
    }
  }
}

function checkDuration(durationMs: number): void {
  if (!Number.isFinite(durationMs) || durationMs < 0) throw badValue('durationMs', durationMs, '0 or more');
}
