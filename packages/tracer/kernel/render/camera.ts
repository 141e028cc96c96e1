import type { Beam } from '../bvh/beam';
import { Matrix } from '../geometry/instance';
import { add, addScaled, dot, normalize, scale, splat, sub, vec3 } from '../math/vector';
import { uniformDisk } from '../math/warp';
import type { Path } from './path';

/** src/pack/camera.ts writes this. Its columns are right, up and back. */
@unmanaged
export class Camera extends Matrix {
  position: v128;
  halfHeight: f32;
  shiftX: f32;
  shiftY: f32;
  near: f32;
  apertureRadius: f32;
  focusDistance: f32;
  isOrthographic: bool;

  /**
   * Starts a path at the near plane. (`x`, `y`) is from the image's centre, upwards, in half heights.
   * @inline
   */
  generateRay(path: Path, x: f32, y: f32, lensU: f32, lensV: f32): void {
    const onImage = vec3(x * this.halfHeight + this.shiftX, y * this.halfHeight + this.shiftY, 0);
    let start = this.isOrthographic ? onImage : splat(0);
    // One unit of `step` is one unit of depth.
    let step = this.isOrthographic ? vec3(0, 0, -1) : f32x4.replace_lane(onImage, 2, -1);
    if (this.apertureRadius > 0) {
      const onLens = scale(uniformDisk(lensU, lensV), this.apertureRadius);
      start = add(start, onLens);
      step = sub(step, scale(onLens, 1 / this.focusDistance));
    }
    path.origin = add(this.position, this.times(addScaled(start, step, this.near)));
    path.direction = normalize(this.times(step));
  }

  /** Makes `beam` hold every ray that `generateRay` gives within `reach` of (`x`, `y`). It uses `path` as scratch. */
  enclose(beam: Beam, path: Path, x: f32, y: f32, reach: f32): void {
    const onImage = reach * this.halfHeight;
    const ofLens: f32 = this.apertureRadius > 0 ? this.apertureRadius / this.focusDistance : 0;
    this.generateRay(path, x, y, 0, 0);
    beam.origin = path.origin;
    beam.direction = path.direction;
    beam.spread = this.isOrthographic ? ofLens : ofLens + onImage;
    beam.radius = this.apertureRadius + abs(this.near) * beam.spread + (this.isOrthographic ? onImage : 0);
  }

  /** The `x` and `y` from which `generateRay` made a ray, apart from the blur of a lens. */
  project(origin: v128, direction: v128): v128 {
    const way = this.isOrthographic ? sub(origin, this.position) : scale(direction, -1 / dot(direction, this.z));
    return scale(vec3(dot(way, this.x) - this.shiftX, dot(way, this.y) - this.shiftY, 0), 1 / this.halfHeight);
  }

  /** @inline */
  depthOf(point: v128): f32 {
    return dot(sub(this.position, point), this.z);
  }
}
