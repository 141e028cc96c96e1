import { createRequire, register } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Camera, Object3D } from 'three';
import { messageOf, SceneError } from '../errors.js';
import { camerasIn } from '../flatten/objects.js';
import type { ModuleContext, SceneSource } from '../options.js';
import { loadScene, type SceneFile } from './load-scene.js';
import { loadTexture } from './load-texture.js';

type Exported = Partial<SceneSource> & { camera?: Camera; isObject3D?: boolean };

/** How three's own file loaders fail in Node. */
const NEEDS_BROWSER = /\b(document|window|self|ProgressEvent) is not defined|Failed to parse URL/;
const USE_OUR_LOADERS = 'Modules run in Node: read files with the loadModel and loadTexture that yours is passed';

/** Runs a module that exports a scene, an object that holds one, or a function that gives either. */
export async function read({ path, warn }: SceneFile): Promise<SceneSource> {
  const url = pathToFileURL(resolve(path));
  const context: ModuleContext = {
    loadModel: (model, options) => loadScene(resolve(dirname(path), model), { onWarning: warn, ...options }),
    loadTexture: (image) => loadTexture(resolve(dirname(path), image)),
  };
  lendThreeTo(url);
  const exported = await running(path, url, async (): Promise<Exported> => {
    const { default: main, ...named } = await import(url.href);
    const value: Exported | undefined = await (typeof main === 'function' ? main(context) : main);
    return { ...named, ...(value?.isObject3D ? { scene: value as Object3D } : value) };
  });

  const { scene, camera, cameras, animations, durationSeconds, update } = exported;
  if (!scene?.isObject3D) {
    const remedy = 'Its default export should be a three.js Scene, { scene, camera }, or a function that gives either';
    throw new SceneError('bad-module', `${path} exports no scene. ${remedy}.`);
  }
  return {
    scene,
    cameras: [...new Set([...(camera ? [camera] : []), ...(cameras ?? camerasIn(scene))])],
    animations,
    durationSeconds,
    update: update && ((seconds) => running(path, url, async () => update(seconds))),
  };
}

/** Reports what a module throws as its own fault, with the line if the stack has one. */
async function running<T>(path: string, url: URL, run: () => Promise<T>): Promise<T> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof SceneError) throw error;
    const line = (error as Error | undefined)?.stack?.split(url.href)[1]?.match(/^:\d+/)?.[0] ?? '';
    const hint = NEEDS_BROWSER.test(messageOf(error)) ? `. ${USE_OUR_LOADERS}` : '';
    throw new SceneError('bad-module', `${path}${line}: ${messageOf(error)}${hint}`, { cause: error });
  }
}

/** A module in a folder with no three of its own gets ours. */
function lendThreeTo(url: URL): void {
  try {
    createRequire(url).resolve('three');
  } catch {
    register('./three-resolver.js', import.meta.url);
  }
}
