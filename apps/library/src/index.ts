// What `import … from 'rayfabric'` gives.
export type { Progress, RenderOptions } from './options.js';
export { render } from './render.js';
export type { Rendering, RenderStatistics } from './rendering.js';
