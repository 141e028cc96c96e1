import { AOV_DECLARATIONS, AOVS, type Aov, channelCount } from '@rayfabric/film/aovs';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { Filter, IMAGE, PIXEL, PIXEL_BYTES, PIXEL_SUMS_OFFSET } from '../generated/layouts.js';
import { ADAPTIVE_PATCH, type Rect, type RenderSettings, type Tile, type Work } from '../settings.js';
import { bufferTo, kernel } from './kernel.js';

export interface InstanceBindings {
  instances: number;
  meshes: number;
  geometries: number;
}

/** The addresses of an open scene's blobs, and of its tables of blobs. */
export interface SceneBindings extends InstanceBindings {
  world: number;
  camera: number;
  materials: number;
  images: number;
  lights: number;
  maps: number;
}

export interface RenderTask {
  scene: SceneBindings;
  settings: RenderSettings;
  work: Work;
  /** Shared; anything but zero asks the thread to give up. */
  aborted?: Int32Array;
}

const PIXEL_WORDS = PIXEL_BYTES / 4;
const WORK_WORD = PIXEL.offsets.work / 4;
const KERNEL_FILTERS = {
  box: Filter.Box,
  tent: Filter.Tent,
  gaussian: Filter.Gaussian,
  'blackman-harris': Filter.BlackmanHarris,
};

/** Where each channel of a tile lies in the kernel's `Pixel`, which has a vector for the colour and for every AOV. */
function channelWords(aovs: readonly Aov[] = []): number[] {
  const widths = [4, ...AOVS.map((aov) => (aovs.includes(aov) ? AOV_DECLARATIONS[aov].channels : 0))];
  return widths.flatMap((length, vector) =>
    Array.from({ length }, (_, lane) => PIXEL_SUMS_OFFSET / 4 + 4 * vector + lane),
  );
}

function bind({ scene, settings }: RenderTask): void {
  kernel.bindInstances(scene.instances, scene.meshes, scene.geometries);
  kernel.bindMaterials(scene.materials, scene.images);
  kernel.bindLights(scene.lights, scene.maps);
  const image = kernel.imageRecord() >>> 0;
  IMAGE.write(new DataView(bufferTo(image + IMAGE.bytes)), image, {
    ...settings,
    world: scene.world,
    camera: scene.camera,
    filter: KERNEL_FILTERS[settings.filter],
    sampleCount: settings.spp,
    clamp: settings.clamp ?? Infinity,
    noise: settings.noise ?? 0,
    aovs: AOVS.reduce((bits, aov, bit) => (settings.aovs?.includes(aov) ? bits | (1 << bit) : bits), 0),
    transparentBackground: settings.transparentBackground ?? false,
  });
  kernel.bindImage();
}

function overlap(a: Rect, b: Rect): Rect {
  const x = Math.max(a.x, b.x);
  const y = Math.max(a.y, b.y);
  return {
    x,
    y,
    width: Math.min(a.x + a.width, b.x + b.width) - x,
    height: Math.min(a.y + a.height, b.y + b.height) - y,
  };
}

/** The squares of the image's grid that touch `rect`, cut to `bounds`. */
function* patchesOf(rect: Rect, bounds: Rect): Generator<Rect> {
  const side = ADAPTIVE_PATCH;
  for (let y = rect.y - (rect.y % side); y < rect.y + rect.height; y += side) {
    for (let x = rect.x - (rect.x % side); x < rect.x + rect.width; x += side) {
      yield overlap({ x, y, width: side, height: side }, bounds);
    }
  }
}

function renderTile(task: RenderTask): Tile | undefined {
  const { settings, aborted } = task;
  const { rect, sampleStart, sampleEnd, countPerPixel } = task.work;
  const started = performance.now();
  const words = channelWords(settings.aovs);
  const sums = new Uint32Array(rect.width * rect.height * channelCount(settings));
  const pixelWork = countPerPixel ? new Uint32Array(rect.width * rect.height) : undefined;
  // Adaptive sampling judges whole patches, even where they reach outside the tile.
  const bounds = settings.noise ? { x: 0, y: 0, width: settings.width, height: settings.height } : rect;
  let pixels: Uint32Array | undefined;
  let work = 0;
  bind(task);
  for (const patch of patchesOf(rect, bounds)) {
    if (aborted && Atomics.load(aborted, 0)) return undefined;
    const address = kernel.renderPatch(patch.x, patch.y, patch.width, patch.height, sampleStart, sampleEnd) >>> 0;
    pixels ??= new Uint32Array(bufferTo(address), address, ADAPTIVE_PATCH ** 2 * PIXEL_WORDS);
    const kept = overlap(patch, rect);
    for (let y = kept.y; y < kept.y + kept.height; y++) {
      for (let x = kept.x; x < kept.x + kept.width; x++) {
        const from = ((y - patch.y) * patch.width + x - patch.x) * PIXEL_WORDS;
        const to = (y - rect.y) * rect.width + x - rect.x;
        for (let c = 0; c < words.length; c++) sums[to * words.length + c] = pixels[from + words[c]];
        work += pixels[from + WORK_WORD];
        if (pixelWork) pixelWork[to] = pixels[from + WORK_WORD];
      }
    }
  }
  return { sums: new Float32Array(sums.buffer), work, pixelWork, seconds: (performance.now() - started) / 1000 };
}

/** Gives undefined if the work was aborted. */
export function render(task: RenderTask): Tile | undefined {
  const tile = renderTile(task);
  if (!tile) return undefined;
  return move({ [transferableSymbol]: [tile.sums.buffer], [valueSymbol]: tile }) as unknown as Tile;
}
