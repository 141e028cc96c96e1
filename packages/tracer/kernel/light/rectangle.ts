import { lights, placeOf } from './lights';
import type { LightSample } from './sample';
import { triangleAt } from './tree';

// A rectangle light has no surface to stop a ray, so it is not in the scene's geometry. Paths look for it here instead:
// by light sampling alone its sharp reflections would be noise, and a mirror would not show it.

/** @inline */
export function rectangleHalves(): u32 {
  return lights.rectangleHalves;
}

/**
 * If a ray goes through this half of a rectangle light within `reach`, fills in the sample's radiance and distance and
 * gives the half's emitter number. Otherwise gives −1.
 */
export function crossRectangleHalf(sample: LightSample, half: u32, origin: v128, direction: v128, reach: f32): i32 {
  const emitter = lights.firstRectangleHalf + <i32>half;
  if (placeOf(emitter) === 0) return -1;
  const triangle = triangleAt(placeOf(emitter));
  sample.distance = triangle.distanceAlong(origin, direction);
  sample.radiance = triangle.radiance;
  return sample.distance < reach ? emitter : -1;
}
