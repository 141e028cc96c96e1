// Adaptive sampling doubles a patch's samples until it is clean.
import { square } from '../math/scalar';
import type { Image } from './image';
import { pixelAt } from './pixel';

/** With fewer samples, a patch that has yet to see its one small bright light would pass for clean. */
const MIN_ADAPTIVE_SAMPLES: u32 = 32;

/** How many samples a patch that has `taken` is to have when it is next judged; `end` if it will not be. */
export function nextJudgement(image: Image, taken: u32, end: u32): u32 {
  return image.noise > 0 ? min(max(2 * taken, MIN_ADAPTIVE_SAMPLES / 2), end) : end;
}

/** Judges a patch's `count` pixels. If they are clean, it makes their sums stand for all `end` samples. */
export function finishIfClean(image: Image, pixels: usize, count: u32, taken: u32, end: u32): bool {
  let error: f32 = 0;
  for (let i: u32 = 0; i < count; i++) error += pixelAt(pixels, i).judgeError(taken);
  if (taken < MIN_ADAPTIVE_SAMPLES || !(error < square(image.noise) * <f32>count)) return false;
  for (let i: u32 = 0; i < count; i++) pixelAt(pixels, i).sums.scale(<f32>end / <f32>taken, image.aovs);
  return true;
}
