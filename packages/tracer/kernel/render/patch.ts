import { reserve, reserveBytes } from '../memory';
import { finishIfClean, nextJudgement } from './adaptive';
import { startFilter, useFilter } from './filter';
import type { Image } from './image';
import { PIXEL_BYTES, pixelAt } from './pixel';
import { beginImage } from './sampler';
import { bindScene } from './scene';
import { bindPathState, PATH_STATE_BYTES } from './state';

// Renders the image a patch at a time. Float addition is not associative, so a pixel's samples are always added one by
// one, in order, and a later pass starts from the sums of the earlier. However the work is split, the additions are the same.

export const PATCH_SIDE: u32 = 4;
export const PATCH_PIXELS: u32 = PATCH_SIDE * PATCH_SIDE;
/** A patch's pixels take turns of this many samples, and between rounds the work may be cancelled. */
const SAMPLES_A_TURN: u32 = 64;

let image = changetype<Image>(0);
let pixels: usize = 0;

export function startRenderer(): void {
  bindPathState(reserveBytes(PATH_STATE_BYTES));
  startFilter();
  image = reserve<Image>();
  pixels = reserveBytes(PATCH_PIXELS * PIXEL_BYTES);
}

/** Where the caller writes the `Image`, before `bindImage`. */
export function imageRecord(): Image {
  return image;
}

export function bindImage(): void {
  useFilter(image.filter);
  beginImage(image.seed);
  bindScene(image.instant(0));
}

/** Where a patch's `Pixel`s lie, row by row. */
export function patchPixels(): usize {
  return pixels;
}

/**
 * Adds samples `start` to `end` to up to `PATCH_PIXELS` pixels. Unless `start` is 0, the caller has put their sums in
 * place. With adaptive sampling, they must be a whole square of the image's grid, as far as the image goes.
 */
export function renderPatch(left: u32, top: u32, width: u32, height: u32, start: u32, end: u32): void {
  const count = width * height;
  for (let i: u32 = 0; i < count; i++)
    pixelAt(pixels, i).begin(image, left + (i % width), top + i / width, start === 0);
  for (let taken = start; taken < end; ) {
    const target = nextJudgement(image, taken, end);
    addSamples(count, taken, target);
    taken = target;
    if (taken < end && finishIfClean(image, pixels, count, taken, end)) return;
  }
}

function addSamples(count: u32, start: u32, end: u32): void {
  for (let from = start; from < end && !image.isCancelled; ) {
    const to: u32 = min(from + SAMPLES_A_TURN, end);
    for (let i: u32 = 0; i < count; i++) pixelAt(pixels, i).addSamples(image, from, to);
    from = to;
  }
}
