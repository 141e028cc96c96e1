import { div, splat, splatX, splatY, splatZ } from '../math/vector';
import { COORDINATE_BYTES, PLANE_BYTES } from './layout';

/** A box counts as hit if the ray leaves it up to this many ulps before entering, which covers rounding (Ize 2013). */
const SLACK_ULPS: i32 = 6;
/** Stands in for a zero component of a direction, relative to the largest, so that no slab is 0 × ∞. */
const MIN_COMPONENT: f32 = 1e-18;

/**
 * A ray, with all that can be worked out before traversal spread across four lanes. It lives in memory because V8
 * would otherwise sink this arithmetic into the loops.
 */
@unmanaged
export class Ray {
  origin: v128;
  direction: v128;

  /** `SLACK_ULPS`, which V8 would rebuild at every node if it saw a constant. */
  slack: v128;
  originX: v128;
  originY: v128;
  originZ: v128;
  inverseX: v128;
  inverseY: v128;
  inverseZ: v128;

  // Triangles are tested in a space whose w axis is the ray's longest, sheared so that the ray runs along it.
  originU: v128;
  originV: v128;
  originW: v128;
  shearU: v128;
  shearV: v128;
  inverseW: v128;

  /** The outcome of the last node test: where the ray enters children 0 to 3, and 4 to 7. */
  lowEntries: v128;
  highEntries: v128;

  /** The outcome of the last test of four triangles: distances, corners' weights, and areas seen along the w axis. */
  distances: v128;
  weights0: v128;
  weights1: v128;
  weights2: v128;
  areas: v128;

  /** The instance of part 0 of the BVH that the ray is in. */
  firstInstance: usize;

  /** Where a node keeps the planes that the ray meets first, and last. */
  nearX: u32;
  nearY: u32;
  nearZ: u32;
  farX: u32;
  farY: u32;
  farZ: u32;

  /** Where a corner keeps the u, v and w coordinates. */
  axisU: u32;
  axisV: u32;
  axisW: u32;

  prepare(): void {
    this.slack = i32x4.splat(SLACK_ULPS);
  }

  /** @inline */
  entryBits(child: u32): u32 {
    return load<u32>(changetype<usize>(this) + (child << 2), offsetof<Ray>('lowEntries'));
  }

  /** @inline */
  distanceAt(lane: u32): f32 {
    return load<f32>(changetype<usize>(this) + (lane << 2), offsetof<Ray>('distances'));
  }

  /** @inline */
  weightsAt(lane: u32): v128 {
    const column = changetype<usize>(this) + (lane << 2);
    const first = v128.load_zero<f32>(column, offsetof<Ray>('weights0'));
    const two = v128.load_lane<f32>(column, first, 1, offsetof<Ray>('weights1'));
    return v128.load_lane<f32>(column, two, 2, offsetof<Ray>('weights2'));
  }

  /**
   * Whether the ray meets the back of a triangle.
   * @inline
   */
  isBehind(lane: u32): bool {
    return ((i32x4.bitmask(v128.xor(this.areas, this.inverseW)) >> lane) & 1) === 0;
  }

  /**
   * Distances along the ray are in lengths of `direction`.
   * @inline
   */
  aim(origin: v128, direction: v128): void {
    this.origin = origin;
    this.direction = direction;
    const size = f32x4.abs(direction);
    const longest = f32x4.pmax(f32x4.pmax(splatX(size), splatY(size)), splatZ(size));
    const safeSize = f32x4.pmax(size, f32x4.mul(longest, splat(MIN_COMPONENT)));
    const inverse = div(splat(1), v128.or(safeSize, v128.xor(direction, size)));
    this.originX = splatX(origin);
    this.originY = splatY(origin);
    this.originZ = splatZ(origin);
    this.inverseX = splatX(inverse);
    this.inverseY = splatY(inverse);
    this.inverseZ = splatZ(inverse);

    const negative = i32x4.bitmask(direction);
    const nearX = (negative & 1) * PLANE_BYTES;
    const nearY = (2 + ((negative >> 1) & 1)) * PLANE_BYTES;
    const nearZ = (4 + ((negative >> 2) & 1)) * PLANE_BYTES;
    this.nearX = nearX;
    this.nearY = nearY;
    this.nearZ = nearZ;
    this.farX = nearX ^ PLANE_BYTES;
    this.farY = nearY ^ PLANE_BYTES;
    this.farZ = nearZ ^ PLANE_BYTES;

    const w = ctz(i32x4.bitmask(f32x4.eq(size, longest)) | 0b100);
    const u = nextAxis(w);
    const v = nextAxis(u);
    this.axisU = u * COORDINATE_BYTES;
    this.axisV = v * COORDINATE_BYTES;
    this.axisW = w * COORDINATE_BYTES;
    const self = changetype<usize>(this);
    const inverseW = v128.load(self + w * 16, offsetof<Ray>('inverseX'));
    this.originU = v128.load(self + u * 16, offsetof<Ray>('originX'));
    this.originV = v128.load(self + v * 16, offsetof<Ray>('originX'));
    this.originW = v128.load(self + w * 16, offsetof<Ray>('originX'));
    this.shearU = f32x4.mul(v128.load32_splat(self + u * 4, offsetof<Ray>('direction')), inverseW);
    this.shearV = f32x4.mul(v128.load32_splat(self + v * 4, offsetof<Ray>('direction')), inverseW);
    this.inverseW = inverseW;
  }
}

/**
 * x, y, z and round to x again, without a branch.
 * @inline
 */
function nextAxis(axis: u32): u32 {
  return (1 << axis) & 3;
}

/**
 * For a field whose four lanes are the same. A GPU has a register for each lane, and so needs only one for this.
 * @inline
 */
export function uniform(field: v128): v128 {
  return DEVICE ? splatX(field) : field;
}
