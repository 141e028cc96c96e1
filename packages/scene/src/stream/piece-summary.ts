import { Box3 } from 'three';
import type { MeshSummary } from '../flat-scene.js';
import { areaOfTriangles } from '../flatten/area.js';
import { sequence } from '../flatten/triangles.js';
import type { Piece } from './piece.js';

/** Half of the directions from a cube's middle to its faces, edges and corners. */
const AXES = Array.from({ length: 13 }, (_, n) => [n % 3, Math.floor(n / 3) % 3, Math.floor(n / 9)].map((k) => k - 1));

export function summaryOf({ attributes, indices }: Piece): MeshSummary {
  const positions = attributes.position.values;
  const corners = indices ?? sequence(positions.length / 3);
  const outline = extremePoints(positions);
  const { min, max } = new Box3().setFromArray(outline);
  const { total, facing } = areaOfTriangles(positions, corners);
  return {
    triangles: corners.length / 3,
    vertices: positions.length / 3,
    bounds: { min: min.toArray(), max: max.toArray() },
    outline,
    area: total,
    facing: facing.toArray(),
  };
}

function extremePoints(positions: Float32Array): number[] {
  const extremes = new Set(AXES.flatMap(([x, y, z]) => extremesAlong(positions, x, y, z)));
  return [...extremes].flatMap((at) => [...positions.subarray(at, at + 3)]);
}

/** Where the lowest and the highest point begin. */
function extremesAlong(points: Float32Array, x: number, y: number, z: number): number[] {
  let [least, most, lowest, highest] = [Infinity, -Infinity, 0, 0];
  for (let at = 0; at < points.length; at += 3) {
    const along = points[at] * x + points[at + 1] * y + points[at + 2] * z;
    if (along < least) {
      least = along;
      lowest = at;
    }
    if (along > most) {
      most = along;
      highest = at;
    }
  }
  return [lowest, highest];
}
