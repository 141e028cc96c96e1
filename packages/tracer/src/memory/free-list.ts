const MAX_RANGES = 2 ** 20;
/** The lock, then the number of ranges and the high-water mark. */
const HEADER_BYTES = 24;
const [COUNT, HIGH_WATER] = [0, 1];

export interface Taken {
  address: number;
  /** So many of its first bytes may have been handed out before. The rest are still zero. */
  usedBytes: number;
}

/** A first-fit list of free address ranges, which threads share under a lock. */
export class FreeList {
  private readonly lock: Int32Array;
  private readonly header: Float64Array;
  /** The start and end of each range, in order of address. No two touch. */
  private readonly bounds: Float64Array;

  constructor(readonly buffer: SharedArrayBuffer) {
    this.lock = new Int32Array(buffer, 0, 1);
    this.header = new Float64Array(buffer, 8, 2);
    this.bounds = new Float64Array(buffer, HEADER_BYTES);
  }

  static over(start: number, end: number): FreeList {
    const list = new FreeList(new SharedArrayBuffer(HEADER_BYTES + 16 * MAX_RANGES));
    list.giveBack(start, end - start);
    return list;
  }

  take(size: number): Taken | undefined {
    const { bounds, header } = this;
    return this.locked(() => {
      for (let range = 0; range < header[COUNT]; range++) {
        const address = bounds[2 * range];
        if (bounds[2 * range + 1] - address < size) continue;
        bounds[2 * range] += size;
        if (bounds[2 * range] === bounds[2 * range + 1]) this.replace(range, range + 1, []);
        const usedBytes = Math.max(0, header[HIGH_WATER] - address);
        header[HIGH_WATER] = Math.max(header[HIGH_WATER], address + size);
        return { address, usedBytes };
      }
      return undefined;
    });
  }

  giveBack(address: number, size: number): void {
    const { bounds, header } = this;
    this.locked(() => {
      let [start, end] = [address, address + size];
      let first = header[COUNT];
      while (first > 0 && bounds[2 * first - 2] > start) first--;
      let last = first;
      if (first > 0 && bounds[2 * first - 1] === start) start = bounds[2 * --first];
      if (last < header[COUNT] && bounds[2 * last] === end) end = bounds[2 * last++ + 1];
      this.replace(first, last, [start, end]);
    });
  }

  locked<T>(work: () => T): T {
    while (Atomics.exchange(this.lock, 0, 1) === 1) Atomics.wait(this.lock, 0, 1);
    try {
      return work();
    } finally {
      Atomics.store(this.lock, 0, 0);
      Atomics.notify(this.lock, 0, 1);
    }
  }

  /** Puts one range, or none, in place of those from `first` up to `last`. */
  private replace(first: number, last: number, range: readonly number[]): void {
    this.bounds.copyWithin(2 * first + range.length, 2 * last, 2 * this.header[COUNT]);
    this.bounds.set(range, 2 * first);
    this.header[COUNT] += range.length / 2 - (last - first);
  }
}
