import { TracerError } from '../errors.js';

const PAGE_BYTES = 65536;
const MAX_PAGES = 65536;
/** WebAssembly addresses are 32 bits wide. */
export const MEMORY_LIMIT_BYTES = MAX_PAGES * PAGE_BYTES;
/** The kernel's own static data lies below this. */
const STATIC_BYTES = 16 * PAGE_BYTES;
/** A cache line, so that threads share none. */
const ALIGNMENT = 64;
/** Growing interrupts every thread, and untouched pages cost nothing, so memory grows in large steps. */
const GROWTH_BYTES = 64 * 2 ** 20;

interface Range {
  start: number;
  end: number;
}

const aligned = (size: number): number => Math.max(1, Math.ceil(size / ALIGNMENT)) * ALIGNMENT;

/**
 * A first-fit allocator over the memory that the kernel's threads share; only the main thread uses it. An allocation
 * is a view whose `byteOffset` is its address.
 */
export class Heap {
  readonly memory = new WebAssembly.Memory({ initial: STATIC_BYTES / PAGE_BYTES, maximum: MAX_PAGES, shared: true });
  /** In order of address; no two touch. */
  private readonly freeRanges: Range[] = [{ start: STATIC_BYTES, end: MEMORY_LIMIT_BYTES }];
  /** Nothing from here up has ever been handed out, so it is still zero. */
  private highWater = STATIC_BYTES;

  /** The bytes hold whatever was there before. */
  allocate(size: number): Uint8Array {
    const room = aligned(size);
    const index = this.freeRanges.findIndex(({ start, end }) => end - start >= room);
    if (index < 0) {
      throw new TracerError('out-of-memory', `no room for another ${size} bytes in the tracer's 4 GiB of memory`);
    }
    const range = this.freeRanges[index];
    const address = range.start;
    this.growTo(address + room);
    range.start += room;
    if (range.start === range.end) this.freeRanges.splice(index, 1);
    this.highWater = Math.max(this.highWater, address + room);
    return new Uint8Array(this.memory.buffer, address, size);
  }

  allocateZeroed(size: number): Uint8Array {
    const untouched = this.highWater;
    const bytes = this.allocate(size);
    const used = Math.max(0, Math.min(size, untouched - bytes.byteOffset));
    Buffer.from(bytes.buffer, bytes.byteOffset, used).fill(0);
    return bytes;
  }

  free(bytes: Uint8Array): void {
    const freed = { start: bytes.byteOffset, end: bytes.byteOffset + aligned(bytes.byteLength) };
    let first = this.freeRanges.findLastIndex(({ start }) => start < freed.start) + 1;
    let last = first;
    if (this.freeRanges[first - 1]?.end === freed.start) freed.start = this.freeRanges[--first].start;
    if (this.freeRanges[last]?.start === freed.end) freed.end = this.freeRanges[last++].end;
    this.freeRanges.splice(first, last - first, freed);
  }

  private growTo(end: number): void {
    const size = this.memory.buffer.byteLength;
    if (end <= size) return;
    const target = Math.min(MEMORY_LIMIT_BYTES, Math.ceil(end / GROWTH_BYTES) * GROWTH_BYTES);
    this.memory.grow((target - size) / PAGE_BYTES);
  }
}

/** Allocations that are freed together. */
export class Arena {
  private readonly heap: Heap;
  private readonly allocations: Uint8Array[] = [];

  constructor(heap: Heap) {
    this.heap = heap;
  }

  allocate(size: number): Uint8Array {
    const bytes = this.heap.allocate(size);
    this.allocations.push(bytes);
    return bytes;
  }

  /** Copies 32-bit words in, and returns their address. */
  store(words: readonly number[] | Uint32Array): number {
    const bytes = this.allocate(4 * words.length);
    new Uint32Array(bytes.buffer, bytes.byteOffset, words.length).set(words);
    return bytes.byteOffset;
  }

  free(): void {
    for (const bytes of this.allocations.splice(0)) this.heap.free(bytes);
  }
}
