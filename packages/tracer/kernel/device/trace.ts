import { bytesOf } from '../memory';
import { beginPath, continuePath, finishPath } from '../render/integrator';
import { PATCH_PIXELS } from '../render/patch';
import type { Path } from '../render/path';
import { state } from '../render/state';
import { takeWork } from '../render/work';
import type { Launch, SampleResult } from './launch';

/**
 * Traces samples until the launch has no more. Each turn of the loop follows one ray, and a lane whose path has ended
 * starts another in the next turn. With a loop for each path, it would wait for the longest path of its warp.
 */
export function traceSamples(launch: Launch, firstItem: u32): void {
  const image = launch.image;
  const path = changetype<Path>(state);
  const samples = launch.to - launch.from;
  const items = launch.patchCount * PATCH_PIXELS * samples;
  let item = firstItem;
  let seen: usize = 0;
  let hasPath: bool = false;
  while (true) {
    if (!hasPath) {
      while (item < items && !launch.isFilled(item / samples)) item = launch.takeItem();
      if (item >= items) return;
      const pixel = launch.pixel(item / samples);
      pixel.seedSampler();
      seen = pixel.aim(path, image, launch.from + (item % samples));
      beginPath(path, image, seen);
    }
    hasPath = continuePath(path, image, seen);
    if (!hasPath) {
      finishPath(path, image);
      const result = launch.result(item);
      const bytes = launch.resultBytes - bytesOf<SampleResult>();
      memory.copy(changetype<usize>(result.channels), changetype<usize>(path.result), bytes);
      result.work = takeWork();
      item = launch.takeItem();
    }
  }
}
