import type { Vector3 } from 'three';
import type { EnvironmentMap } from '../flat-scene.js';
import { LIMITS } from '../limits.js';
import { paintSky } from './sky-map.js';

/** Resamples a CubeTexture's faces (+x, −x, +y, −y, +z, −z, each top row first) as one equirectangular map. */
export function unfoldCube(faces: readonly EnvironmentMap[]): EnvironmentMap {
  const height = Math.min(2 * faces[0].width, Math.sqrt(LIMITS.environmentPixels / 2));
  return paintSky(2 * height, height, (direction, rgb, offset) => {
    const [face, right, down] = pointOnCube(direction);
    sample(faces[face], right, down, rgb, offset);
  });
}

/** A face, and where on it, from −1 to 1. These are OpenGL's cube map axes, in which three mirrors x. */
function pointOnCube({ x, y, z }: Vector3): [face: number, right: number, down: number] {
  const reach = Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
  if (Math.abs(x) === reach) return [x < 0 ? 0 : 1, z / x, -y / reach];
  if (Math.abs(y) === reach) return [y > 0 ? 2 : 3, -x / reach, z / y];
  return [z > 0 ? 4 : 5, -x / z, -y / reach];
}

/** Bilinear, and clamped to the face. */
function sample(face: EnvironmentMap, right: number, down: number, rgb: Float32Array, offset: number): void {
  const { width, height } = face;
  const x = Math.max(0, ((right + 1) * width - 1) / 2);
  const y = Math.max(0, ((down + 1) * height - 1) / 2);
  for (let corner = 0; corner < 4; corner++) {
    const column = Math.floor(x) + (corner & 1);
    const row = Math.floor(y) + (corner >> 1);
    const weight = (1 - Math.abs(x - column)) * (1 - Math.abs(y - row));
    const at = 3 * (Math.min(row, height - 1) * width + Math.min(column, width - 1));
    for (let channel = 0; channel < 3; channel++) rgb[offset + channel] += weight * face.rgb[at + channel];
  }
}
