import { ADAPTIVE_PATCH, type Rect } from '../settings.js';
import { patchGrid } from '../work-items.js';
import type { TileJob } from './job.js';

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

/** The patches that cover a tile, row by row. */
export function tilePatches({ rect, settings }: TileJob) {
  const { columns, rows } = patchGrid(rect);
  // Adaptive sampling judges whole patches, even where they reach outside the tile.
  const bounds = settings.noise ? { x: 0, y: 0, width: settings.width, height: settings.height } : rect;

  function patchAt(index: number): Rect {
    const x = (Math.floor(rect.x / ADAPTIVE_PATCH) + (index % columns)) * ADAPTIVE_PATCH;
    const y = (Math.floor(rect.y / ADAPTIVE_PATCH) + Math.floor(index / columns)) * ADAPTIVE_PATCH;
    return overlap({ x, y, width: ADAPTIVE_PATCH, height: ADAPTIVE_PATCH }, bounds);
  }

  /** Those that the tile keeps, by their places in the patch and in the tile. */
  function forEachPixel(patch: Rect, visit: (record: number, pixel: number) => void): void {
    const kept = overlap(patch, rect);
    for (let y = kept.y; y < kept.y + kept.height; y++) {
      for (let x = kept.x; x < kept.x + kept.width; x++) {
        visit((y - patch.y) * patch.width + x - patch.x, (y - rect.y) * rect.width + x - rect.x);
      }
    }
  }

  return { count: columns * rows, patchAt, forEachPixel };
}
