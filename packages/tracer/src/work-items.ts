// The threads of a process share each job: they take its work items, runs of patches, from a counter.
import { PATCH_PIXELS } from './generated/layouts.js';
import { ADAPTIVE_PATCH, type Rect, type SampleRange } from './settings.js';
import { pixelsIn, type Stripes } from './stripes.js';

/** About a tenth of a millisecond, beside which taking an item costs nothing. */
const MIN_ITEM_SAMPLES = 256;

/** How many squares of the image's grid of patches a rectangle touches, across and down. */
export function patchGrid({ x, y, width, height }: Rect): { columns: number; rows: number } {
  const touched = (start: number, length: number): number =>
    Math.ceil((start + length) / ADAPTIVE_PATCH) - Math.floor(start / ADAPTIVE_PATCH);
  return { columns: touched(x, width), rows: touched(y, height) };
}

export function patchesPerItem({ sampleStart, sampleEnd }: SampleRange): number {
  return Math.ceil(MIN_ITEM_SAMPLES / (PATCH_PIXELS * Math.max(1, sampleEnd - sampleStart)));
}

/** The most threads that a tile, or a share of a display frame, can keep busy. */
export function workItemCount(work: SampleRange & ({ rect: Rect } | { stripes: Stripes })): number {
  if ('stripes' in work) return Math.ceil(pixelsIn(work.stripes) / PATCH_PIXELS / patchesPerItem(work));
  const { columns, rows } = patchGrid(work.rect);
  return Math.ceil((columns * rows) / patchesPerItem(work));
}
