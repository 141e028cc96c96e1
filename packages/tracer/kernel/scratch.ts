// Threads share one memory, and with it all static data, but each has its own globals. So whatever the kernel writes
// as it runs lives in a region of the thread's own, and modules keep their pointers into it in globals.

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
