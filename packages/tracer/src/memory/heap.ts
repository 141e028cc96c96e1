import { TracerError } from '../errors.js';
import { FreeList, type Taken } from './free-list.js';

const PAGE_BYTES = 65536;
const MAX_PAGES = 65536;
/** WebAssembly addresses are 32 bits wide. */
export const MEMORY_LIMIT_BYTES = MAX_PAGES * PAGE_BYTES;
/** The kernel's own static data lies below this. */
export const STATIC_BYTES = 16 * PAGE_BYTES;
/** A cache line, so that threads share none. */
const ALIGNMENT = 64;
/** Growing interrupts every thread, and untouched pages cost nothing, so memory grows in large steps. */
const GROWTH_BYTES = 64 * 2 ** 20;

const aligned = (size: number): number => Math.max(1, Math.ceil(size / ALIGNMENT)) * ALIGNMENT;

/** What another thread needs in order to allocate from the same heap. */
export interface SharedHeap {
  memory: WebAssembly.Memory;
  freeList: SharedArrayBuffer;
}

/** Allocates the memory that the kernel's threads share. An allocation is a view whose `byteOffset` is its address. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  private readonly freeList: FreeList;

  constructor(shared?: SharedHeap) {
    this.memory = shared?.memory ?? reserveMemory();
    this.freeList = shared ? new FreeList(shared.freeList) : FreeList.over(STATIC_BYTES, MEMORY_LIMIT_BYTES);
  }

  get shared(): SharedHeap {
    return { memory: this.memory, freeList: this.freeList.buffer };
  }

  /** The bytes hold whatever was there before. */
  allocate(size: number): Uint8Array {
    return this.view(this.take(size).address, size);
  }

  allocateZeroed(size: number): Uint8Array {
    const { address, usedBytes } = this.take(size);
    const bytes = this.view(address, size);
    Buffer.from(bytes.buffer, address, Math.min(size, usedBytes)).fill(0);
    return bytes;
  }

  free(bytes: Uint8Array): void {
    this.freeList.giveBack(bytes.byteOffset, aligned(bytes.byteLength));
  }

  /** Of an allocation that any thread has made. */
  view(address: number, size: number): Uint8Array {
    const end = address + size;
    // This thread's buffer may predate another's growth.
    if (this.memory.buffer.byteLength < end) this.freeList.locked(() => this.growTo(end));
    return new Uint8Array(this.memory.buffer, address, size);
  }

  private take(size: number): Taken {
    const taken = this.freeList.take(aligned(size));
    if (taken) return taken;
    throw new TracerError('out-of-memory', `no room for another ${size} bytes in the tracer's 4 GiB of memory`);
  }

  private growTo(end: number): void {
    const pages = Math.min(MEMORY_LIMIT_BYTES, Math.ceil(end / GROWTH_BYTES) * GROWTH_BYTES) / PAGE_BYTES;
    try {
      this.memory.grow(Math.max(0, pages - this.memory.grow(0)));
    } catch (cause) {
      const problem = `the system will not give this process ${Math.ceil(end / 2 ** 20)} MiB for the scene and its tiles`;
      throw new TracerError('out-of-memory', `${problem}; see \`ulimit -d\` and the job's memory limit`, { cause });
    }
  }
}

/** V8 reserves 10 GiB of addresses around a WebAssembly memory, so that it need not check each access. */
function reserveMemory(): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: STATIC_BYTES / PAGE_BYTES, maximum: MAX_PAGES, shared: true });
  } catch (cause) {
    const problem = 'WebAssembly needs 10 GiB of address space, of which it uses only what the scene takes';
    const remedy = 'raise `ulimit -v` (under Slurm, VSizeFactor), or set NODE_OPTIONS=--disable-wasm-trap-handler';
    throw new TracerError('out-of-memory', `${problem}; ${remedy}`, { cause });
  }
}

/** Allocations that are freed together. */
export class Arena {
  private readonly heap: Heap;
  readonly allocations: Uint8Array[] = [];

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
