import { EventHeap, type TimelineEvent } from './event-heap.js';
import { EventWheel, onTick, WHEEL_SPAN_NS } from './event-wheel.js';

export const NS_PER_MS = 1e6;
export const NS_PER_SECOND = 1e9;

/** Simulated time, in nanoseconds, and everything that is due. */
export class Timeline {
  nowNs = 0;
  /** Alarms that are set and are not in the background. */
  foregroundAlarms = 0;
  readonly alarms = new EventHeap();
  private readonly soon = new EventWheel();
  private readonly later = new EventHeap();

  /** Whether anything but a background alarm is still to come. */
  get busy(): boolean {
    return this.soon.size > 0 || this.later.nextTime < Infinity || this.foregroundAlarms > 0;
  }

  get nextNs(): number {
    return Math.min(this.soon.nextTime, this.later.nextTime, this.alarms.nextTime);
  }

  /** `timeNs` must not be in the past, and is rounded up to 1/8 ns. Events for one time fire in the order given. */
  at(timeNs: number, event: TimelineEvent, subject = 0): void {
    if (timeNs - this.nowNs < WHEEL_SPAN_NS) this.soon.push(onTick(timeNs), event, subject);
    else this.later.push(onTick(timeNs), event, subject);
  }

  /** Moves to the next event and fires it. There must be one. */
  step(): void {
    const { soon, later, alarms } = this;
    if (soon.nextTime < later.nextTime && soon.nextTime <= alarms.nextTime) {
      this.nowNs = soon.nextTime;
      soon.fireNext();
    } else {
      const heap = later.nextTime <= alarms.nextTime ? later : alarms;
      this.nowNs = heap.nextTime;
      heap.fireNext();
    }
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
export class Alarm implements TimelineEvent {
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
