import { MathUtils, Vector3 } from 'three';
import type { EnvironmentMap } from '../flat-scene.js';
import { paintSky } from './sky-map.js';

/** Round softboxes: a key, a fill and a rim. All stay out of the automatic camera's view, which looks down and to −z. */
const SOFTBOXES = [
  { toward: new Vector3(-0.55, 0.65, 0.55).normalize(), edgeCosine: 0.92, radiance: 4.6 },
  { toward: new Vector3(0.85, 0.3, 0.45).normalize(), edgeCosine: 0.93, radiance: 1.5 },
  { toward: new Vector3(0.25, 0.85, -0.5).normalize(), edgeCosine: 0.96, radiance: 3 },
];
const FLOOR_RADIANCE = 0.2;
const CEILING_RADIANCE = 0.5;

let map: EnvironmentMap | undefined;

/** Neutral grey, and bright enough that a white surface facing the key light comes out just under 1. */
export function studioSky(): EnvironmentMap {
  map ??= paintSky(128, 64, (direction, rgb, offset) => {
    let radiance = MathUtils.lerp(FLOOR_RADIANCE, CEILING_RADIANCE, MathUtils.smoothstep(direction.y, -0.8, 0.5));
    for (const { toward, edgeCosine, radiance: peak } of SOFTBOXES) {
      radiance += peak * MathUtils.smoothstep(direction.dot(toward), edgeCosine, (1 + edgeCosine) / 2);
    }
    rgb.fill(radiance, offset, offset + 3);
  });
  return map;
}
