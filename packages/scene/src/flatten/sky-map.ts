import { Vector3 } from 'three';
import type { EnvironmentMap } from '../flat-scene.js';

/** Makes a map by asking for the radiance from the middle of each pixel. `paint` writes rgb at `offset`. */
export function paintSky(
  width: number,
  height: number,
  paint: (direction: Vector3, rgb: Float32Array, offset: number) => void,
): EnvironmentMap {
  const rgb = new Float32Array(width * height * 3);
  const azimuths = Array.from({ length: width }, (_, column) => 2 * Math.PI * ((column + 0.5) / width - 0.5));
  const [cosines, sines] = [azimuths.map(Math.cos), azimuths.map(Math.sin)];
  const direction = new Vector3();
  for (let row = 0; row < height; row++) {
    const polar = (Math.PI * (row + 0.5)) / height;
    const [y, radius] = [Math.cos(polar), Math.sin(polar)];
    for (let column = 0; column < width; column++) {
      paint(direction.set(radius * cosines[column], y, radius * sines[column]), rgb, 3 * (row * width + column));
    }
  }
  return { width, height, rgb };
}
