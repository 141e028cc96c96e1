/** A first-in, first-out ring. Unlike an array's, its `shift` takes constant time; it grows only as it is used. */
export class Fifo<T> {
  /** Its length is a power of two. */
  private items: (T | undefined)[] = [undefined];
  private head = 0;
  private count = 0;

  get length(): number {
    return this.count;
  }

  peek(): T | undefined {
    return this.items[this.head];
  }

  /** The item `index` places after the oldest. */
  at(index: number): T | undefined {
    return index >= 0 && index < this.count ? this.items[this.slot(index)] : undefined;
  }

  push(item: T): void {
    if (this.count === this.items.length) this.grow();
    this.items[this.slot(this.count++)] = item;
  }

  shift(): T | undefined {
    if (this.count === 0) return undefined;
    const item = this.items[this.head];
    this.items[this.head] = undefined;
    this.head = this.slot(1);
    this.count--;
    return item;
  }

  /** Quick for the oldest item, as when one signal aborts many waits in turn. */
  remove(item: T): void {
    if (this.peek() === item) this.shift();
    else for (const kept of this.clear()) if (kept !== item) this.push(kept);
  }

  /** Empties the queue, and returns what it held. */
  clear(): T[] {
    const items: T[] = [];
    while (this.count > 0) items.push(this.shift() as T);
    return items;
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let index = 0; index < this.count; index++) yield this.at(index) as T;
  }

  private slot(index: number): number {
    return (this.head + index) & (this.items.length - 1);
  }

  private grow(): void {
    const items = new Array<T | undefined>(2 * this.count).fill(undefined);
    for (let index = 0; index < this.count; index++) items[index] = this.at(index);
    this.items = items;
    this.head = 0;
  }
}
