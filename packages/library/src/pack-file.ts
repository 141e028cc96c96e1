import type { Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { FileScenes } from './scene/file-scenes.js';
import { OpenScene, type Shot } from './scene/open-scene.js';

/** A scene file as `render` would pack it, for a caller that brings farms of its own. */
export async function packFile(path: string, options: CheckedOptions, tracer: Tracer): Promise<Shot> {
  const files = new FileScenes(tracer);
  try {
    return await new OpenScene(files.open(path, options.onWarning), tracer).shot(options);
  } finally {
    files.close();
  }
}
