import { doubled, NONE } from './columns.js';
import type { TimelineEvent } from './event-heap.js';

const TICKS_PER_NS = 8;
const TICKS = 2 ** 16;

/** How far ahead the wheel reaches: nearly one turn, which is longer than a packet takes on the slowest InfiniBand. */
export const WHEEL_SPAN_NS = (TICKS - 2) / TICKS_PER_NS;

/** The first tick that is not before `timeNs`. */
export const onTick = (timeNs: number): number => Math.ceil(timeNs * TICKS_PER_NS) / TICKS_PER_NS;

/**
 * A timing wheel for the events that are due soon, which are nearly all of them. Each tick has a list of its events in
 * order of arrival, so adding and removing take constant time. A heap here would be most of the simulator's cost.
 */
export class EventWheel {
  size = 0;
  nextTime = Infinity;
  private nextTick = 0;
  /** By tick, while it is occupied: the last slot of a circular list, whose successor is therefore the first. */
  private readonly lasts = new Int32Array(TICKS);
  private readonly occupied = new BitRing();
  /** By slot. Free slots are chained through `successors` too. */
  private successors = new Int32Array(0);
  private subjects = new Int32Array(0);
  private readonly events: (TimelineEvent | undefined)[] = [];
  private freeSlot = NONE;

  /** Times must be on ticks, and within WHEEL_SPAN_NS of each other. */
  push(time: number, event: TimelineEvent, subject: number): void {
    if (this.freeSlot === NONE) this.grow();
    const { successors, lasts, freeSlot: slot } = this;
    const tick = (time * TICKS_PER_NS) & (TICKS - 1);
    this.freeSlot = successors[slot];
    this.events[slot] = event;
    this.subjects[slot] = subject;
    this.size++;
    if (this.occupied.add(tick)) successors[slot] = slot;
    else {
      successors[slot] = successors[lasts[tick]];
      successors[lasts[tick]] = slot;
    }
    lasts[tick] = slot;
    if (time < this.nextTime) {
      this.nextTime = time;
      this.nextTick = tick;
    }
  }

  /** Removes the earliest event and fires it. The wheel must not be empty. */
  fireNext(): void {
    const { successors } = this;
    const last = this.lasts[this.nextTick];
    const slot = successors[last];
    const event = this.events[slot] as TimelineEvent;
    this.size--;
    if (slot === last) this.leaveTick();
    else successors[last] = successors[slot];
    successors[slot] = this.freeSlot;
    this.freeSlot = slot;
    this.events[slot] = undefined;
    event.fire(this.subjects[slot]);
  }

  private leaveTick(): void {
    const tick = this.nextTick;
    this.occupied.delete(tick);
    if (this.size === 0) this.nextTime = Infinity;
    else {
      this.nextTick = this.occupied.nextFrom(tick);
      this.nextTime += ((this.nextTick - tick) & (TICKS - 1)) / TICKS_PER_NS;
    }
  }

  private grow(): void {
    const used = this.successors.length;
    this.successors = doubled(this.successors);
    this.subjects = doubled(this.subjects);
    for (let slot = used; slot < this.successors.length; slot++) {
      this.successors[slot] = this.freeSlot;
      this.freeSlot = slot;
      this.events.push(undefined);
    }
  }
}

const lowestBit = (word: number): number => 31 - Math.clz32(word & -word);

const WORDS = TICKS / 32;
const SUMMARY_WORDS = WORDS / 32;

/** A set of ticks: a bit for each, and a summary bit for each 32 of those, to cross empty stretches quickly. */
class BitRing {
  private readonly words = new Int32Array(WORDS);
  private readonly summary = new Int32Array(SUMMARY_WORDS);

  /** Returns whether the tick is new. */
  add(tick: number): boolean {
    const index = tick >> 5;
    const before = this.words[index];
    const after = before | (1 << tick);
    this.words[index] = after;
    if (before === 0) this.summary[index >> 5] |= 1 << index;
    return after !== before;
  }

  delete(tick: number): void {
    const index = tick >> 5;
    const after = this.words[index] & ~(1 << tick);
    this.words[index] = after;
    if (after === 0) this.summary[index >> 5] &= ~(1 << index);
  }

  /** The first member from `tick` on, going round. The set must not be empty. */
  nextFrom(tick: number): number {
    const { words, summary } = this;
    const near = words[tick >> 5] & (-1 << tick);
    if (near !== 0) return (tick & ~31) | lowestBit(near);
    const following = ((tick >> 5) + 1) & (WORDS - 1);
    let group = following >> 5;
    let far = summary[group] & (-1 << following);
    while (far === 0) {
      group = (group + 1) & (SUMMARY_WORDS - 1);
      far = summary[group];
    }
    const index = (group << 5) | lowestBit(far);
    return (index << 5) | lowestBit(words[index]);
  }
}
