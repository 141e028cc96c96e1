/** Something due at a simulated time. Packets and ports are their own events, so scheduling allocates nothing. */
export interface Occurrence {
  fire(): void;
}

/** Four children to a node halve a binary heap's depth, and their times share a cache line. */
const ARITY = 4;

/** Events in order of time, and of arrival where times are equal. */
export class EventHeap<Event extends Occurrence> {
  size = 0;
  // Entry i of the heap is (times[i], arrivals[i], slots[i]). Its event stays put in `events[slot]`, because moving
  // numbers is cheaper than moving references. `slots` is a permutation, whose entries past `size` are the free ones.
  private times = new Float64Array(0);
  private arrivals = new Float64Array(0);
  private slots = new Int32Array(0);
  private readonly events: (Event | undefined)[] = [];
  private arrivalCount = 0;

  get nextTime(): number {
    return this.size > 0 ? this.times[0] : Infinity;
  }

  push(time: number, event: Event): void {
    if (this.size === this.times.length) this.grow();
    let index = this.size++;
    const slot = this.slots[index];
    while (index > 0) {
      const parent = ((index - 1) / ARITY) | 0;
      if (this.times[parent] <= time) break;
      this.move(parent, index);
      index = parent;
    }
    this.times[index] = time;
    this.arrivals[index] = this.arrivalCount++;
    this.slots[index] = slot;
    this.events[slot] = event;
  }

  /** Removes the earliest event. The heap must not be empty. */
  pop(): Event {
    const slot = this.slots[0];
    const last = --this.size;
    let index = 0;
    for (let first = 1; first < last; first = ARITY * index + 1) {
      const end = Math.min(first + ARITY, last);
      let earliest = first;
      for (let child = first + 1; child < end; child++) if (this.precedes(child, earliest)) earliest = child;
      if (this.precedes(last, earliest)) break;
      this.move(earliest, index);
      index = earliest;
    }
    this.move(last, index);
    this.slots[last] = slot;
    const event = this.events[slot] as Event;
    this.events[slot] = undefined;
    return event;
  }

  private precedes(a: number, b: number): boolean {
    const { times, arrivals } = this;
    return times[a] < times[b] || (times[a] === times[b] && arrivals[a] < arrivals[b]);
  }

  private move(from: number, to: number): void {
    this.times[to] = this.times[from];
    this.arrivals[to] = this.arrivals[from];
    this.slots[to] = this.slots[from];
  }

  private grow(): void {
    const { times, arrivals, slots } = this;
    const capacity = Math.max(64, 2 * times.length);
    this.times = new Float64Array(capacity);
    this.arrivals = new Float64Array(capacity);
    this.slots = Int32Array.from({ length: capacity }, (_, slot) => slot);
    this.times.set(times);
    this.arrivals.set(arrivals);
    this.slots.set(slots);
    while (this.events.length < capacity) this.events.push(undefined);
  }
}
