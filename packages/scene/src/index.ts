export type * from './camera/camera-setup.js';
export {
  type CameraPlacement,
  type CameraSummary,
  layerMaskOf,
  needsDepths,
  placeCamera,
} from './camera/place-camera.js';
export type { UpAxis } from './camera/up-axis.js';
export { parseColor } from './color.js';
export { DEFAULT_MATERIAL } from './default-material.js';
export { describeScene, type SceneDescription } from './describe.js';
export { DamagedTexture, SceneError, type SceneErrorCode } from './errors.js';
export type * from './flat-material.js';
export type * from './flat-scene.js';
export type * from './flattened-scene.js';
export type { InputFile } from './inputs.js';
export { sourceOfFile } from './load/byte-source.js';
export { loadEnvironment } from './load/load-environment.js';
export { loadScene } from './load/load-scene.js';
export { loadTexture } from './load/load-texture.js';
export type * from './options.js';
export { type Streaming, streamingSizes } from './stream/streaming.js';
