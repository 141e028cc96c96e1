import { bindScratch, reserveBytes } from '../../kernel/memory';
import { beginImage, beginPixel, beginSample, sample4d } from '../../kernel/render/sampler';
import { bindPathState, PATH_STATE_BYTES } from '../../kernel/render/state';

export function start(scratch: usize, bytes: usize): void {
  bindScratch(scratch, bytes);
  bindPathState(reserveBytes(PATH_STATE_BYTES));
}

/** Writes four floats for each of a pixel's samples. */
export function writePoints(target: usize, seed: u32, pixel: u32, count: u32, group: u32): void {
  beginImage(seed);
  beginPixel(pixel, 0);
  for (let sample: u32 = 0; sample < count; sample++) {
    beginSample(sample);
    v128.store(target + sample * 16, sample4d(group));
  }
}
