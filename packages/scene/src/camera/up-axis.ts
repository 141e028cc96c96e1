import { Matrix4 } from './math.js';

export type UpAxis = 'y' | 'z';

/**
 * The rotation from upright space, where +y is up and +z the front, to a scene's own. With z up, the front is −y, as in
 * Blender and CAD programs. Its entries are 0 and ±1, so it loses no precision.
 */
export function uprightToScene(up: UpAxis = 'y'): Matrix4 {
  return up === 'y' ? new Matrix4() : new Matrix4().set(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}
