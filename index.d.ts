export type {
  LoadedScene,
  LoadOptions,
  ModuleContext,
  Progress,
  Rendering,
  RenderOptions,
  RenderStatistics,
} from '@rayfabric/library';
export { loadModel, loadTexture, render } from '@rayfabric/library';
