// three's loaders fetch URLs, decode images in a page and start Web Workers. While a scene module runs, the methods
// that do so read files instead. At any other time they are as they were.
import { resolveObjectURL } from 'node:buffer';
import type { FileLoader, Loader } from 'three';
import { arrayBufferOf, textOf } from '../../bytes.js';
import { EncodedImage } from '../../image/encoded-image.js';
import type { LoadedScene } from '../../options.js';
import { loadTexture } from '../load-texture.js';
import { type LoadCallbacks, ModuleRun } from './module-run.js';

type Method = (this: Loader, ...parameters: never[]) => unknown;
type Replacement = (run: ModuleRun, loader: Loader, ...parameters: never[]) => unknown;
type OnLoad = LoadCallbacks<unknown>['onLoad'];
type OnError = LoadCallbacks<unknown>['onError'];

/** Replaces a loader's `load(url, onLoad, onProgress, onError)`. A scene can do without an `optional` file. */
function loading(read: (run: ModuleRun, url: string, loader: Loader) => unknown, optional = false): Replacement {
  return (run, loader, given: string, onLoad: OnLoad, _onProgress: unknown, onError: OnError) => {
    const { manager, path = '' } = loader;
    const url = manager.resolveURL(path + given);
    const start = async (): Promise<unknown> => {
      try {
        return await read(run, url, loader);
      } catch (error) {
        manager.itemError(url);
        throw error;
      }
    };
    const ending = (callback: OnLoad) => (result: unknown) => {
      const returned = callback?.(result);
      manager.itemEnd(url);
      return returned;
    };
    manager.itemStart(url);
    run.load(start, { onLoad: ending(onLoad), onError: onError || optional ? ending(onError) : undefined });
  };
}

async function readBytes(run: ModuleRun, url: string): Promise<Buffer> {
  const blob = url.startsWith('blob:') && resolveObjectURL(url);
  if (blob) return Buffer.from(await blob.arrayBuffer());
  return run.file.inputs.resolve(run.file.path, run.referenceOf(url)).read();
}

async function readFile(run: ModuleRun, url: string, loader: Loader): Promise<unknown> {
  const bytes = await readBytes(run, url);
  const { responseType } = loader as FileLoader;
  if (responseType === 'arraybuffer') return arrayBufferOf(bytes);
  if (responseType === 'blob') return new Blob([arrayBufferOf(bytes)]);
  return responseType === 'json' ? JSON.parse(textOf(bytes)) : textOf(bytes);
}

/** Code often reads an image's size, so it has that much of an element. */
async function readImage(run: ModuleRun, url: string): Promise<EncodedImage> {
  const bytes = await readBytes(run, url);
  const image = new EncodedImage(/^(data|blob):/i.test(url) ? 'an embedded image' : url, () => bytes);
  const { width, height } = await image.open();
  return Object.assign(image, { width, height });
}

function asGltfResult({ scene, cameras, animations }: LoadedScene): object {
  return { scene, scenes: [scene], cameras, animations, asset: { version: '2.0' }, userData: {} };
}

const doNothing: Replacement = (_run, loader) => loader;

const REPLACEMENTS: Record<string, Record<string, Replacement>> = {
  FileLoader: { load: loading(readFile) },
  ImageLoader: { load: loading(readImage, true) },
  // Our reader has its own decoders for Draco, meshopt and KTX2.
  GLTFLoader: {
    load: loading(async (run, url) =>
      asGltfResult(await run.file.loadScene(/^(data|blob):/i.test(url) ? await readBytes(run, url) : run.locate(url))),
    ),
    parse: (run, _loader, data: string | ArrayBuffer, _path: string, onLoad: OnLoad, onError: OnError) => {
      const bytes = typeof data === 'string' ? Buffer.from(data) : new Uint8Array(data);
      run.load(async () => asGltfResult(await run.file.loadScene(bytes)), { onLoad, onError });
    },
  },
  DRACOLoader: { preload: doNothing },
  KTX2Loader: {
    detectSupport: doNothing,
    detectSupportAsync: doNothing,
    // A compressed texture cannot be flipped, so its first row is at v = 0.
    load: loading(async (run, url) => {
      const colorSpace = colorSpaceOfKtx2(await readBytes(run, url));
      return Object.assign(await loadTexture(run.locate(url)), { flipY: false, colorSpace });
    }, true),
  },
};

const KTX2_DESCRIPTOR_OFFSET = 48;
const KTX2_TRANSFER_FUNCTION = { offset: 14, srgb: 2 };

function colorSpaceOfKtx2(bytes: Buffer): string {
  const { offset, srgb } = KTX2_TRANSFER_FUNCTION;
  return bytes[bytes.readUInt32LE(KTX2_DESCRIPTOR_OFFSET) + offset] === srgb ? 'srgb' : 'srgb-linear';
}

const adapted = new WeakSet<object>();

/** Adapts whichever loaders are among the exports of three or of an add-on. */
export function adaptLoaders(exports: Record<string, { prototype: Record<string, Method> } | undefined>): void {
  for (const [className, methods] of Object.entries(REPLACEMENTS)) {
    const prototype = exports[className]?.prototype;
    if (!prototype || adapted.has(prototype)) continue;
    adapted.add(prototype);
    for (const [name, replacement] of Object.entries(methods)) {
      const original = prototype[name];
      prototype[name] = function (...parameters) {
        const run = ModuleRun.current();
        return run ? replacement(run, this, ...parameters) : original.apply(this, parameters);
      };
    }
  }
}
