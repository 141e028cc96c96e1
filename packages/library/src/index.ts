// `render()` and its parts, which the commands arrange in their own ways. The root package's index picks the public ones.
export type { LoadedScene, LoadOptions, ModuleContext } from '@rayfabric/scene';
export { loadTexture } from '@rayfabric/scene';
export { type CheckedOptions, checkOptions } from './check-options.js';
export { loadModel } from './load-model.js';
export { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS, type Progress, type RenderOptions } from './options.js';
export { checkNotInputs, checkOutputs } from './outputs.js';
export { render } from './render.js';
export { Renderer } from './renderer.js';
export type { Rendering, RenderStatistics } from './rendering.js';
export { ScenePacker } from './scene-packer.js';
export { prepareSequence, renderSequence, type Sequence, type SequenceFrame } from './sequence/sequence.js';
export { settingsOf } from './translate.js';
