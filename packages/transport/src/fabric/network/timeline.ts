import { EventHeap, type Occurrence } from './event-heap.js';

export const NS_PER_MS = 1e6;
export const NS_PER_SECOND = 1e9;

/** Simulated time, in nanoseconds, and everything that is due. */
export class Timeline {
  nowNs = 0;
  /** Alarms that are set and are not in the background. */
  foregroundAlarms = 0;
  // Timeouts are many, distant and seldom ring. In a heap of their own they do not slow the packets' heap.
  readonly alarms = new EventHeap<Occurrence>();
  private readonly events = new EventHeap<Occurrence>();

  /** Whether anything but a background alarm is still to come. */
  get busy(): boolean {
    return this.events.size > 0 || this.foregroundAlarms > 0;
  }

  get nextNs(): number {
    return Math.min(this.events.nextTime, this.alarms.nextTime);
  }

  /** `timeNs` must not be in the past. */
  at(timeNs: number, event: Occurrence): void {
    this.events.push(timeNs, event);
  }

  /** Moves to the next event and fires it. There must be one. */
  step(): void {
    const heap = this.events.nextTime <= this.alarms.nextTime ? this.events : this.alarms;
    this.nowNs = heap.nextTime;
    heap.pop().fire();
  }

  runUntil(timeNs: number): void {
    while (this.nextNs <= timeNs) this.step();
    this.nowNs = timeNs;
  }

  runUntilIdle(): void {
    while (this.busy) this.step();
  }
}

/** A timer that is cheap to put off or cancel: its entry stays in the heap, and checks the deadline when it comes up. */
export class Alarm implements Occurrence {
  private deadlineNs = Infinity;
  private entryNs = Infinity;

  constructor(
    private readonly timeline: Timeline,
    private readonly ring: () => void,
    private readonly background = false,
  ) {}

  get isSet(): boolean {
    return this.deadlineNs !== Infinity;
  }

  /** Replaces any earlier setting. Infinity cancels. */
  set(deadlineNs: number): void {
    if (!this.background) this.timeline.foregroundAlarms += Number(deadlineNs !== Infinity) - Number(this.isSet);
    this.deadlineNs = deadlineNs;
    if (deadlineNs < this.entryNs) this.enter();
  }

  cancel(): void {
    this.set(Infinity);
  }

  fire(): void {
    const { nowNs } = this.timeline;
    if (nowNs < this.entryNs) return; // An entry that an earlier deadline superseded.
    this.entryNs = Infinity;
    if (this.deadlineNs <= nowNs) {
      this.cancel();
      this.ring();
    } else if (this.isSet) this.enter();
  }

  private enter(): void {
    this.entryNs = this.deadlineNs;
    this.timeline.alarms.push(this.deadlineNs, this);
  }
}
