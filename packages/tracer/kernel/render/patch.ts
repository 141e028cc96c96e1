import { square } from '../math/scalar';
import { reserve, reserveBytes } from '../memory';
import { startFilter, useFilter } from './filter';
import type { Image } from './image';
import { PIXEL_BYTES, type Pixel } from './pixel';
import { beginImage, SAMPLE_WINDOW, startSampler } from './sampler';
import { bindPathState, PATH_STATE_BYTES } from './state';

// Renders the image a patch at a time. Float addition is not associative, so a pixel's samples are always summed in the
// blocks [0,1) [1,2) [2,4) [4,8)..., each from zero, and the blocks in order: however the work is split, the additions
// are the same.

export const PATCH_SIDE: u32 = 4;
/** With fewer samples, a patch that has yet to see its one small bright light would pass for clean. */
const MIN_ADAPTIVE_SAMPLES: u32 = 32;

let image = changetype<Image>(0);
let pixels: usize = 0;

export function startRenderer(): void {
  bindPathState(reserveBytes(PATH_STATE_BYTES));
  startSampler();
  startFilter();
  image = reserve<Image>();
  pixels = reserveBytes(PATCH_SIDE * PATCH_SIDE * PIXEL_BYTES);
}

/** Where the caller writes the `Image`, before `bindImage`. */
export function imageRecord(): Image {
  return image;
}

export function bindImage(): void {
  useFilter(image.filter);
  beginImage(image.seed, image.sampleCount);
}

/** @inline */
function pixelAt(index: u32): Pixel {
  return changetype<Pixel>(pixels + index * PIXEL_BYTES);
}

/**
 * Sums samples `start` to `end` of up to 4 × 4 pixels, and returns the address of the results, row by row. With
 * adaptive sampling, the pixels must be a whole square of the image's grid, as far as the image goes.
 */
export function renderPatch(left: u32, top: u32, width: u32, height: u32, start: u32, end: u32): usize {
  const count = width * height;
  for (let i: u32 = 0; i < count; i++) pixelAt(i).begin(image, left + (i % width), top + i / width, start === 0);
  for (let from = start; from < end; ) {
    const to: u32 = min(max(1, 2 * from), end);
    for (let window = from; window < to; window += SAMPLE_WINDOW) {
      for (let i: u32 = 0; i < count; i++) pixelAt(i).addSamples(image, window, min(window + SAMPLE_WINDOW, to));
    }
    let error: f32 = 0;
    for (let i: u32 = 0; i < count; i++) error += pixelAt(i).endBlock(image, to);
    from = to;
    if (to >= MIN_ADAPTIVE_SAMPLES && error < square(image.noise) * <f32>count) {
      for (let i: u32 = 0; i < count; i++) pixelAt(i).sums.scale(<f32>end / <f32>to, image.aovs);
      break;
    }
  }
  return pixels;
}
