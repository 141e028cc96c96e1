import { childLink } from '../paging/links';
import { state } from '../render/state';
import { Link, type Node, WIDTH } from './layout';
import type { Ray } from './ray';
import { CAPACITY, ENTRY_BYTES } from './stack-size';

// The children that traversal has put off. An entry is a link, with the distance at which the ray enters it in the
// high half, so that entries sort as whole numbers. `top` is the address of the entry being visited.

/**
 * The distance's lowest bits hold the child's number, which breaks ties. Links must not: they depend on where blobs
 * happen to lie, and the order of visits decides the counted work, and which of two triangles in one place is hit.
 */
const CHILD_BITS: u32 = WIDTH - 1;

/**
 * Lays an entry that ends the traversal, which saves checking for an empty stack.
 * @inline
 */
export function openStack(top: usize): usize {
  store<u64>(top, Link.End);
  return top + ENTRY_BYTES;
}

/** @inline */
export function linkAt(top: usize): usize {
  return load<usize>(top);
}

/** @inline */
function entryOf(link: usize, node: Node, child: u32, ray: Ray): u64 {
  return (u64((ray.entryBits(child) & ~CHILD_BITS) | child) << 32) | u64(childLink(link, node, child));
}

/**
 * Stacks two or more children, the nearest on top, and unless `anyOrder` the farthest at the bottom.
 * @inline
 */
export function pushChildren(top: usize, link: usize, node: Node, children: u32, ray: Ray, anyOrder: bool): usize {
  const floor = top;
  const first = entryOf(link, node, ctz(children), ray);
  children &= children - 1;
  const second = entryOf(link, node, ctz(children), ray);
  children &= children - 1;
  let nearest = min(first, second);
  store<u64>(top, max(first, second));
  top += ENTRY_BYTES;
  // The builder keeps BVHs shallow enough, so only one from elsewhere can get this far.
  if (top > state.stack + CAPACITY * ENTRY_BYTES) unreachable();
  if (children) {
    do {
      const next = entryOf(link, node, ctz(children), ray);
      const later = max(nearest, next);
      nearest = min(nearest, next);
      store<u64>(top, anyOrder ? later : sink(floor, top, later));
      top += ENTRY_BYTES;
      children &= children - 1;
    } while (children);
  }
  store<u64>(top, nearest);
  return top;
}

/**
 * Sorts an entry into those from `floor` to `top`, and returns the nearest, for which there is then no room.
 * @inline
 */
function sink(floor: usize, top: usize, entry: u64): u64 {
  do {
    const stacked = load<u64>(floor);
    store<u64>(floor, max(stacked, entry));
    entry = min(stacked, entry);
    floor += ENTRY_BYTES;
  } while (floor < top);
  return entry;
}

/**
 * Moves to the next entry that starts within `limit`. With `isLimitFixed` all do, as they did when stacked.
 * @inline
 */
export function popWithin(top: usize, limit: v128, isLimitFixed: bool): usize {
  if (isLimitFixed) return top - ENTRY_BYTES;
  const limitBits = u32(i32x4.extract_lane(limit, 0)) | CHILD_BITS;
  do top -= ENTRY_BYTES;
  while (load<u32>(top, 4) > limitBits);
  return top;
}
