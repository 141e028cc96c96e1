import { type Matrix4, Vector3 } from './math.js';

/** A shape as its support function: the greatest `direction · point` over its points, or −∞ if it has none. */
export type Extent = (direction: Vector3) => number;

const TURNTABLE_SIDES = 16;

/** The greatest product of (x, y, z) with any of the packed points. */
export function reachOf(points: Float32Array | Float64Array, x: number, y: number, z: number): number {
  let reach = -Infinity;
  for (let i = 0; i < points.length; i += 3) {
    const along = points[i] * x + points[i + 1] * y + points[i + 2] * z;
    if (along > reach) reach = along;
  }
  return reach;
}

/** The extent of packed points, for directions in the space that `toPoints` rotates into theirs. */
export function extentOfPoints(points: Float64Array, toPoints: Matrix4): Extent {
  return (direction) => reachOf(points, ...direction.clone().applyMatrix4(toPoints).toArray());
}

/** An upright cylinder that holds the shape however it turns about the vertical through `pivot`. */
export function sweptAbout(extent: Extent, pivot: Vector3): Extent {
  const [top, bottom] = [extent(new Vector3(0, 1, 0)), -extent(new Vector3(0, -1, 0))];
  const reaches = Array.from({ length: TURNTABLE_SIDES }, (_, side) => {
    const outward = new Vector3().setFromCylindricalCoords(1, (2 * Math.PI * side) / TURNTABLE_SIDES, 0);
    return extent(outward) - outward.dot(pivot);
  });
  const radius = Math.max(...reaches) / Math.cos(Math.PI / TURNTABLE_SIDES);
  return ({ x, y, z }) => x * pivot.x + z * pivot.z + radius * Math.sqrt(x * x + z * z) + y * (y > 0 ? top : bottom);
}
