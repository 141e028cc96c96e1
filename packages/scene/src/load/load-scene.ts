import { extname } from 'node:path';
import { choose } from '../choose.js';
import { SceneError } from '../errors.js';
import type { LoadedScene, LoadOptions, SceneSource, WarningListener } from '../options.js';
import { once } from '../warnings.js';
import { readInput } from './files.js';

export interface SceneFile {
  path: string;
  bytes: Buffer;
  variant?: string | number;
  warn: WarningListener;
}

export type SceneReader = (file: SceneFile) => Promise<SceneSource & { variants?: readonly string[] }>;

// Each reader is imported when its format is met: three alone takes longer to load than most models do.
const gltf = () => import('./gltf/read-gltf.js');
const module = () => import('./read-module.js');
const READERS: Record<string, () => Promise<{ read: SceneReader }>> = {
  '.glb': gltf,
  '.gltf': gltf,
  '.obj': () => import('./obj/read-obj.js'),
  '.ply': () => import('./ply/read-ply.js'),
  '.stl': () => import('./read-stl.js'),
  '.js': module,
  '.mjs': module,
};

/** Reads a scene file into three.js objects. Its textures stay encoded until a flattener needs them. */
export async function loadScene(path: string, options: LoadOptions = {}): Promise<LoadedScene> {
  const bytes = readInput(path);
  const importReader = READERS[extname(path).toLowerCase()];
  if (!importReader) {
    const remedy = `Convert it to glTF, or give a file that ends in ${Object.keys(READERS).join(', ')}`;
    throw new SceneError('unknown-format', `${path} is not in a known scene format. ${remedy}.`);
  }
  const [{ read }, { camerasIn }] = await Promise.all([importReader(), import('../flatten/objects.js')]);
  const source = await read({ path, bytes, variant: options.variant, warn: once(options.onWarning) });
  if (options.variant !== undefined && !source.variants) choose('variant', options.variant, []);
  return {
    ...source,
    name: path,
    cameras: source.cameras ?? camerasIn(source.scene),
    animations: source.animations ?? source.scene.animations,
    variants: source.variants ?? [],
  };
}
