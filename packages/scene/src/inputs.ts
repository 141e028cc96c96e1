import type { Material, Mesh, Texture } from 'three';
import type { SceneSource } from './options.js';

/** A file that a scene or an environment was read from, as it was then. `dev` and `ino` identify it through any link. */
export interface InputFile {
  /** Absolute. */
  path: string;
  dev: number;
  ino: number;
  size: number;
  mtimeMs: number;
}

// A registered symbol, since a scene module that imports `rayfabric` gets another copy of this file than the command has.
const INPUTS = Symbol.for('rayfabric.inputs');
type Tagged = { [INPUTS]?: readonly InputFile[] } | null | undefined;

/** Records the files behind a model's root or an image, so that they are found in whatever scene it joins. */
export function tagWithInputs<T extends object>(thing: T, inputs: readonly InputFile[]): T {
  return Object.defineProperty(thing, INPUTS, { value: inputs, configurable: true });
}

/** The files of a scene and of the loaded models and textures in it, followed by `others`, each once. */
export function inputsOf(source: SceneSource, others: readonly InputFile[] = []): InputFile[] {
  const files = new Map<string, InputFile>();
  const add = (inputs: readonly InputFile[] = []): void => {
    for (const file of inputs) if (!files.has(file.path)) files.set(file.path, file);
  };
  add(source.inputs);
  const textureOwners = new Set<object>([source.scene]);
  // An array's iterator takes in what is pushed meanwhile.
  const objects = [source.scene];
  for (const object of objects) {
    add((object as Tagged)?.[INPUTS]);
    for (const material of [(object as Mesh).material as Material | Material[] | undefined].flat()) {
      if (material) textureOwners.add(material);
    }
    for (const child of object.children) objects.push(child);
  }
  for (const value of [...textureOwners].flatMap((owner) => Object.values(owner) as (Texture | null)[])) {
    // A cube map's faces are images, or textures that hold them.
    const images = value?.isTexture ? ([value.image].flat() as (Texture | null)[]) : [];
    for (const image of images) add(((image?.isTexture ? image.image : image) as Tagged)?.[INPUTS]);
  }
  add(others);
  return [...files.values()];
}
