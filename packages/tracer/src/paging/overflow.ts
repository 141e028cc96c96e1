import { PAGE_BYTES } from '../generated/layouts.js';
import { type SharedOverflow, sharedArray } from './shared.js';

const SEGMENT_PAGES = 2 ** 16;

/**
 * The node's memory beyond what WebAssembly can address: a direct-mapped cache of pages. Threads use it without a lock,
 * since whatever comes out is checked against its checksum.
 */
export class Overflow {
  constructor(private readonly shared: SharedOverflow) {}

  /** The system gives it memory only as it fills. */
  static allocate(bytes: number): SharedOverflow {
    const slots = Math.floor(bytes / PAGE_BYTES);
    const segments = Array.from(
      { length: Math.ceil(slots / SEGMENT_PAGES) },
      (_, index) => new SharedArrayBuffer(Math.min(SEGMENT_PAGES, slots - index * SEGMENT_PAGES) * PAGE_BYTES),
    );
    return { tags: sharedArray(Int32Array, slots), segments };
  }

  read(page: number, into: Uint8Array): boolean {
    const { tags } = this.shared;
    if (tags.length === 0 || Atomics.load(tags, page % tags.length) !== page) return false;
    this.slotOf(page, into.length).copy(into);
    return true;
  }

  write(page: number, bytes: Buffer): void {
    const { tags } = this.shared;
    if (tags.length === 0) return;
    Atomics.store(tags, page % tags.length, 0);
    bytes.copy(this.slotOf(page, bytes.length));
    Atomics.store(tags, page % tags.length, page);
  }

  forget(page: number): void {
    const { tags } = this.shared;
    if (tags.length > 0) Atomics.compareExchange(tags, page % tags.length, page, 0);
  }

  private slotOf(page: number, length: number): Buffer {
    const slot = page % this.shared.tags.length;
    const segment = this.shared.segments[Math.floor(slot / SEGMENT_PAGES)];
    return Buffer.from(segment, (slot % SEGMENT_PAGES) * PAGE_BYTES, length);
  }
}
