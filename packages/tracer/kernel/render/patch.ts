import { square } from '../math/scalar';
import { getW, getX, getY, getZ, luminance } from '../math/vector';
import { reserve, reserveBytes } from '../scratch';
import type { Camera } from './camera';
import { type Filter, filterOffset, startFilter, useFilter } from './filter';
import { Channels, type Image } from './image';
import { startIntegrator, tracePath } from './integrator';
import { Path } from './path';
import { beginImage, beginPixel, beginSample, SAMPLE_WINDOW, sample1d, sample4d, startSampler } from './sampler';
import { countWork, SAMPLE_WORK, takeWork } from './work';

// Renders the image a patch at a time. Float addition is not associative, so a pixel's samples are always summed in the
// blocks [0,1) [1,2) [2,4) [4,8)..., each from zero, and the blocks in order: however the work is split, the additions
// are the same.

const PATCH_SIDE: u32 = 4;
/** src/patch.ts reads these. */
const PIXEL_BYTES: u32 = 80;
/** With fewer samples, a patch that has yet to see its one small bright light would pass for clean. */
const LEAST_ADAPTIVE_SAMPLES: u32 = 32;
/** Error is relative to a pixel's luminance plus this, so that black need not be perfect. */
const DARK: f32 = 0.02;
/** Beyond the sample groups of any path. */
const WAVELENGTH_GROUP: u32 = u32.MAX_VALUE;

@unmanaged
class Pixel extends Channels {
  work: u32;
}

let image = changetype<Image>(0);
let path = changetype<Path>(0);
let pixels: usize = 0;
/** The sum of the current block, for each pixel. */
let blocks: usize = 0;

export function startRenderer(): void {
  startSampler();
  startFilter();
  startIntegrator();
  image = reserve<Image>();
  path = Path.create();
  blocks = reserveBytes(PATCH_SIDE * PATCH_SIDE * offsetof<Channels>());
  pixels = reserveBytes(PATCH_SIDE * PATCH_SIDE * PIXEL_BYTES);
}

export function bindView(world: usize, camera: Camera, width: u32, height: u32, filter: Filter): void {
  image.world = world;
  image.camera = camera;
  image.width = width;
  image.height = height;
  useFilter(filter);
}

export function bindSampling(seed: u32, sampleCount: u32, bounces: u32, clamp: f32, noise: f32): void {
  beginImage(seed, sampleCount);
  image.bounces = bounces;
  image.clamp = clamp;
  image.noise = noise;
}

export function bindOutput(layers: u32, transparentBackground: bool): void {
  image.layers = layers;
  image.transparentBackground = transparentBackground;
}

/** @inline */
function pixelAt(index: u32): Pixel {
  return changetype<Pixel>(pixels + index * PIXEL_BYTES);
}

/** @inline */
function blockAt(index: u32): Channels {
  return changetype<Channels>(blocks + index * offsetof<Channels>());
}

function addSamples(block: Channels, x: u32, y: u32, start: u32, end: u32): void {
  const halfHeightsPerPixel: f32 = 2 / <f32>image.height;
  const right = <f32>x + 0.5 - 0.5 * <f32>image.width;
  const up: f32 = 0.5 * <f32>image.height - <f32>y - 0.5;
  beginPixel(x, y);
  for (let sample = start; sample < end; sample++) {
    beginSample(sample);
    const u = sample4d(0);
    const imageX = (right + filterOffset(getX(u))) * halfHeightsPerPixel;
    const imageY = (up + filterOffset(getY(u))) * halfHeightsPerPixel;
    image.camera.shoot(path, imageX, imageY, getZ(u), getW(u));
    path.begin(image.camera.apertureRadius > 0 ? sample1d(WAVELENGTH_GROUP) : getZ(u));
    countWork(SAMPLE_WORK);
    tracePath(path, image, block);
  }
}

/** The squared relative error of a pixel's mean, judged by how far the new block, half its samples, is from the rest. */
function squaredError(pixel: Pixel, block: Channels, samples: u32): f32 {
  const before = luminance(pixel.rgba);
  const added = luminance(block.rgba);
  return square((before - added) / (before + added + DARK * <f32>samples));
}

/**
 * Sums samples `start` to `end` of up to 4 × 4 pixels, and returns the address of the results, row by row. With
 * adaptive sampling, the pixels must be a whole square of the image's grid, as far as the image goes.
 */
export function renderPatch(left: u32, top: u32, width: u32, height: u32, start: u32, end: u32): usize {
  const count = width * height;
  memory.fill(pixels, 0, count * PIXEL_BYTES);
  takeWork();
  for (let from = start; from < end; ) {
    const to: u32 = min(max(1, 2 * from), end);
    for (let i: u32 = 0; i < count; i++) blockAt(i).clear();
    for (let window = from; window < to; window += SAMPLE_WINDOW) {
      for (let i: u32 = 0; i < count; i++) {
        addSamples(blockAt(i), left + (i % width), top + i / width, window, min(window + SAMPLE_WINDOW, to));
        pixelAt(i).work += min(takeWork(), u32.MAX_VALUE - pixelAt(i).work);
      }
    }
    let error: f32 = 0;
    for (let i: u32 = 0; i < count; i++) {
      error += squaredError(pixelAt(i), blockAt(i), to);
      pixelAt(i).add(blockAt(i));
    }
    from = to;
    if (to >= LEAST_ADAPTIVE_SAMPLES && error < square(image.noise) * <f32>count) {
      for (let i: u32 = 0; i < count; i++) pixelAt(i).scale(<f32>end / <f32>to);
      break;
    }
  }
  return pixels;
}
