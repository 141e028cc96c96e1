/** A first-in, first-out ring that grows as needed, so that a deep queue costs nothing until it is used. */
export class Fifo<T> {
  #items: (T | undefined)[] = [undefined];
  #head = 0;
  #length = 0;

  get length(): number {
    return this.#length;
  }

  /** The item `index` places after the oldest. */
  at(index: number): T | undefined {
    return index >= 0 && index < this.#length ? this.#items[this.#slot(index)] : undefined;
  }

  push(item: T): void {
    if (this.#length === this.#items.length) {
      this.#items = Array.from({ length: 2 * this.#length }, (_, index) => this.at(index));
      this.#head = 0;
    }
    this.#items[this.#slot(this.#length++)] = item;
  }

  shift(): T | undefined {
    if (this.#length === 0) return undefined;
    const item = this.#items[this.#head];
    this.#items[this.#head] = undefined;
    this.#head = this.#slot(1);
    this.#length--;
    return item;
  }

  clear(): void {
    while (this.#length > 0) this.shift();
  }

  #slot(index: number): number {
    return (this.#head + index) & (this.#items.length - 1);
  }
}
