import { type Material, MaterialFlag } from '../material';
import { Surface } from '../material/surface';
import { minf } from '../math/scalar';
import {
  add,
  addScaled,
  cross,
  div,
  dot,
  getW,
  getX,
  getY,
  maxComponent,
  mul,
  normalize,
  normalizeOr,
  scale,
  splat,
  splatY,
  splatZ,
  sub,
} from '../math/vector';
import type { Hit } from './hit';
import { blend, type Mesh, meshOf } from './mesh';

/** How far a new ray starts from its surface, relative to the coordinates that made the point: 8 to 16 ulps. */
const CLEARANCE: f32 = 1 / <f32>(1 << 20);
/** A point is drawn this far towards its triangle's middle, so that rounding cannot put it behind a corner's next wall. */
const INSET: f32 = 1 / <f32>(1 << 22);
/** Below this cosine to the shading normal, shadow rays start to rise towards the smooth surface. */
const TERMINATOR_COSINE: f32 = 0.3;

/** A hit in world space: what shading needs, and what it takes to leave again. */
@unmanaged
export class SurfaceInteraction extends Surface {
  corner0: v128;
  corner1: v128;
  corner2: v128;
  /** The distance along the geometric normal that clears the rounding in `position`. */
  clearance: f32;
  /** The distance back along the arriving ray that clears the rounding of `position` itself, in any direction. */
  setback: f32;

  /** Fills in all that `material` reads. */
  describe(hit: Hit, material: Material): void {
    const mesh = meshOf(hit);
    this.locate(hit);
    this.normal = mesh.normals
      ? normalizeOr(hit.instance.normalToWorld.times(mesh.interpolate(mesh.normals, hit)), this.geometricNormal)
      : this.geometricNormal;
    this.describeColor(hit, material);
    if (material.flags & MaterialFlag.NeedsTangents) this.describeTangents(hit, mesh, material.tangentUvSet);
  }

  /**
   * Fills in only the colour and the UVs, which is enough for opacity.
   * @inline
   */
  describeColor(hit: Hit, material: Material): void {
    const mesh = meshOf(hit);
    this.color = mesh.colors ? mul(hit.instance.color, mesh.interpolate(mesh.colors, hit)) : hit.instance.color;
    if (material.uvSetCount > 0) this.uv01 = uvPair(mesh, hit, 0);
    if (material.uvSetCount > 2) this.uv23 = uvPair(mesh, hit, 2);
  }

  /**
   * Where a ray starts on the side of the surface that `side`, a unit vector, points to.
   * @inline
   */
  originOn(side: v128): v128 {
    const clearance = copysign<f32>(this.clearance, dot(side, this.geometricNormal));
    return addScaled(addScaled(this.position, side, this.setback), this.geometricNormal, clearance);
  }

  /**
   * Where a shadow ray starts. Near the terminator a coarse mesh would shadow itself facet by facet, so there the ray
   * starts on the curved surface that the vertex normals describe (Hanika 2021).
   * @inline
   */
  liftedOriginOn(side: v128, hit: Hit, direction: v128): v128 {
    const origin = this.originOn(side);
    const cosine = abs(dot(direction, this.normal));
    if (cosine >= TERMINATOR_COSINE || !meshOf(hit).normals) return origin;
    return addScaled(origin, this.bulge(hit, side), minf(1, 2 - cosine * (2 / TERMINATOR_COSINE)));
  }

  /** From the point to the curved surface, where that lies on the given side. */
  private bulge(hit: Hit, side: v128): v128 {
    const triangle = hit.triangle;
    const sign = copysign<f32>(1, dot(side, this.geometricNormal) * dot(this.normal, this.geometricNormal));
    return blend(
      hit.weights,
      this.riseToTangentPlane(hit, triangle.vertex0, this.corner0, sign),
      this.riseToTangentPlane(hit, triangle.vertex1, this.corner1, sign),
      this.riseToTangentPlane(hit, triangle.vertex2, this.corner2, sign),
    );
  }

  /** @inline */
  private riseToTangentPlane(hit: Hit, vertex: u32, corner: v128, sign: f32): v128 {
    const mesh = meshOf(hit);
    const normal = normalizeOr(hit.instance.normalToWorld.times(mesh.read(mesh.normals, vertex)), splat(0));
    return scale(normal, -sign * minf(0, sign * dot(sub(this.position, corner), normal)));
  }

  /** @inline */
  private locate(hit: Hit): void {
    const instance = hit.instance;
    let a = hit.block.corner(hit.lane, 0);
    let b = hit.block.corner(hit.lane, 1);
    let c = hit.block.corner(hit.lane, 2);
    let magnitude = f32x4.pmax(f32x4.pmax(f32x4.abs(a), f32x4.abs(b)), f32x4.abs(c));
    let normal = cross(sub(b, a), sub(c, a));
    if (!instance.isMerged) {
      a = instance.pointToWorld(a);
      b = instance.pointToWorld(b);
      c = instance.pointToWorld(c);
      magnitude = instance.magnitudeInWorld(magnitude);
      normal = instance.normalToWorld.times(normal);
    }
    normal = normalizeAnySize(normal);
    const weights = add(scale(hit.weights, 1 - 3 * INSET), splat(INSET));
    const position = add(a, add(mul(sub(b, a), splatY(weights)), mul(sub(c, a), splatZ(weights))));
    this.corner0 = a;
    this.corner1 = b;
    this.corner2 = c;
    this.position = position;
    this.geometricNormal = normal;
    this.clearance = CLEARANCE * dot(f32x4.abs(normal), magnitude);
    this.setback = (CLEARANCE / 2) * maxComponent(f32x4.abs(position));
  }

  private describeTangents(hit: Hit, mesh: Mesh, uvSet: u32): void {
    this.hasOwnTangents = mesh.tangents !== 0 && mesh.normals !== 0;
    if (this.hasOwnTangents) {
      const own = mesh.interpolate(mesh.tangents, hit);
      const tangent = hit.instance.toWorld.times(own);
      this.tangent = normalizeOr(div(tangent, splat(maxComponent(f32x4.abs(tangent)))), splat(0));
      this.bitangent = scale(cross(this.normal, this.tangent), copysign<f32>(1, getW(own)) * hit.instance.handedness);
    } else if (uvSet < mesh.uvSetCount) {
      const triangle = hit.triangle;
      const uv0 = mesh.read(mesh.uvs + uvSet * 8, triangle.vertex0);
      const step1 = sub(mesh.read(mesh.uvs + uvSet * 8, triangle.vertex1), uv0);
      const step2 = sub(mesh.read(mesh.uvs + uvSet * 8, triangle.vertex2), uv0);
      const edge1 = sub(this.corner1, this.corner0);
      const edge2 = sub(this.corner2, this.corner0);
      const determinant = getX(step1) * getY(step2) - getY(step1) * getX(step2);
      const inverse: f32 = determinant === 0 ? 0 : 1 / determinant;
      this.tangent = scale(sub(scale(edge1, getY(step2)), scale(edge2, getY(step1))), inverse);
      this.bitangent = scale(sub(scale(edge2, getX(step1)), scale(edge1, getX(step2))), inverse);
    } else {
      this.tangent = splat(0);
      this.bitangent = splat(0);
    }
  }
}

/**
 * The square of a very large or very small area leaves the range of an f32, so such a vector is scaled first.
 * @inline
 */
function normalizeAnySize(v: v128): v128 {
  const squared = dot(v, v);
  if (squared > 1e-30) {
    if (squared < 1e30) return div(v, splat(Mathf.sqrt(squared)));
  }
  return normalize(div(v, splat(maxComponent(f32x4.abs(v)))));
}

/**
 * UV sets `first` and `first + 1`; zero for those that the mesh lacks.
 * @inline
 */
function uvPair(mesh: Mesh, hit: Hit, first: u32): v128 {
  if (mesh.uvSetCount <= first) return splat(0);
  const pair = mesh.interpolate(mesh.uvs + first * 8, hit);
  return mesh.uvSetCount > first + 1 ? pair : i64x2.replace_lane(pair, 1, 0);
}
