import { choose } from '../choose.js';
import { camerasIn } from '../flatten/objects.js';
import { checkDepth } from '../hierarchy.js';
import { inputsOf, tagWithInputs } from '../inputs.js';
import { checkLimit, LIMITS } from '../limits.js';
import type { LoadedScene, LoadOptions } from '../options.js';
import { once } from '../warnings.js';
import { sourceOfBytes } from './byte-source.js';
import { type Format, formatOfBytes, formatOfFile, START_BYTES } from './formats.js';
import { checkContent, InputFiles, readWhole } from './input-files.js';
import type { SceneFile } from './scene-file.js';

type OpenedFile = Pick<SceneFile, 'path' | 'bytes' | 'source' | 'inputs'> & { format: Format };

/**
 * Reads a scene file, or a file's bytes, into three.js objects. Its textures stay encoded until a flattener needs them.
 * Bytes are copied at once, and must hold the whole scene.
 */
export async function loadScene(pathOrBytes: string | Uint8Array, options: LoadOptions = {}): Promise<LoadedScene> {
  const { format, ...file } = typeof pathOrBytes === 'string' ? openFile(pathOrBytes) : openBytes(pathOrBytes);
  const warn = once(options.onWarning);
  const loadPart: SceneFile['loadScene'] = async (part, partOptions) => {
    const loaded = await loadScene(part, { onWarning: warn, ...partOptions });
    file.inputs.include(loaded.inputs);
    return loaded;
  };
  const { read } = await format.importReader();
  const source = await read({
    ...file,
    variant: options.variant,
    streaming: options.streaming,
    warn,
    loadScene: loadPart,
  });
  if (options.variant !== undefined && !source.variants) choose('variant', options.variant, []);
  checkDepth(file.path, source.scene);
  const inputs = inputsOf({ scene: source.scene, inputs: file.inputs.list() });
  return {
    ...source,
    scene: tagWithInputs(source.scene, inputs),
    name: file.path,
    cameras: source.cameras ?? camerasIn(source.scene),
    animations: source.animations ?? source.scene.animations,
    variants: source.variants ?? [],
    inputs,
  };
}

function openFile(path: string): OpenedFile {
  const inputs = new InputFiles();
  const source = inputs.open(path);
  const start = source.read(0, Math.min(source.size, START_BYTES));
  const format = formatOfFile(path, start);
  return { path, bytes: format.readsItself ? start : readWhole(path, source, format.maxBytes), source, inputs, format };
}

function openBytes(given: Uint8Array): OpenedFile {
  const path = 'the scene';
  const bytes = checkContent(path, Buffer.from(given.buffer, given.byteOffset, given.length));
  const format = formatOfBytes(path, bytes);
  checkLimit(path, bytes.length, 'bytes', format.maxBytes ?? LIMITS.fileBytes, 'Split it');
  const copy = Buffer.from(bytes);
  return { path, bytes: copy, source: sourceOfBytes(copy), inputs: new InputFiles(false), format };
}
