import { Box3, Vector3 } from 'three';
import type { ModelShape } from '../camera/camera-setup.js';
import type { Model } from '../flat-scene.js';
import { areaOf } from './area.js';
import { boundsOf, boxOfMesh, MAX_VISITED_VERTICES } from './bounds.js';

/** An outline keeps the farthest vertex in each direction from the middle: one for each cell of a cube map this wide. */
const OUTLINE_GRID = 64;
const MAX_OUTLINE_POINTS = 6 * OUTLINE_GRID * OUTLINE_GRID;

/** Points in a mesh's space, and the matrices of its copies. */
interface PointSet {
  points: Float32Array;
  matrices: Float64Array;
}

/** `poses` is the model at each instant that must fit. One with no size counts as a cube. */
export function shapeOf(poses: readonly Model[]): ModelShape {
  const box = poses.reduce((union, pose) => union.union(boundsOf(pose)), new Box3());
  if (box.isEmpty() || box.min.equals(box.max)) {
    box.set(new Vector3(-1, -1, -1), new Vector3(1, 1, 1));
    return {
      bounds: { min: [-1, -1, -1], max: [1, 1, 1] },
      outline: new Float64Array(cornersOf(box)),
      facing: [0, 0, 0],
    };
  }
  const [{ meshes, instances }] = poses;
  const facing = instances.reduce((sum, batch) => sum.add(areaOf(meshes, batch).facing), new Vector3());
  const sets = poses.flatMap(pointSetsOf);
  const count = sets.reduce((sum, { points, matrices }) => sum + (points.length / 3) * (matrices.length / 16), 0);
  return {
    bounds: { min: box.min.toArray(), max: box.max.toArray() },
    outline: count <= MAX_OUTLINE_POINTS ? allPoints(sets, count) : farthestPoints(sets, box),
    facing: facing.toArray(),
  };
}

function pointSetsOf({ meshes, instances }: Model): PointSet[] {
  let budget = MAX_VISITED_VERTICES;
  return instances.map(({ mesh, matrices }) => {
    const { stored } = meshes[mesh];
    const positions = stored ? Float32Array.from(stored.outline) : meshes[mesh].positions;
    // Only further copies are charged, so every mesh is visited at least once.
    const cost = (positions.length / 3) * (matrices.length / 16 - 1);
    if (cost > budget) return { points: cornersOf(boxOfMesh(meshes[mesh])), matrices };
    budget -= cost;
    return { points: positions, matrices };
  });
}

function cornersOf({ min, max }: Box3): Float32Array {
  return Float32Array.from({ length: 8 * 3 }, (_, i) =>
    ((Math.floor(i / 3) >> (i % 3)) & 1 ? max : min).getComponent(i % 3),
  );
}

function forEachPoint(sets: readonly PointSet[], visit: (x: number, y: number, z: number) => void): void {
  for (const { points: p, matrices: m } of sets) {
    for (let at = 0; at < m.length; at += 16) {
      for (let i = 0; i < p.length; i += 3) {
        visit(
          m[at] * p[i] + m[at + 4] * p[i + 1] + m[at + 8] * p[i + 2] + m[at + 12],
          m[at + 1] * p[i] + m[at + 5] * p[i + 1] + m[at + 9] * p[i + 2] + m[at + 13],
          m[at + 2] * p[i] + m[at + 6] * p[i + 1] + m[at + 10] * p[i + 2] + m[at + 14],
        );
      }
    }
  }
}

function allPoints(sets: readonly PointSet[], count: number): Float64Array {
  const points = new Float64Array(3 * count);
  let next = 0;
  forEachPoint(sets, (x, y, z) => {
    points[next++] = x;
    points[next++] = y;
    points[next++] = z;
  });
  return points;
}

/** Directions and distances are taken with the bounds stretched to a cube, so that a long model uses every cell too. */
function farthestPoints(sets: readonly PointSet[], box: Box3): Float64Array {
  const middle = box.getCenter(new Vector3());
  const scale = new Vector3().fromArray(
    box
      .getSize(new Vector3())
      .toArray()
      .map((side) => (side > 0 ? 1 / side : 0)),
  );
  const points = new Float64Array(3 * MAX_OUTLINE_POINTS);
  const distances = new Float64Array(MAX_OUTLINE_POINTS);
  forEachPoint(sets, (x, y, z) => {
    const u = (x - middle.x) * scale.x;
    const v = (y - middle.y) * scale.y;
    const w = (z - middle.z) * scale.z;
    const cell = cubeMapCell(u, v, w);
    const squared = u * u + v * v + w * w;
    if (squared <= distances[cell]) return;
    distances[cell] = squared;
    points[3 * cell] = x;
    points[3 * cell + 1] = y;
    points[3 * cell + 2] = z;
  });
  let kept = 0;
  for (let cell = 0; cell < MAX_OUTLINE_POINTS; cell++) {
    if (distances[cell] > 0) points.copyWithin(3 * kept++, 3 * cell, 3 * cell + 3);
  }
  return points.slice(0, 3 * kept);
}

function cubeMapCell(x: number, y: number, z: number): number {
  if (Math.abs(x) >= Math.abs(y) && Math.abs(x) >= Math.abs(z)) return cellOnFace(0, x, y, z);
  return Math.abs(y) >= Math.abs(z) ? cellOnFace(2, y, z, x) : cellOnFace(4, z, x, y);
}

function cellOnFace(firstFace: number, along: number, u: number, v: number): number {
  const half = (OUTLINE_GRID - 0.001) / 2;
  const scale = half / along;
  const face = along > 0 ? firstFace : firstFace + 1;
  return (face * OUTLINE_GRID + ((half + u * scale) | 0)) * OUTLINE_GRID + ((half + v * scale) | 0);
}
