import { move, transferableSymbol, valueSymbol } from 'piscina';
import {
  ADAPTIVE_PATCH,
  AOVS,
  type Aov,
  channelCount,
  FILTERS,
  type Rect,
  type RenderSettings,
  type Tile,
  type Work,
} from '../settings.js';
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

/** The kernel's `Pixel`, in 32-bit words. */
const PIXEL_WORDS = 96;
const RGBA_WORDS = [0, 1, 2, 3];
const AOV_WORDS: Record<Aov, number[]> = {
  albedo: [4, 5, 6],
  normal: [8, 9, 10],
  depth: [11],
  shadow: [12, 13, 14],
};
const WORK_WORD = 16;

function bind({ scene, settings }: RenderTask): void {
  const aovs = AOVS.reduce((bits, aov, bit) => (settings.aovs?.includes(aov) ? bits | (1 << bit) : bits), 0);
  kernel.bindInstances(scene.instances, scene.meshes, scene.geometries);
  kernel.bindMaterials(scene.materials, scene.images);
  kernel.bindLights(scene.lights, scene.maps);
  kernel.bindView(scene.world, scene.camera, settings.width, settings.height, FILTERS.indexOf(settings.filter));
  kernel.bindSampling(settings.seed, settings.spp, settings.bounces, settings.clamp ?? Infinity, settings.noise ?? 0);
  kernel.bindOutput(aovs, settings.transparentBackground ?? false);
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
  const words = [RGBA_WORDS, ...AOVS.map((aov) => (settings.aovs?.includes(aov) ? AOV_WORDS[aov] : []))].flat();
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
