import { add, clamp4, div, lengthSquared, mul, splat, splatX, splatY, splatZ, sub } from '../math/vector';

/** Keeps divisions finite for lights with no size. */
const TINY_COSINE: f32 = 1e-7;
const TINY_DISTANCE_SQUARED: f32 = 1e-24;

/**
 * The mean of max(0, x) for x spread evenly over `centre` ± `width`: a cosine factor that is smooth, and zero only where
 * it is zero for every light of a cluster.
 * @inline
 */
function meanPositivePart(centre: v128, width: v128): v128 {
  const twice = add(width, width);
  const overlap = clamp4(add(centre, width), splat(0), twice);
  return add(div(mul(overlap, overlap), add(twice, twice)), f32x4.pmax(splat(0), sub(centre, width)));
}

/** @inline */
function dotLanes(v: v128, x: v128, y: v128, z: v128): v128 {
  return add(add(mul(splatX(v), x), mul(splatY(v), y)), mul(splatZ(v), z));
}

/** Four clusters of lights, one in each lane. src/pack/light/tree.ts writes it. */
@unmanaged
export class TreeNode {
  centreX: v128;
  centreY: v128;
  centreZ: v128;
  halfSizeX: v128;
  halfSizeY: v128;
  halfSizeZ: v128;
  /** Distance counts as at least this, since the nearest light of a cluster is not at its centre. */
  nearSquared: v128;
  /** The mean of the lights' normals: a unit vector for a flat cluster, and zero for a closed one. */
  axisX: v128;
  axisY: v128;
  axisZ: v128;
  /** How far any normal strays from the axis. */
  spread: v128;
  /** How far behind the centre, along the axis, a point may be and still be lit from the front. */
  depth: v128;
  /** Radiance times area, of fronts and of backs; 0 in an empty lane. */
  frontPower: v128;
  backPower: v128;
  /** Links to the clusters. */
  children: v128;
  /** The link to this node's own place; 0 at the root. */
  parent: u32;

  /**
   * Estimates each cluster's irradiance at a point with nothing in the way. `normal` may be zero, for any side.
   * @inline
   */
  irradiance(position: v128, normal: v128): v128 {
    const x = sub(this.centreX, splatX(position));
    const y = sub(this.centreY, splatY(position));
    const z = sub(this.centreZ, splatZ(position));
    const squared = add(add(mul(x, x), mul(y, y)), mul(z, z));
    const inverseSquared = div(splat(1), add(f32x4.pmax(squared, this.nearSquared), splat(TINY_DISTANCE_SQUARED)));
    const inverse = f32x4.sqrt(inverseSquared);

    const away = mul(add(add(mul(this.axisX, x), mul(this.axisY, y)), mul(this.axisZ, z)), inverse);
    const back = meanPositivePart(away, add(add(this.spread, splat(TINY_COSINE)), mul(this.depth, inverse)));
    const front = f32x4.pmax(splat(0), sub(back, away));
    const facing = mul(add(mul(this.frontPower, front), mul(this.backPower, back)), inverseSquared);
    if (lengthSquared(normal) === 0) return facing;

    const reach = dotLanes(f32x4.abs(normal), this.halfSizeX, this.halfSizeY, this.halfSizeZ);
    const above = mul(dotLanes(normal, x, y, z), inverse);
    return mul(facing, meanPositivePart(above, add(mul(reach, inverse), splat(TINY_COSINE))));
  }

  /** @inline */
  child(lane: u32): u32 {
    return load<u32>(changetype<usize>(this) + (lane << 2), offsetof<TreeNode>('children'));
  }
}
