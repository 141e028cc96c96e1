import type { FlatCamera, Vector } from '@rayfabric/scene';
import { affineAt, subtract } from './affine.js';
import type { Packing } from './packing.js';

/** The kernel's `Camera`. */
export function packCamera(camera: FlatCamera, origin: Vector): Packing {
  const { linear, translation } = affineAt(camera.matrix, 0);
  const floats = [
    ...[...linear, subtract(translation, origin)].flatMap((column) => [...column, 0]),
    camera.halfHeight,
    ...camera.shift,
    camera.near,
    camera.apertureRadius,
    camera.focusDistance,
    camera.projection === 'orthographic' ? 1 : 0,
  ];
  return {
    byteLength: 4 * floats.length,
    write: ({ buffer, byteOffset }) => new Float32Array(buffer, byteOffset, floats.length).set(floats),
  };
}
