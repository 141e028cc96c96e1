import { type LoadedScene, type LoadOptions, loadScene } from '@rayfabric/scene';
import { emitWarning } from './warning.js';

/** Reads any file that `render` takes into three.js objects, to be changed or added to a scene of your own. */
export function loadModel(path: string, { variant, onWarning = emitWarning }: LoadOptions = {}): Promise<LoadedScene> {
  return loadScene(path, { variant, onWarning });
}
