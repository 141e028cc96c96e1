// The eight-wide bounding volume hierarchy, as it lies in memory. It holds offsets and no addresses, so the same bytes
// serve on every node.

export const WIDTH: u32 = 8;
export const BLOCK_TRIANGLES: u32 = 4;

/** A link's low bits say what it leads to. Everything that is linked to is aligned to 16 bytes. */
export enum Link {
  Node = 0,
  Block = 1,
  Instance = 2,
  /** Only on the traversal's stack. */
  End = 4,
  /** Beside a kind: the link has a record's number in place of an address (paging/page.ts). */
  Paged = 8,
}
export const LINK_KIND: u32 = 7;

/** The bytes of one plane of all eight children. */
export const PLANE_BYTES: u32 = 32;
export const LINKS_OFFSET: u32 = 6 * PLANE_BYTES;
export const NODE_BYTES: u32 = LINKS_OFFSET + WIDTH * 4;

/**
 *       0  lower x, upper x, lower y, upper y, lower z, upper z: 8 × f32 each. An unused child is inside out.
 *     192  links: 8 × u32, relative to the node
 */
@unmanaged
export class Node {
  /**
   * The child's address, with its `Link` kind in the low bits.
   * @inline
   */
  link(child: u32): usize {
    return changetype<usize>(this) + this.linkOffset(child);
  }

  /** @inline */
  linkOffset(child: u32): u32 {
    return load<u32>(changetype<usize>(this) + (child << 2), LINKS_OFFSET);
  }

  isUsed(child: u32): bool {
    return this.plane(0, child) <= this.plane(1, child);
  }

  lower(child: u32): v128 {
    return f32x4(this.plane(0, child), this.plane(2, child), this.plane(4, child), 0);
  }

  upper(child: u32): v128 {
    return f32x4(this.plane(1, child), this.plane(3, child), this.plane(5, child), 0);
  }

  setChild(child: u32, lower: v128, upper: v128, link: usize): void {
    const column = changetype<usize>(this) + (child << 2);
    v128.store_lane<f32>(column, lower, 0, 0 * PLANE_BYTES);
    v128.store_lane<f32>(column, upper, 0, 1 * PLANE_BYTES);
    v128.store_lane<f32>(column, lower, 1, 2 * PLANE_BYTES);
    v128.store_lane<f32>(column, upper, 1, 3 * PLANE_BYTES);
    v128.store_lane<f32>(column, lower, 2, 4 * PLANE_BYTES);
    v128.store_lane<f32>(column, upper, 2, 5 * PLANE_BYTES);
    store<u32>(column, link - changetype<usize>(this), LINKS_OFFSET);
  }

  setUnused(child: u32): void {
    this.setChild(child, f32x4.splat(Infinity), f32x4.splat(-Infinity), changetype<usize>(this));
  }

  private plane(plane: u32, child: u32): f32 {
    return load<f32>(changetype<usize>(this) + plane * PLANE_BYTES + (child << 2));
  }
}

/** Says which triangle a lane of a block holds. */
@unmanaged
export class Triangle {
  /** The vertices' numbers in their mesh. */
  vertex0: u32;
  vertex1: u32;
  vertex2: u32;
  /** The triangle's number in its mesh. */
  index: u32;
  /** Which of the meshes that share the BVH it belongs to. */
  part: u32;
}

/** The bytes of one coordinate of one corner of all four triangles. */
export const COORDINATE_BYTES: u32 = 16;
export const CORNER_BYTES: u32 = 3 * COORDINATE_BYTES;
const TRIANGLES_OFFSET: u32 = 3 * CORNER_BYTES;
export const BLOCK_BYTES: u32 = TRIANGLES_OFFSET + BLOCK_TRIANGLES * <u32>offsetof<Triangle>();

/**
 *       0  x, y and z of corner 0, then of corners 1 and 2: 4 × f32 each. An unused lane is NaN.
 *     144  4 × Triangle
 */
@unmanaged
export class Block {
  /** @inline */
  triangle(lane: u32): Triangle {
    return changetype<Triangle>(changetype<usize>(this) + TRIANGLES_OFFSET + lane * offsetof<Triangle>());
  }

  /** @inline */
  corner(lane: u32, corner: u32): v128 {
    const column = changetype<usize>(this) + corner * CORNER_BYTES + (lane << 2);
    const xy = v128.load_lane<f32>(column, v128.load_zero<f32>(column), 1, COORDINATE_BYTES);
    return v128.load_lane<f32>(column, xy, 2, 2 * COORDINATE_BYTES);
  }

  /** @inline */
  setCorner(lane: u32, corner: u32, position: v128): void {
    const column = changetype<usize>(this) + corner * CORNER_BYTES + (lane << 2);
    v128.store_lane<f32>(column, position, 0);
    v128.store_lane<f32>(column, position, 1, COORDINATE_BYTES);
    v128.store_lane<f32>(column, position, 2, 2 * COORDINATE_BYTES);
  }

  clear(): void {
    const start = changetype<usize>(this);
    for (let at: u32 = 0; at < TRIANGLES_OFFSET; at += 16) v128.store(start + at, i32x4.splat(-1));
    for (let at = TRIANGLES_OFFSET; at < BLOCK_BYTES; at += 16) v128.store(start + at, i32x4.splat(0));
  }
}
