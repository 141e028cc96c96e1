// Threads share one memory, and with it all static data, but each has its own globals. So whatever the kernel writes
// lives in a region of the thread's own, which holds three kinds of thing:
//
// - the state of the path being traced, which is one record (render/state.ts);
// - tables that are made when an image is bound, and that paths only read;
// - the BVH builder's scratch.

const ALIGNMENT: usize = 64;

let next: usize = 0;
let end: usize = 0;

export function bindScratch(start: usize, bytes: usize): void {
  next = start;
  end = start + bytes;
}

/** For good: only a thread's start-up calls this. */
export function reserveBytes(bytes: usize): usize {
  const start = next;
  next += (bytes + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
  if (next > end) unreachable();
  return start;
}

export function reserve<T>(): T {
  return changetype<T>(reserveBytes(offsetof<T>()));
}

/**
 * The size of a record, and its stride in an array: vectors are aligned to 16 bytes.
 * @inline
 */
export function bytesOf<T>(): u32 {
  return (<u32>offsetof<T>() + 15) & ~15;
}

/**
 * Four floats from a multiple of 4. `v128.load` promises a multiple of 16, and a GPU holds it to that.
 * @inline
 */
export function loadUnaligned(address: usize): v128 {
  return v128.load(address, 0, 4);
}
