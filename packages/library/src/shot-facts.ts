import type { ShotFacts } from '@rayfabric/film';
import type { FlatCamera } from '@rayfabric/scene';
import type { Shot } from './scene/open-scene.js';

type Row = readonly number[];

/** For the header of a multilayer EXR. */
export function factsOf({ camera, names }: Shot, { width, height }: { width: number; height: number }): ShotFacts {
  const [x, y, z] = toCamera(camera);
  const one = [0, 0, 0, 1];
  const w = camera.projection === 'perspective' ? z : one;
  const fromCentre = (row: Row, shift: number, extent: number): Row =>
    row.map((value, column) => 0.5 * w[column] + (value - shift * w[column]) / extent);
  const across = fromCentre(x, camera.shift[0], (2 * camera.halfHeight * width) / height);
  const down = fromCentre(y, camera.shift[1], -2 * camera.halfHeight);
  // Depth is given so that the matrix has an inverse.
  const depth = w === z ? z.map((value, column) => value - one[column]) : z;
  return {
    width,
    height,
    names,
    worldToCamera: byColumns([x, y, z, one]),
    worldToNdc: byColumns([across, down, depth, w]),
  };
}

/** The rows that give a point's distance to the right, up and forward. */
function toCamera({ matrix }: FlatCamera): Row[] {
  return [1, 1, -1].map((sign, axis) => {
    const direction = matrix.slice(4 * axis, 4 * axis + 3).map((value) => sign * value);
    return [...direction, -direction.reduce((sum, value, index) => sum + value * matrix[12 + index], 0)];
  });
}

const byColumns = (rows: Row[]): number[] => [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column]));
