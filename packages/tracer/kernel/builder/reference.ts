import { cross, isBlack, sub } from '../math/vector';
import { bytesOf } from '../memory';

/** An axis-aligned box. The fourth lanes are zero. */
@unmanaged
export class Box {
  lower: v128;
  upper: v128;

  /** @inline */
  clear(): void {
    this.lower = f32x4(Infinity, Infinity, Infinity, 0);
    this.upper = f32x4(-Infinity, -Infinity, -Infinity, 0);
  }

  /** @inline */
  grow(lower: v128, upper: v128): void {
    this.lower = f32x4.pmin(this.lower, lower);
    this.upper = f32x4.pmax(this.upper, upper);
  }
}

/**
 * Clears the fourth lane.
 * @inline
 */
export function xyz(v: v128): v128 {
  return v128.and(v, i32x4(-1, -1, -1, 0));
}

export const REFERENCE_BYTES: u32 = bytesOf<Reference>();

/** What the builder sorts: a box, and in its two spare lanes what lies inside it. */
@unmanaged
export class Reference {
  lowerAndItem: v128;
  upperAndPart: v128;

  /** @inline */
  get lower(): v128 {
    return xyz(this.lowerAndItem);
  }

  /** @inline */
  get upper(): v128 {
    return xyz(this.upperAndPart);
  }

  /**
   * A triangle's number in its part, or a link.
   * @inline
   */
  get item(): u32 {
    return load<u32>(changetype<usize>(this), 12);
  }

  /** @inline */
  get part(): u32 {
    return load<u32>(changetype<usize>(this), 28);
  }

  /** @inline */
  set(lower: v128, upper: v128, item: u32, part: u32): void {
    this.lowerAndItem = i32x4.replace_lane(lower, 3, item);
    this.upperAndPart = i32x4.replace_lane(upper, 3, part);
  }
}

/** @inline */
export function referenceAt(references: usize, index: u32): Reference {
  return changetype<Reference>(references + index * REFERENCE_BYTES);
}

/** One of the meshes that go into a BVH, already in the BVH's space. */
@unmanaged
export class Part {
  /** xyz per vertex, and four readable bytes after the last. */
  positions: usize;
  indices: usize;
  triangleCount: u32;
  /** A ray may meet a pre-split triangle twice, and glass must dim it only once. */
  mayBePreSplit: bool;

  /** @inline */
  vertex(triangle: u32, corner: u32): u32 {
    return load<u32>(this.indices + triangle * 12 + corner * 4);
  }

  /** @inline */
  position(triangle: u32, corner: u32): v128 {
    return xyz(v128.load(this.positions + this.vertex(triangle, corner) * 12));
  }
}

/** @inline */
export function partAt(parts: usize, index: u32): Part {
  return changetype<Part>(parts + index * bytesOf<Part>());
}

/** Writes a reference for each triangle that has any area, and returns how many there are. */
export function referenceTriangles(parts: usize, partCount: u32, references: usize): u32 {
  let count: u32 = 0;
  for (let partIndex: u32 = 0; partIndex < partCount; partIndex++) {
    const part = partAt(parts, partIndex);
    for (let triangle: u32 = 0; triangle < part.triangleCount; triangle++) {
      const a = part.position(triangle, 0);
      const b = part.position(triangle, 1);
      const c = part.position(triangle, 2);
      if (isBlack(f32x4.abs(cross(sub(b, a), sub(c, a))))) continue;
      const lower = f32x4.pmin(f32x4.pmin(a, b), c);
      const upper = f32x4.pmax(f32x4.pmax(a, b), c);
      referenceAt(references, count++).set(lower, upper, triangle, partIndex);
    }
  }
  return count;
}
