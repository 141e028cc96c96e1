import { type Camera, Matrix4 } from 'three';
import type { FlatCamera, FlatLight } from '../flat-scene.js';
import type { FlattenOptions } from '../options.js';
import { type View, viewOf } from './camera.js';
import type { Model } from './model.js';
import type { Pose } from './pose.js';
import { depthAt } from './raycast.js';
import type { Subject } from './subject.js';

/** Points of the view whose median depth sets the camera light. */
const PROBES = [
  [0, 0],
  [-0.6, -0.5],
  [0.6, -0.5],
  [-0.6, 0.5],
  [0.6, 0.5],
] as const;
/** What a camera light of strength 1 gives a white wall at that depth. */
const LIGHT_RADIANCE = 0.5;

/** Places and focuses the camera in each frame, and carries its light. */
export class CameraRig {
  private automaticView?: View;
  private lightDepth?: number;

  /** With no `camera` of the scene's, the rig frames the subject. */
  constructor(
    private readonly camera: Camera | undefined,
    private readonly subject: Subject,
    private readonly options: FlattenOptions,
  ) {}

  /** `orbitRadians` swings the camera about the subject. */
  shoot(model: Model, pose: Pose, orbitRadians: number): { camera: FlatCamera; light?: FlatLight } {
    const still = this.automaticView ?? viewOf(this.camera, pose, this.subject, this.options);
    if (!this.camera) this.automaticView = still;
    const view = orbitRadians === 0 ? still : this.orbited(still, orbitRadians);
    const apertureRadius: number = this.options.apertureRadius ?? this.camera?.userData.apertureRadius ?? 0;
    const camera = {
      ...view,
      apertureRadius,
      focusDistance: apertureRadius > 0 ? this.focusDistance(model, still) : 1,
    };
    if (!this.options.cameraLight) return { camera };
    this.lightDepth ??= this.typicalDepth(model, still);
    return { camera, light: lightAt(view, this.options.cameraLight * LIGHT_RADIANCE * Math.PI, this.lightDepth) };
  }

  private focusDistance(model: Model, view: View): number {
    const { focusDistance, lookAt } = this.options;
    const given: number | undefined =
      focusDistance ?? (lookAt ? this.targetDepth(view) : this.camera?.userData.focusDistance);
    const depth = given ?? depthAt(model, view, 0, 0);
    return depth < Infinity ? depth : this.targetDepth(view);
  }

  private typicalDepth(model: Model, view: View): number {
    const depths = PROBES.map(([x, y]) => depthAt(model, view, x * this.options.aspect, y)).filter(Number.isFinite);
    return depths.sort((a, b) => a - b)[depths.length >> 1] ?? this.targetDepth(view);
  }

  private targetDepth({ matrix }: View): number {
    return Math.abs(this.subject.target.applyMatrix4(new Matrix4().fromArray(matrix).invert()).z) || 1;
  }

  private orbited(view: View, radians: number): View {
    const { target } = this.subject;
    const about = new Matrix4().makeRotationY(radians).setPosition(target);
    about.multiply(new Matrix4().makeTranslation(target.negate()));
    return { ...view, matrix: about.multiply(new Matrix4().fromArray(view.matrix)).elements };
  }
}

/** A light that casts no shadow that the camera can see, and gives `lux` at `depth`. */
function lightAt({ matrix, projection }: View, lux: number, depth: number): FlatLight {
  if (projection === 'orthographic') {
    return { kind: 'directional', direction: [-matrix[8], -matrix[9], -matrix[10]], lux: [lux, lux, lux] };
  }
  const candela = lux * depth * depth;
  const position = [matrix[12], matrix[13], matrix[14]] as const;
  return { kind: 'point', position, candela: [candela, candela, candela], range: Infinity, decay: 2 };
}
