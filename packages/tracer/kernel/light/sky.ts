import { add, average, dotEach, mul, splatX, splatY, splatZ } from '../math/vector';
import type { EnvironmentMap } from './environment-map';
import { mapAddress } from './lights';
import type { LightSample } from './sample';

/** Radiance from infinity: a colour, times a map if there is one. src/pack/light/index.ts writes it. */
@unmanaged
export class Sky {
  private color: v128;
  /** The columns of the rotation from the world to the map. */
  private x: v128;
  private y: v128;
  private z: v128;
  /** −1 for none. */
  private mapIndex: i32;
  /** Its map is stretched over the picture, and not wrapped about the scene. */
  isBackdrop: bool;

  radiance(direction: v128): v128 {
    return this.mapIndex < 0 ? this.color : mul(this.color, this.map.radiance(this.toMap(direction)));
  }

  backdropAt(place: v128): v128 {
    return mul(this.color, this.map.pictureAt(place));
  }

  // The rest is for a sky with a map: an even one is left for the BSDF's samples to find.

  irradiance(normal: v128): f32 {
    return average(this.color) * this.map.irradiance(this.toMap(normal));
  }

  /** @inline */
  sample(sample: LightSample, normal: v128, u: f32, v: f32): bool {
    if (!this.map.sample(sample, this.toMap(normal), u, v)) return false;
    sample.direction = dotEach(sample.direction, this.x, this.y, this.z);
    sample.radiance = mul(sample.radiance, this.color);
    sample.distance = Infinity;
    sample.hittable = true;
    return true;
  }

  /** @inline */
  pdf(direction: v128, normal: v128): f32 {
    return this.map.pdf(this.toMap(direction), this.toMap(normal));
  }

  /** @inline */
  private get map(): EnvironmentMap {
    return changetype<EnvironmentMap>(mapAddress(this.mapIndex));
  }

  /** @inline */
  private toMap(v: v128): v128 {
    return add(add(mul(this.x, splatX(v)), mul(this.y, splatY(v))), mul(this.z, splatZ(v)));
  }
}
