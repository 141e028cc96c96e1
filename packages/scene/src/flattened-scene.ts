import type { CameraSetup } from './camera/camera-setup.js';
import type { CameraPlacement } from './camera/place-camera.js';
import type { FlatScene } from './flat-scene.js';

/** A flat scene, with what it takes to see it through another camera. */
export interface FlattenedScene extends FlatScene {
  /** For `placeCamera`. */
  cameraSetup: CameraSetup;
  /** Where the flattener's own options put the camera. */
  placement: CameraPlacement;
  questions?: OpenQuestions;
}

export type OpenQuestions = Record<string, never>;
export type Adjustment = Record<string, never>;
