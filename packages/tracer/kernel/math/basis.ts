import { add, dot, dotEach, getX, getY, getZ, mul, scale, splatX, splatY, splatZ, sub, vec3 } from './vector';

/** An orthonormal basis. In its local space the normal is +z. */
@unmanaged
export class Basis {
  tangent: v128;
  bitangent: v128;
  normal: v128;

  /**
   * Any basis about a unit normal (Duff et al. 2017).
   * @inline
   */
  setNormal(normal: v128): void {
    const x = getX(normal);
    const y = getY(normal);
    const sign = copysign<f32>(1, getZ(normal));
    const a: f32 = -1 / (sign + getZ(normal));
    const b = x * y * a;
    this.tangent = vec3(1 + sign * x * x * a, sign * b, -sign * x);
    this.bitangent = vec3(b, sign + y * y * a, -y);
    this.normal = normal;
  }

  /** @inline */
  toLocal(v: v128): v128 {
    return dotEach(v, this.tangent, this.bitangent, this.normal);
  }

  /** @inline */
  toWorld(v: v128): v128 {
    return add(add(mul(this.tangent, splatX(v)), mul(this.bitangent, splatY(v))), mul(this.normal, splatZ(v)));
  }
}

/** `local`, whose +z is to lie along the unit vector `axis`, by a reflection that swaps the two. */
export function aboutAxis(axis: v128, local: v128): v128 {
  const sign = copysign<f32>(1, getZ(axis));
  const mirror = add(axis, vec3(0, 0, sign));
  const upright = mul(local, vec3(1, 1, sign));
  return sub(scale(mirror, dot(mirror, upright) / (1 + abs(getZ(axis)))), upright);
}
