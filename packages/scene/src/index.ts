export { DEFAULT_MATERIAL } from './default-material.js';
export { SceneError, type SceneErrorCode } from './errors.js';
export type * from './flat-material.js';
export type * from './flat-scene.js';
export type * from './options.js';
