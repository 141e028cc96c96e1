import { Basis } from '../../math/basis';
import { INV_PI, maxf } from '../../math/scalar';
import { dot, scale, withW } from '../../math/vector';
import { cosineHemisphere } from '../../math/warp';

/** Lambert's reflection. */
@unmanaged
export class DiffuseLobe extends Basis {
  /** With 1 in the fourth lane, since the density has the shape of the value. */
  color: v128;

  /** @inline */
  prepare(normal: v128, color: v128): void {
    this.normal = normal;
    this.color = withW(color, 1);
  }

  /** @inline */
  evaluate(wi: v128): v128 {
    return scale(this.color, maxf(0, dot(wi, this.normal)) * INV_PI);
  }

  /** @inline */
  sample(u: f32, v: f32): v128 {
    this.setNormal(this.normal);
    return this.toWorld(cosineHemisphere(u, v));
  }
}
