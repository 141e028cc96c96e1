import type { BytePixels } from './pixels.js';

/**
 * three takes a bump map's slope from one pixel of the screen to the next, so its bumps deepen with distance. Ours are
 * as three draws them when the map spans this many pixels.
 */
const SPAN_PIXELS = 512;
/** How far the mean of a normal map's red and green may stray from flat, and the least mean of its blue. */
const NORMAL_MAP = { lean: 32, blue: 192 };

/**
 * The tangent-space normal map of a bump map, whose red is height. Row 0 is at v = 0 in both. OBJ exporters put normal
 * maps where bump maps belong, so a picture that is plainly one is only scaled.
 */
export function normalsOfBumps(bumps: BytePixels, bumpScale: number): BytePixels {
  const { width, height } = bumps;
  const normalAt = isNormalMap(bumps) ? storedNormal : normalOfHeights;
  const rgba = new Uint8ClampedArray(4 * width * height).fill(255);
  const normal = new Float64Array(3);
  for (let row = 0, at = 0; row < height; row++) {
    for (let column = 0; column < width; column++, at += 4) {
      normalAt(bumps, column, row, normal);
      normal[0] *= bumpScale;
      normal[1] *= bumpScale;
      const length = Math.sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
      for (let axis = 0; axis < 3; axis++) rgba[at + axis] = 127.5 * (normal[axis] / length + 1);
    }
  }
  return { width, height, data: new Uint8Array(rgba.buffer) };
}

function isNormalMap({ width, height, data }: BytePixels): boolean {
  const [red, green, blue] = [0, 1, 2].map((channel) => {
    let sum = 0;
    for (let at = channel; at < data.length; at += 4) sum += data[at];
    return sum / (width * height);
  });
  return blue > NORMAL_MAP.blue && Math.max(Math.abs(red - 127.5), Math.abs(green - 127.5)) < NORMAL_MAP.lean;
}

function storedNormal({ width, data }: BytePixels, column: number, row: number, normal: Float64Array): void {
  for (let axis = 0; axis < 3; axis++) normal[axis] = data[4 * (row * width + column) + axis] / 127.5 - 1;
}

/** Central differences, one-sided at the edges, which suits every wrap mode. */
function normalOfHeights({ width, height, data }: BytePixels, column: number, row: number, normal: Float64Array): void {
  const left = Math.max(column - 1, 0);
  const right = Math.min(column + 1, width - 1);
  const below = Math.max(row - 1, 0);
  const above = Math.min(row + 1, height - 1);
  const risePerColumn = (data[4 * (row * width + right)] - data[4 * (row * width + left)]) / (right - left || 1);
  const risePerRow = (data[4 * (above * width + column)] - data[4 * (below * width + column)]) / (above - below || 1);
  normal[0] = (-risePerColumn * width) / (255 * SPAN_PIXELS);
  normal[1] = (-risePerRow * height) / (255 * SPAN_PIXELS);
  normal[2] = 1;
}
