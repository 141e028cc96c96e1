import type { Rect } from '@rayfabric/film';
import { ADAPTIVE_PATCH } from '@rayfabric/tracer';

export const areaOf = (rect: Rect): number => rect.width * rect.height;

export function contains(outer: Rect, inner: Rect): boolean {
  return (
    inner.x >= outer.x &&
    inner.y >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

/**
 * The squares of a grid aligned to the image, clipped to the region, in rings from its centre. The subject is usually
 * there and costs the most, and a frame ends soonest when its costly tiles start first.
 */
export function* cellsFromCentre(region: Rect, side: number): Generator<Rect> {
  const right = region.x + region.width;
  const bottom = region.y + region.height;
  const [firstColumn, lastColumn] = [Math.floor(region.x / side), Math.floor((right - 1) / side)];
  const [firstRow, lastRow] = [Math.floor(region.y / side), Math.floor((bottom - 1) / side)];
  const centreColumn = (firstColumn + lastColumn) >> 1;
  const centreRow = (firstRow + lastRow) >> 1;

  for (let ring = 0; ring <= Math.max(lastColumn - centreColumn, lastRow - centreRow); ring++) {
    for (let row = Math.max(firstRow, centreRow - ring); row <= Math.min(lastRow, centreRow + ring); row++) {
      const step = Math.abs(row - centreRow) === ring ? 1 : 2 * ring;
      for (let column = centreColumn - ring; column <= centreColumn + ring; column += step) {
        if (column < firstColumn || column > lastColumn) continue;
        const x = Math.max(region.x, column * side);
        const y = Math.max(region.y, row * side);
        yield { x, y, width: Math.min(right, (column + 1) * side) - x, height: Math.min(bottom, (row + 1) * side) - y };
      }
    }
  }
}

/** The same squares along a Hilbert curve, so that any stretch of them lies together. */
export function cellsInHilbertOrder(region: Rect, side: number): Rect[] {
  const gridSide = 2 ** Math.ceil(Math.log2(Math.max(region.x + region.width, region.y + region.height) / side + 1));
  return [...cellsFromCentre(region, side)]
    .map((cell) => ({ cell, index: hilbertIndex(Math.floor(cell.x / side), Math.floor(cell.y / side), gridSide) }))
    .sort((a, b) => a.index - b.index)
    .map(({ cell }) => cell);
}

/** The curve goes through the quadrants of a square in turn, and is mirrored in a diagonal in the first and the last. */
function hilbertIndex(x: number, y: number, side: number): number {
  if (side === 1) return 0;
  const half = side / 2;
  const [u, v] = [x % half, y % half];
  if (y >= half) return (x < half ? 1 : 2) * half * half + hilbertIndex(u, v, half);
  return x < half ? hilbertIndex(v, u, half) : 3 * half * half + hilbertIndex(half - 1 - v, half - 1 - u, half);
}

/** Cuts the longer side on a boundary between adaptive sampling's patches; undefined if the rectangle is too small. */
export function halve({ x, y, width, height }: Rect): [Rect, Rect] | undefined {
  const across = width > height;
  const [start, length] = across ? [x, width] : [y, height];
  const cut = Math.round((start + length / 2) / ADAPTIVE_PATCH) * ADAPTIVE_PATCH - start;
  if (length <= ADAPTIVE_PATCH || cut <= 0 || cut >= length) return undefined;
  return across
    ? [
        { x, y, width: cut, height },
        { x: x + cut, y, width: width - cut, height },
      ]
    : [
        { x, y, width, height: cut },
        { x, y: y + cut, width, height: height - cut },
      ];
}

/** How many samples each pixel of a region holds, row by row. A `Frame` is one. */
export interface SampleCounts extends Rect {
  readonly samples: Uint32Array;
}

export const sampleTotal = ({ samples }: SampleCounts): number => samples.reduce((sum, count) => sum + count, 0);

export interface EvenRect {
  rect: Rect;
  samples: number;
}

/** Divides a rectangle into ones whose pixels all hold the same number of samples. */
export function evenRects(counts: SampleCounts, within: Rect): EvenRect[] {
  const found: EvenRect[] = [];
  const right = within.x + within.width;
  let above = new Map<number, EvenRect>();
  for (let y = within.y; y < within.y + within.height; y++) {
    const rowStart = (y - counts.y) * counts.width - counts.x;
    const row = new Map<number, EvenRect>();
    for (let x = within.x, end = x; x < right; x = end) {
      const samples = counts.samples[rowStart + x];
      while (end < right && counts.samples[rowStart + end] === samples) end++;
      let run = above.get(x);
      if (run?.samples === samples && run.rect.width === end - x) {
        run.rect.height++;
      } else {
        run = { rect: { x, y, width: end - x, height: 1 }, samples };
        found.push(run);
      }
      row.set(x, run);
    }
    above = row;
  }
  return found;
}
