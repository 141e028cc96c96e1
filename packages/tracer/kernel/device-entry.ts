// The entry point of the build that scripts/opencl translates. All that it renders with is the processor's own code.

import { type Launch, Stage } from './device/launch';
import { beginPixel, judgePatch, mergeSamples, storePixel } from './device/pixels';
import { traceSamples } from './device/trace';
import { nextJudgement } from './render/adaptive';
import { bindFilter, FILTER_COUNT, FILTER_TABLE_BYTES, tabulateFilter } from './render/filter';
import { PATCH_PIXELS } from './render/patch';
import { beginImage } from './render/sampler';
import { bindScene } from './render/scene';
import { clearPathState, PATH_STATE_BYTES } from './render/state';

const FILTER_TABLES = memory.data(FILTER_COUNT * FILTER_TABLE_BYTES, 16);

export const stateBytes: u32 = PATH_STATE_BYTES;
export const trapOffset: u32 = offsetof<Launch>('hasTrapped');

/** The build calls this, as WebAssembly, and keeps the static data that it leaves. Gives the end of that data. */
export function fillTables(): usize {
  for (let filter: u32 = 0; filter < FILTER_COUNT; filter++) {
    tabulateFilter(filter, FILTER_TABLES + filter * FILTER_TABLE_BYTES);
  }
  return __heap_base;
}

/** What each work-item runs, with a path's state and globals of its own. Its first item is its own number. */
export function runLane(launch: Launch, lane: u32): void {
  const image = launch.image;
  if (launch.stage === Stage.Begin || launch.stage === Stage.Trace) clearPathState();
  bindFilter(image.filter, FILTER_TABLES + image.filter * FILTER_TABLE_BYTES);
  beginImage(image.seed);
  bindScene(image.instant(0));
  if (launch.stage === Stage.Trace) {
    traceSamples(launch, lane);
    return;
  }
  const items = launch.patchCount * (launch.stage === Stage.Judge ? 1 : PATCH_PIXELS);
  for (let item = lane; item < items; item = launch.takeItem()) {
    if (item === 0) launch.judgeAt = nextJudgement(image, launch.to, launch.sampleEnd);
    runItem(launch, item);
  }
}

function runItem(launch: Launch, item: u32): void {
  if (launch.stage === Stage.Judge) judgePatch(launch, item);
  else if (!launch.isFilled(item)) return;
  else if (launch.stage === Stage.Begin) beginPixel(launch, item);
  else if (launch.stage === Stage.Merge) mergeSamples(launch, item);
  else storePixel(launch, item);
}
