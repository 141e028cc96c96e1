import { dirname, resolve } from 'node:path';
import type { Camera, Object3D } from 'three';
import { messageOf, SceneError } from '../../errors.js';
import { camerasIn } from '../../flatten/objects.js';
import { checkDepth } from '../../hierarchy.js';
import type { ModuleContext, SceneSource } from '../../options.js';
import { loadTexture } from '../load-texture.js';
import type { SceneFile, SceneReader } from '../scene-file.js';
import { filesImportedBy, importModule, urlOfModule } from './import-module.js';
import { ModuleRun } from './module-run.js';

type Exported = Partial<SceneSource> & { camera?: Camera; isObject3D?: boolean };

/** How code that was written for a browser fails in Node, and what to write instead. */
const ADVICE: [RegExp, string][] = [
  [
    /\b(document|window|self|inner(Width|Height)|requestAnimationFrame|renderer) is not defined/,
    'Modules run in Node, with no page. Leave out the renderer, the controls and the animation loop, give the camera ' +
      'any aspect, and end with: export default { scene, camera }',
  ],
  [
    /\b(Worker|ProgressEvent|createImageBitmap|DOMParser) is not defined|Failed to parse URL/,
    'Modules run in Node. Read the file with GLTFLoader or TextureLoader, or with the loadModel that yours is passed: ' +
      "export default async ({ loadModel }) => loadModel('model.glb')",
  ],
];

/** Runs a module that exports a scene, an object that holds one, or a function that gives either. */
export const read: SceneReader = async (file) => {
  const { path, inputs } = file;
  const url = urlOfModule(path);
  const context: ModuleContext = {
    loadModel: (model, options) => file.loadScene(resolve(dirname(path), model), options),
    loadTexture: async (image) => {
      inputs.add(resolve(dirname(path), image));
      return loadTexture(resolve(dirname(path), image));
    },
  };
  const [namespace, main] = await runModuleCode(file, url, async () => {
    const namespace = await importModule(url);
    const value = namespace.default;
    return [namespace, (await (typeof value === 'function' ? value(context) : value)) as Exported | undefined] as const;
  });
  for (const imported of filesImportedBy(url)) inputs.add(imported);

  // Read only now, since a loader's callback may have set them.
  const exported: Exported = { ...namespace, ...(main?.isObject3D ? { scene: main as Object3D } : main) };
  const { scene, camera, cameras, animations, durationSeconds, update } = exported;
  if (!scene?.isObject3D) {
    const remedy = 'Its default export should be a three.js Scene, { scene, camera }, or a function that gives either';
    throw new SceneError('bad-module', `${path} exports no scene. ${remedy}.`);
  }
  checkDepth(path, scene);
  return {
    scene,
    cameras: [...new Set([...(camera ? [camera] : []), ...(cameras ?? camerasIn(scene))])],
    animations,
    durationSeconds,
    update: update && ((seconds) => runModuleCode(file, url, async () => update(seconds))),
  };
};

/** Reports what a module throws as its own fault, with the line if the stack has one. */
async function runModuleCode<T>(file: SceneFile, url: string, code: () => Promise<T>): Promise<T> {
  try {
    return await new ModuleRun(file).complete(code);
  } catch (error) {
    if (error instanceof SceneError) throw error;
    const line = (error as Error | undefined)?.stack?.split(url)[1]?.match(/^:\d+/)?.[0] ?? '';
    const advice = ADVICE.find(([symptom]) => symptom.test(messageOf(error)))?.[1];
    const message = `${file.path}${line}: ${messageOf(error)}${advice ? `. ${advice}` : ''}`;
    throw new SceneError('bad-module', message, { cause: error });
  }
}
