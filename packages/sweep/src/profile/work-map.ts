import type { Rect } from '@rayfabric/film';
import type { Profile } from './profile.js';

/** A profile in the form that replay threads share. */
export interface WorkMap extends Omit<Profile, 'work'> {
  /** A summed-area table: entry (x, y) is the work of the rendered pixels above and to the left of that corner. */
  readonly sums: Float64Array;
}

export function workMapOf({ work, ...rest }: Profile): WorkMap {
  const { width, height } = rest.rendered;
  const stride = width + 1;
  const sums = new Float64Array(new SharedArrayBuffer(stride * (height + 1) * Float64Array.BYTES_PER_ELEMENT));
  for (let y = 0; y < height; y++) {
    let row = 0;
    for (let x = 0; x < width; x++) {
      row += work[y * width + x];
      sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1] + row;
    }
  }
  return { ...rest, sums };
}

/** The work of all the samples in a rectangle of the frame. A rendered pixel's is spread evenly over what it covers. */
export function workIn(map: WorkMap, { x, y, width, height }: Rect): number {
  const { frame, rendered } = map;
  const before = (right: number, bottom: number): number =>
    workBefore(map, (right * rendered.width) / frame.width, (bottom * rendered.height) / frame.height);
  const work = before(x + width, y + height) - before(x, y + height) - before(x + width, y) + before(x, y);
  return (
    (Math.max(0, work) * frame.width * frame.height * frame.spp) / (rendered.width * rendered.height * rendered.spp)
  );
}

/** Between corners, bilinear interpolation of the table is exact. */
function workBefore({ sums, rendered }: WorkMap, x: number, y: number): number {
  const column = Math.min(Math.floor(x), rendered.width - 1);
  const row = Math.min(Math.floor(y), rendered.height - 1);
  const along = (at: number): number => sums[at] + (x - column) * (sums[at + 1] - sums[at]);
  const above = along(row * (rendered.width + 1) + column);
  return above + (y - row) * (along((row + 1) * (rendered.width + 1) + column) - above);
}
