import { maxComponent, splat } from '../math/vector';
import { bytesOf } from '../memory';
import type { Cell } from './cell';

/** Surfaces are kept apart by the axis that they face most, so that a wall's two sides never share a cell. */
export const FACINGS: u32 = 6;
/** A node's `axis` when its link is to a cell. */
export const LEAF: u32 = 3;

/** @inline */
export function facingOf(normal: v128): u32 {
  const size = f32x4.abs(normal);
  const axis = <u32>ctz(i32x4.bitmask(f32x4.eq(size, splat(maxComponent(size)))) | 0b100);
  return 2 * axis + ((i32x4.bitmask(normal) >> axis) & 1);
}

/** A node of a kd-tree. */
@unmanaged
export class GuideNode {
  split: f32;
  /** The axis in the low two bits. Above them, the offset of the two children, or of the cell, which is 0 for none. */
  link: u32;
}

export const GUIDE_NODE_BYTES: u32 = offsetof<GuideNode>();
export const ROOTS_OFFSET: u32 = bytesOf<Guide>();

/** The start of the guide's blob, which learn/index.ts writes. Then come the root of a tree for each facing. */
@unmanaged
export class Guide {
  /** The mean luminance of the picture's matte surfaces. */
  brightness: f32;

  /**
   * `position` is the address of a vector. Gives 0 where too little has been learned.
   * @inline
   */
  cellAt(position: usize, facing: u32): Cell {
    const start = changetype<usize>(this);
    let node = changetype<GuideNode>(start + ROOTS_OFFSET + facing * GUIDE_NODE_BYTES);
    let link = node.link;
    while ((link & LEAF) !== LEAF) {
      const side = u32(load<f32>(position + ((link & LEAF) << 2)) >= node.split);
      node = changetype<GuideNode>(start + (link & ~LEAF) + side * GUIDE_NODE_BYTES);
      link = node.link;
    }
    return changetype<Cell>(link === LEAF ? 0 : start + link - LEAF);
  }
}
