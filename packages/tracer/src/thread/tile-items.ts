import type { TileJob } from '../jobs/job.js';
import { ADAPTIVE_PATCH, type Rect } from '../settings.js';
import { patchesPerItem, patchGrid } from '../work-items.js';
import { PatchRenderer, wordsAt } from './patch.js';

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

/** Gives a function that renders one of a tile's work items, and returns its counted work. */
export function tileItems(job: TileJob, wanted: number): (item: number) => number {
  const { rect, settings } = job;
  const renderer = new PatchRenderer(job, rect.width * rect.height, wanted);
  const pixelWork = job.pixelWork === undefined ? undefined : wordsAt(job.pixelWork, rect.width * rect.height);
  const { columns, rows } = patchGrid(rect);
  const perItem = patchesPerItem(job);
  // Adaptive sampling judges whole patches, even where they reach outside the tile.
  const bounds = settings.noise ? { x: 0, y: 0, width: settings.width, height: settings.height } : rect;

  function patchAt(index: number): Rect {
    const x = (Math.floor(rect.x / ADAPTIVE_PATCH) + (index % columns)) * ADAPTIVE_PATCH;
    const y = (Math.floor(rect.y / ADAPTIVE_PATCH) + Math.floor(index / columns)) * ADAPTIVE_PATCH;
    return overlap({ x, y, width: ADAPTIVE_PATCH, height: ADAPTIVE_PATCH }, bounds);
  }

  function forEachPixel(patch: Rect, visit: (record: number, pixel: number) => void): void {
    const kept = overlap(patch, rect);
    for (let y = kept.y; y < kept.y + kept.height; y++) {
      for (let x = kept.x; x < kept.x + kept.width; x++) {
        visit((y - patch.y) * patch.width + x - patch.x, (y - rect.y) * rect.width + x - rect.x);
      }
    }
  }

  return (item) => {
    let work = 0;
    for (let index = item * perItem; index < Math.min((item + 1) * perItem, columns * rows); index++) {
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
