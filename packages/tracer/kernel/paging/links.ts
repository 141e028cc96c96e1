import { type Block, LINK_KIND, Link, type Node } from '../bvh/layout';
import { reserveBytes } from '../memory';
import { PAGE_RECORDS, RECORD_BYTES, RECORD_SHIFT } from './page';
import { frameOf } from './table';

// Following a BVH's links. The top levels are always in memory; below them, the paged build has links with `Link.Paged`.

/** Two copies of a block: the one whose triangles are being judged, and the one with the nearest hit so far. */
let judged: usize = 0;
let nearest: usize = 0;

export function startLinks(): void {
  judged = reserveBytes(RECORD_BYTES);
  nearest = reserveBytes(RECORD_BYTES);
}

/** @inline */
function pagedRecord(link: usize): usize {
  const record: u32 = link >>> RECORD_SHIFT;
  return frameOf(record / PAGE_RECORDS) + (record % PAGE_RECORDS) * RECORD_BYTES;
}

/** @inline */
export function nodeAt(link: usize): Node {
  if (PAGED) return changetype<Node>(link & Link.Paged ? pagedRecord(link) : link);
  return changetype<Node>(link);
}

/** @inline */
export function blockAt(link: usize): Block {
  return changetype<Block>(PAGED ? pagedRecord(link) : link - Link.Block);
}

/**
 * `node` is what `link` leads to.
 * @inline
 */
export function childLink(link: usize, node: Node, child: u32): usize {
  if (!PAGED) return node.link(child);
  const offset = node.linkOffset(child);
  return link + (link & Link.Paged ? ((offset / RECORD_BYTES) << RECORD_SHIFT) | (offset & LINK_KIND) : offset);
}

/**
 * The block at an address that lasts while its triangles are judged, which may read other pages.
 * @inline
 */
export function holdBlock(block: Block): Block {
  if (!PAGED) return block;
  for (let at: u32 = 0; at < RECORD_BYTES; at += 16) v128.store(judged + at, v128.load(changetype<usize>(block) + at));
  return changetype<Block>(judged);
}

/**
 * Makes the block that was last held last until another is kept.
 * @inline
 */
export function keepBlock(): void {
  if (!PAGED) return;
  const spare = nearest;
  nearest = judged;
  judged = spare;
}
