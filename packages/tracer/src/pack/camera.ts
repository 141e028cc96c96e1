import type { FlatCamera, Vector } from '@rayfabric/scene';
import { CAMERA } from '../generated/layouts.js';
import { affineAt, subtract } from './affine.js';
import { type Packing, viewOf } from './packing.js';

export function packCamera(camera: FlatCamera, origin: Vector): Packing {
  const { linear, translation } = affineAt(camera.matrix, 0);
  const [x, y, z] = linear;
  const [shiftX, shiftY] = camera.shift;
  const isOrthographic = camera.projection === 'orthographic';
  const fields = { ...camera, x, y, z, position: subtract(translation, origin), shiftX, shiftY, isOrthographic };
  return { byteLength: CAMERA.bytes, write: (target) => CAMERA.write(viewOf(target), 0, fields) };
}
