import type { CameraSetup } from './camera/camera-setup.js';
import type { CameraPlacement } from './camera/place-camera.js';
import type { FlatScene } from './flat-scene.js';

/** A flat scene, with what it takes to see it through another camera. */
export interface FlattenedScene extends FlatScene {
  /** For `placeCamera`. */
  cameraSetup: CameraSetup;
  /** Where the flattener's own options put the camera. */
  placement: CameraPlacement;
  /** What was added or changed so that the model can be seen. These are no warnings. */
  notices: readonly string[];
  /** If the lighting that the user chose leaves the default view dark: a flag that has been seen to light it. */
  remedy?: string;
}
