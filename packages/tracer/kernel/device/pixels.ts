// The stages that work on a pixel or a patch. They do for a launch what render/patch.ts does for a thread.
import { finishIfClean } from '../render/adaptive';
import { PATCH_PIXELS } from '../render/patch';
import { PIXEL_BYTES } from '../render/pixel';
import type { Launch } from './launch';

/** Where a pixel's record holds one of the words that the host keeps. */
function inRecord(launch: Launch, slot: u32, word: u32): usize {
  return changetype<usize>(launch.pixel(slot)) + 4 * load<u32>(launch.words + 4 * word);
}

function inSums(launch: Launch, slot: u32, word: u32): usize {
  return launch.sums + 4 * (launch.pixelIndex(slot) * launch.wordCount + word);
}

export function beginPixel(launch: Launch, slot: u32): void {
  const isFirstPass = launch.sampleStart === 0;
  for (let word: u32 = 0; !isFirstPass && word < launch.wordCount; word++) {
    store<u32>(inRecord(launch, slot, word), load<u32>(inSums(launch, slot, word)));
  }
  const patch = launch.patch(slot / PATCH_PIXELS);
  const index = slot % PATCH_PIXELS;
  const x = patch.left + (index % patch.width);
  launch.pixel(slot).begin(launch.image, x, patch.top + index / patch.width, isFirstPass);
}

export function mergeSamples(launch: Launch, slot: u32): void {
  const pixel = launch.pixel(slot);
  const samples = launch.to - launch.from;
  for (let sample: u32 = 0; sample < samples; sample++) {
    const result = launch.result(slot * samples + sample);
    pixel.sums.merge(result.channels, launch.image.aovs);
    pixel.charge(1, result.work);
  }
}

export function judgePatch(launch: Launch, index: u32): void {
  const patch = launch.patch(index);
  const pixels = launch.pixels + patch.firstPixel * PIXEL_BYTES;
  if (finishIfClean(launch.image, pixels, patch.width * patch.height, launch.to, launch.sampleEnd)) return;
  launch.listUnfinished(patch);
}

export function storePixel(launch: Launch, slot: u32): void {
  for (let word: u32 = 0; word < launch.wordCount; word++) {
    store<u32>(inSums(launch, slot, word), load<u32>(inRecord(launch, slot, word)));
  }
}
