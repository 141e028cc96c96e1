// The parts of `render()` and `openFarm()`, which the commands arrange in their own ways.
export { type CheckedOptions, changeOptions, checkOptions, withSavedSettings } from './check-options.js';
export { Cluster } from './cluster.js';
export { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS, type RenderOptions } from './options.js';
export { checkNotInputs, checkOutputs } from './outputs.js';
export { packFile } from './pack-file.js';
export { Renderer } from './renderer.js';
export type { Rendering, RenderStatistics } from './rendering.js';
export { hasSavedSettings } from './scene/file-scenes.js';
export type { OpenScene, Shot } from './scene/open-scene.js';
export { openSceneCache } from './scene/scene-cache.js';
export { prepareSequence, renderSequence, type Sequence, type SequenceFrame } from './sequence/sequence.js';
export { checkVideo, encodeVideo, framesOfVideo, isVideo } from './sequence/video.js';
export { cacheOf, settingsOf } from './translate.js';
export type { View, ViewFrame } from './view/api.js';
export { SceneView } from './view/scene-view.js';
