import type { FlatCamera, Vector } from '../flat-scene.js';
import type { UpAxis } from './up-axis.js';

/** A pinhole camera. */
export type View = Omit<FlatCamera, 'apertureRadius' | 'focusDistance'>;

/** All that placing a camera needs to know of a scene, as plain data that can be sent to another thread. */
export interface CameraSetup {
  /** The default first. */
  cameras: readonly SceneCamera[];
  shape: ModelShape;
  up: UpAxis;
  /** Whether the automatic camera leaves room for the model to turn. */
  isTurntable: boolean;
}

export interface SceneCamera {
  /** What it answers to, its usual name first. */
  names: readonly string[];
  /** Its view, or the message for whoever chooses it. */
  view: View | { problem: string };
  /** The three.js layers that it sees. A camera with another mask needs the scene flattened again. */
  layerMask: number;
  /** Keeps the width of a view of this aspect ratio, in place of its height: always, or in a picture that is wide. */
  sensor?: { fit: 'horizontal' | 'auto'; aspect: number };
  apertureRadius?: number;
  focusDistance?: number;
}

/** What the automatic camera is fitted to. */
export interface ModelShape {
  bounds: { min: Vector; max: Vector };
  /** The xyz of points whose convex hull is the model's, or very nearly. */
  outline: Float64Array;
  /** The sum of its normals, weighted by area: zero for a closed surface, and toward the front of an open one. */
  facing: Vector;
}

/** How far the model is along the camera's axis. Undefined where the view shows none of it. */
export interface ViewDepths {
  middle?: number;
  median?: number;
}
