import type { TileJob } from '../jobs/job.js';
import { tilePatches } from '../jobs/tile-patches.js';
import { patchesPerItem } from '../work-items.js';
import { PatchRenderer, wordsAt } from './patch.js';

/** Gives a function that renders one of a tile's work items, and returns its counted work. */
export function tileItems(job: TileJob, wanted: number): (item: number) => number {
  const { rect } = job;
  const renderer = new PatchRenderer(job, rect.width * rect.height, wanted);
  const pixelWork = job.pixelWork === undefined ? undefined : wordsAt(job.pixelWork, rect.width * rect.height);
  const { count, patchAt, forEachPixel } = tilePatches(job);
  const perItem = patchesPerItem(job);

  return (item) => {
    let work = 0;
    for (let index = item * perItem; index < Math.min((item + 1) * perItem, count); index++) {
      const patch = patchAt(index);
      if (job.sampleStart > 0) forEachPixel(patch, (record, pixel) => renderer.load(record, pixel));
      renderer.render(patch);
      forEachPixel(patch, (record, pixel) => {
        const ofPixel = renderer.store(record, pixel);
        work += ofPixel;
        if (pixelWork) pixelWork[pixel] = ofPixel;
      });
    }
    return work;
  };
}
