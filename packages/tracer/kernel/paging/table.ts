import { loadUnaligned } from '../memory';
import { PAGE_BYTES, REFERENCED } from './page';

// Threads share the frames, and any of them may evict a page. So an address in a frame is good only until this thread
// next asks for a page or starts a ray. At those times its epoch moves on, and a frame whose page has been evicted is
// filled again only when every thread's has (src/paging/frames.ts).

/** Brings a page in, and returns the address of its frame. */
declare function pageFault(page: u32): usize;

let table: usize = 0;
let epoch: usize = 0;
/** A byte for each page, to be set when it is read; 0 if nobody is asking. */
let touched: usize = 0;

export function bindPageTable(entries: usize, ownEpoch: usize, marks: usize): void {
  table = entries;
  epoch = ownEpoch;
  touched = marks;
}

/**
 * Says that this thread holds no address in a frame. The epoch stays odd, which says that it is rendering.
 * @inline
 */
export function advanceEpoch(): void {
  if (PAGED) atomic.add<u32>(epoch, 2);
}

/** @inline */
export function frameOf(page: u32): usize {
  if (touched) store<u8>(touched + page, 1);
  const entry = atomic.load<u32>(table + (page << 2));
  return entry & REFERENCED ? entry - REFERENCED : reference(page, entry);
}

function reference(page: u32, entry: u32): usize {
  if (!entry) return pageFault(page);
  // If this fails, the page has just been referenced or evicted, and its frame lasts for this epoch either way.
  atomic.cmpxchg<u32>(table + (page << 2), entry, entry | REFERENCED);
  return entry;
}

/**
 * The address of a byte of a pageable blob. `blob` is its address or, in the paged build, its first page.
 * @inline
 */
export function addressIn(blob: usize, offset: u32): usize {
  return PAGED ? frameOf(blob + offset / PAGE_BYTES) + (offset % PAGE_BYTES) : blob + offset;
}

/** Four words of a paged blob, which may lie across two pages. */
export function loadPagedVector(firstPage: u32, offset: u32): v128 {
  if (offset % PAGE_BYTES <= PAGE_BYTES - 16) return loadUnaligned(addressIn(firstPage, offset));
  const x = load<u32>(addressIn(firstPage, offset));
  const y = load<u32>(addressIn(firstPage, offset + 4));
  const z = load<u32>(addressIn(firstPage, offset + 8));
  return i32x4(x, y, z, load<u32>(addressIn(firstPage, offset + 12)));
}
