import { mul, sub } from '../math/vector';
import type { Node } from './layout';
import type { Ray } from './ray';

/**
 * The slab test for a node's eight children. Returns a bit for each that the ray enters before `limit`, and leaves the
 * distances in `ray.entries`. The other arguments are the ray's fields, which the caller keeps in registers.
 * @inline
 */
export function crossBoxes(
  node: Node,
  ray: Ray,
  originX: v128,
  originY: v128,
  originZ: v128,
  inverseX: v128,
  inverseY: v128,
  inverseZ: v128,
  slack: v128,
  limit: v128,
): u32 {
  const nearX = changetype<usize>(node) + ray.nearX;
  const nearY = changetype<usize>(node) + ray.nearY;
  const nearZ = changetype<usize>(node) + ray.nearZ;
  const farX = changetype<usize>(node) + ray.farX;
  const farY = changetype<usize>(node) + ray.farY;
  const farZ = changetype<usize>(node) + ray.farZ;
  const low = entryOrMiss(
    latest(reach(nearX, originX, inverseX), reach(nearY, originY, inverseY), reach(nearZ, originZ, inverseZ), slack),
    earliest(reach(farX, originX, inverseX), reach(farY, originY, inverseY), reach(farZ, originZ, inverseZ), limit),
  );
  // V8 puts off arithmetic until it is stored, so storing here keeps it from holding both halves in registers.
  ray.lowEntries = low;
  const high = entryOrMiss(
    latest(
      reach(nearX + 16, originX, inverseX),
      reach(nearY + 16, originY, inverseY),
      reach(nearZ + 16, originZ, inverseZ),
      slack,
    ),
    earliest(
      reach(farX + 16, originX, inverseX),
      reach(farY + 16, originY, inverseY),
      reach(farZ + 16, originZ, inverseZ),
      limit,
    ),
  );
  ray.highEntries = high;
  return (i32x4.bitmask(low) | (i32x4.bitmask(high) << 4)) ^ 0xff;
}

/**
 * The distances to four planes. Subtracting first keeps the rounding in proportion to the result.
 * @inline
 */
function reach(planes: usize, origin: v128, inverse: v128): v128 {
  return mul(sub(v128.load(planes), origin), inverse);
}

// Distances are compared as integers, which is quicker, and orders them rightly whenever one is not negative.

/**
 * At least zero, and `slack` ulps early.
 * @inline
 */
function latest(x: v128, y: v128, z: v128, slack: v128): v128 {
  return i32x4.sub(i32x4.max_s(i32x4.max_s(x, y), i32x4.max_s(z, slack)), slack);
}

/** @inline */
function earliest(x: v128, y: v128, z: v128, limit: v128): v128 {
  return i32x4.min_s(i32x4.min_s(x, y), i32x4.min_s(z, limit));
}

/**
 * A miss has all its bits set.
 * @inline
 */
function entryOrMiss(entry: v128, exit: v128): v128 {
  return v128.or(entry, i32x4.gt_s(entry, exit));
}
