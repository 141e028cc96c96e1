import type { AnimationClip, Camera, Object3D, Texture } from 'three';
import type { UpAxis } from './camera/up-axis.js';
import type { FlatScene, FlatSky, Vector } from './flat-scene.js';
import type { InputFile } from './inputs.js';
import type { Streaming } from './stream/streaming.js';

/** Hears once of each thing that cannot be drawn as its author meant it. */
export type WarningListener = (message: string) => void;

/** A three.js scene, from any copy of three. Flattening leaves it as it was. */
export interface SceneSource {
  scene: Object3D;
  /** What messages call the scene: its file, if it has one. */
  name?: string;
  /** The cameras to choose from, the default first. When absent, those in the scene. */
  cameras?: readonly Camera[];
  /** When absent, the scene's own `animations`. */
  animations?: readonly AnimationClip[];
  /** Poses the scene for a time, before any clip does. */
  update?(seconds: number): void | Promise<void>;
  /** How long `update`'s motion lasts. */
  durationSeconds?: number;
  /** The names that `LoadOptions.variant` takes. */
  variants?: readonly string[];
  /** The files that it was read from. */
  inputs?: readonly InputFile[];
  timeline?: Timeline;
  settings?: SavedSettings;
  /** Blender exported it as glTF, which by default loses much. */
  isBlenderExport?: boolean;
}

/** The frames of a file that numbers its own. Frame 1 is at time 0. */
export interface Timeline {
  fps: number;
  first: number;
  last: number;
  /** What a still shows. */
  current: number;
}

/** Render settings that a file holds, named as the options of `render()`, whose defaults they replace. */
export interface SavedSettings {
  width?: number;
  height?: number;
  bounces?: number;
  transparent?: boolean;
  floor?: boolean;
  exposure?: number;
  toneMapping?: 'neutral' | 'agx' | 'none';
  shutter?: number;
  fps?: number;
}

/** What a scene module's exported function is given. Paths are relative to the module. */
export interface ModuleContext {
  loadModel(path: string, options?: LoadOptions): Promise<LoadedScene>;
  /** An image file as a texture. An HDR or EXR file is ready to be `scene.environment`. */
  loadTexture(path: string): Promise<Texture>;
}

export interface LoadedScene extends SceneSource {
  cameras: readonly Camera[];
  animations: readonly AnimationClip[];
  variants: readonly string[];
  /** The model, its buffers, material libraries and images, drawn or not; a module, and what it imports or loads. */
  inputs: readonly InputFile[];
}

export interface LoadedEnvironment extends FlatSky {
  /** Its file, if it has one. */
  inputs?: readonly InputFile[];
}

export interface LoadOptions {
  /** A KHR_materials_variants variant, by name or index. */
  variant?: string | number;
  /** With this, a large mesh stays on disk. Its geometry then has no vertices, and serves only for flattening. */
  streaming?: Streaming;
  onWarning?: WarningListener;
}

export interface CameraOptions {
  /** The image's width over its height. */
  aspect: number;
  /** One of the source's cameras by name or index, or 'auto' to frame the model. Default: the first, if any. */
  camera?: string | number;
  lookFrom?: Vector;
  /** Default: the middle of the model. */
  lookAt?: Vector;
  /** Where the automatic camera stands: 0 is in front of the model, and 90 on its +x side. */
  azimuthDegrees?: number;
  /** How far above the horizontal the automatic camera stands. */
  elevationDegrees?: number;
  /** The share of the picture's width or height that the automatic camera leaves empty. Default 0.12. */
  margin?: number;
  /** Vertical field of view. Makes the camera a perspective one. */
  fovDegrees?: number;
  /** Default: the chosen camera's own, or perspective. */
  projection?: 'perspective' | 'orthographic';
  /** The lens's radius in scene units. Default 0: everything is sharp. */
  apertureRadius?: number;
  /** Default: the distance to `lookAt`, or else to the surface in the middle of the picture. */
  focusDistance?: number;
  /** Adds a light at the camera. At 1, a white wall at the view's median depth has a radiance of about 0.5. */
  cameraLight?: number;
}

export interface LightingOptions {
  /** From `loadEnvironment`. Replaces the scene's own environment and background. */
  environment?: LoadedEnvironment | Promise<LoadedEnvironment>;
  /** Turns the environment about the vertical, anticlockwise from above. */
  environmentRotationDegrees?: number;
  environmentStrength?: number;
  /** Adds a floor under the model that shows only the shadows that fall on it, unless it has a ShadowMaterial. */
  shadowFloor?: boolean;
  /** Scales the scene's own lights, though not its glowing surfaces or its environment. */
  lightStrength?: number;
  /** The diameter of every directional light's disk, in place of its `userData.sunAngle`. */
  sunAngleDegrees?: number;
  /** The radius of every point and spot light, in place of its `userData.lightRadius`. */
  lightRadius?: number;
  /** 'straight' lets light through all glass as it goes through a pane. Default 'exact'. */
  glassShadows?: 'exact' | 'straight';
}

/** A pixel that shows the model. Each figure is a luminance. */
export interface SurveyedPixel {
  emitted: number;
  reflected: number;
  albedo: number;
  /** The material of a single-sided face that the camera looks through from behind. */
  behind?: number;
}

/** The caller checks the numbers' ranges. */
export interface FlattenOptions extends CameraOptions, LightingOptions {
  /** The scene's vertical, for the automatic camera, the floor, turntables and `environment`. Default 'y'. */
  up?: UpAxis;
  /** False leaves out the scene's lights, though not its glowing surfaces or its environment. */
  sceneLights?: boolean;
  /** Whether light passes single-sided faces from behind. Default 'auto'. */
  backfaces?: 'auto' | 'open' | 'solid';
  /** Larger textures are scaled down to this many pixels on their longer side. */
  maxTextureSize?: number;
  /** If the textures take more than this, those from files are left for the packer to decode. */
  maxDecodedBytes?: number;
  /** A clip by name or index, 'all' or 'none'. Default: the first, with every later one that moves other things. */
  animation?: string | number;
  /**
   * 'still' frames the model as it stands in each instant that is flattened. 'animation' leaves room for all of its
   * motion, and 'turntable' for every angle too; with these the framing never changes afterwards. Default 'still'.
   */
  framing?: 'still' | 'animation' | 'turntable';
  /** Renders a small picture of a scene. Without it, only a scene with no light at all gets any added. */
  survey?(scene: FlatScene): Promise<readonly SurveyedPixel[]>;
  onWarning?: WarningListener;
}

/** Frame n of a sequence (from 1) is at (n − 1) / fps seconds, and on a turntable of N frames at (n − 1) / N turns. */
export interface Instant {
  /** Clips loop. When absent, the scene is as it was saved, with no clip applied. */
  seconds?: number;
  /** How far the model has turned about its vertical axis, under a fixed camera and environment. 1 is a full turn. */
  turns?: number;
  motion?: Motion;
}

/** What is wanted of the scene's motion about an instant. */
export interface Motion {
  /** How far one frame is from the next. */
  frame: { seconds: number; turns: number };
  /** The frames for which the shutter is open, with the instant in their middle. */
  shutter?: number;
  vectors?: boolean;
}
