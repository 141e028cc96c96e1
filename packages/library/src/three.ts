// `@rayfabric/library/three`: the functions that take or give three.js objects. It loads three, which the commands need not.
export type { LoadedScene, LoadOptions, ModuleContext } from '@rayfabric/scene';
export { loadTexture } from '@rayfabric/scene';
export { loadModel } from './load-model.js';
export type { Progress, RenderOptions } from './options.js';
export { type OpenOptions, openFarm, type RenderFarm, render, type SceneInput } from './render-farm.js';
export type { Rendering, RenderStatistics } from './rendering.js';
export type { FramesOptions, SceneFacts, View, ViewFrame } from './view/api.js';
