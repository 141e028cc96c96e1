// What `import … from 'rayfabric'` gives.
export type { LoadedScene, LoadOptions, ModuleContext } from '@rayfabric/scene';
export { loadTexture } from '@rayfabric/scene';
export { loadModel } from './load-model.js';
export type { Progress, RenderOptions } from './options.js';
export { render } from './render.js';
export type { Rendering, RenderStatistics } from './rendering.js';
