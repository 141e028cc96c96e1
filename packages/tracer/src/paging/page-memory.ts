import { TracerError } from '../errors.js';
import { MAX_PAGES, PAGE_BYTES } from '../generated/layouts.js';
import { Arena, type Heap } from '../memory/heap.js';
import { THREAD_SCRATCH_BYTES } from '../pool.js';
import { MIN_FRAMES_A_THREAD } from './frames.js';
import { Overflow } from './overflow.js';
import { PAGE_WORDS, RUN_BYTES, type SharedPaging, sharedArray, THREAD_TOTALS, THREAD_WORDS } from './shared.js';

/** With the blobs that are never paged. The rest of the kernel's memory is for tiles, guides and packing the next frame. */
export const MAX_KERNEL_BYTES = 3 * 2 ** 30;
/** Frames are allocated this many at a time, so that they can fill the gaps that packing has left. */
const SEGMENT_FRAMES = 1024;

export const minFrameBytes = (threads: number): number => threads * MIN_FRAMES_A_THREAD * PAGE_BYTES;

let allocations = 0;

export interface PageBudget {
  threads: number;
  /** For frames in the kernel's memory, and for pages beyond it. */
  frameBytes: number;
  overflowBytes: number;
}

/** The system gives it memory only as it is used. The page table's entries are left for their blobs to clear. */
export function allocatePaging(heap: Heap, budget: PageBudget): { shared: SharedPaging; free(): void } {
  const { threads } = budget;
  const arena = new Arena(heap);
  const zeroed = (size: number): number => arena.allocate(size).fill(0).byteOffset;
  try {
    const table = arena.allocate(4 * MAX_PAGES).fill(0, 0, 4).byteOffset;
    const epochs = zeroed(4 * THREAD_WORDS * threads);
    const scratches = Array.from({ length: threads }, () => zeroed(THREAD_SCRATCH_BYTES));
    const frames = allocateFrames(arena, Math.floor(budget.frameBytes / PAGE_BYTES));
    const shared: SharedPaging = {
      id: ++allocations,
      threads,
      table,
      epochs,
      scratches,
      scratchBytes: THREAD_SCRATCH_BYTES,
      frames,
      owners: sharedArray(Int32Array, frames.length),
      pages: sharedArray(Int32Array, MAX_PAGES * PAGE_WORDS),
      common: sharedArray(Int32Array, THREAD_WORDS),
      mailboxes: sharedArray(Int32Array, THREAD_WORDS * threads),
      inboxes: sharedArray(Uint8Array, RUN_BYTES * threads),
      totals: sharedArray(Float64Array, THREAD_TOTALS * threads),
      overflow: Overflow.allocate(budget.overflowBytes),
    };
    return { shared, free: () => arena.free() };
  } catch (error) {
    arena.free();
    throw error;
  }
}

/** As many as there is room for, unless that is very few: the scene before may still be resident. */
function allocateFrames(arena: Arena, wanted: number): Uint32Array {
  const frames = sharedArray(Uint32Array, wanted);
  let count = 0;
  try {
    while (count < wanted) {
      const length = Math.min(SEGMENT_FRAMES, wanted - count);
      const { byteOffset } = arena.allocate(length * PAGE_BYTES);
      for (let frame = 0; frame < length; frame++) frames[count++] = byteOffset + frame * PAGE_BYTES;
    }
  } catch (error) {
    if (!(error instanceof TracerError) || count < Math.min(wanted, 8 * SEGMENT_FRAMES)) throw error;
  }
  return frames.subarray(0, count);
}
