export { parseColor } from './color.js';
export { DEFAULT_MATERIAL } from './default-material.js';
export { SceneError, type SceneErrorCode } from './errors.js';
export type * from './flat-material.js';
export type * from './flat-scene.js';
export { Flattener } from './flatten/flattener.js';
export { loadEnvironment } from './load/load-environment.js';
export { loadScene } from './load/load-scene.js';
export type * from './options.js';
