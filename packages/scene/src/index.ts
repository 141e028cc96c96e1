export type * from './flat-material.js';
export type * from './flat-scene.js';
