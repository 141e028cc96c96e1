/** Something due at a simulated time. One object can stand for many events, told apart by `subject`. */
export interface TimelineEvent {
  fire(subject: number): void;
}

interface Entry {
  readonly time: number;
  readonly arrival: number;
  readonly event: TimelineEvent;
  readonly subject: number;
}

const precedes = (a: Entry, b: Entry): boolean => a.time < b.time || (a.time === b.time && a.arrival < b.arrival);

/** A binary heap of events, in order of time, and of arrival where times are equal. */
export class EventHeap {
  nextTime = Infinity;
  private readonly entries: Entry[] = [];
  private arrivals = 0;

  push(time: number, event: TimelineEvent, subject = 0): void {
    const { entries } = this;
    const entry = { time, arrival: this.arrivals++, event, subject };
    let index = entries.length;
    for (let parent = (index - 1) >> 1; index > 0 && precedes(entry, entries[parent]); parent = (index - 1) >> 1) {
      entries[index] = entries[parent];
      index = parent;
    }
    entries[index] = entry;
    this.nextTime = entries[0].time;
  }

  /** Removes the earliest event and fires it. The heap must not be empty. */
  fireNext(): void {
    const { entries } = this;
    const { event, subject } = entries[0];
    const last = entries.pop() as Entry;
    let index = 0;
    for (let child = 1; child < entries.length; child = 2 * index + 1) {
      if (child + 1 < entries.length && precedes(entries[child + 1], entries[child])) child++;
      if (precedes(last, entries[child])) break;
      entries[index] = entries[child];
      index = child;
    }
    if (entries.length > 0) entries[index] = last;
    this.nextTime = entries.length > 0 ? entries[0].time : Infinity;
    event.fire(subject);
  }
}
