/**
 * A share of a display frame: the same part of every period, where pixels are counted row by row. Each share then sees all
 * of the picture, so that shares of a size cost about the same, and one strided Write delivers it.
 */
export interface Stripes {
  /** In pixels. The last period may reach past the image's end. */
  period: number;
  count: number;
  /** Within a period. */
  start: number;
  end: number;
}

export const pixelsIn = ({ count, start, end }: Stripes): number => count * (end - start);

/** A part of a row of the image, which starts at pixel `index` of a share. */
export interface Run {
  index: number;
  x: number;
  y: number;
  length: number;
}

/** Where a share's pixels from `from` up to `to` lie in the image. */
export function* runsOf(
  stripes: Stripes,
  { width, height }: { width: number; height: number },
  { from = 0, to = pixelsIn(stripes), maxLength = width } = {},
): Generator<Run> {
  const breadth = stripes.end - stripes.start;
  for (let index = from; index < to; ) {
    const across = index % breadth;
    const pixel = ((index - across) / breadth) * stripes.period + stripes.start + across;
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    if (y >= height) return;
    const length = Math.min(to - index, breadth - across, width - x, maxLength);
    yield { index, x, y, length };
    index += length;
  }
}
