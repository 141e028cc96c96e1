// `@rayfabric/scene/flatten`: what loads the whole of three.
export { depthAt, measureDepths } from './raycast.js';
export { SceneFlattener } from './scene-flattener.js';
