import type { FlatCamera, FlatScene, Vector } from '@rayfabric/scene';
import { CAMERA, MOTION } from '../generated/layouts.js';
import { affineAt, inverse, subtract, transform } from './affine.js';
import type { Arrangement } from './arrangement.js';
import { packCamera } from './camera.js';
import { type Packing, viewOf } from './packing.js';

const ZERO: Vector = [0, 0, 0];
const IDENTITY = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
] as const;

/** For motion vectors: the next frame's camera, and then the kernel's `Motion` for each instance. */
export function packNextFrame(
  scene: FlatScene,
  camera: FlatCamera,
  { merged, shared }: Arrangement,
  origin: Vector,
): Packing {
  const copies = merged.concat(shared);
  return {
    byteLength: CAMERA.bytes + copies.length * MOTION.bytes,
    write(target: Uint8Array): void {
      packCamera(camera, origin).write(target);
      const view = viewOf(target);
      copies.forEach(({ group, copy }, number) => {
        const { matrices, nextMatrices = matrices } = scene.instances[group];
        const [now, next] = [affineAt(matrices, copy), affineAt(nextMatrices, copy)];
        const toObject = { linear: inverse(now.linear), translation: ZERO };
        // A transform that flattens its mesh cannot be undone, so only its translation counts.
        const isKnown = toObject.linear.flat().every(Number.isFinite) && String(now.linear) !== String(next.linear);
        const turn = (axis: Vector): Vector =>
          isKnown ? transform({ ...next, translation: ZERO }, transform(toObject, axis)) : axis;
        const [x, y, z] = IDENTITY.map(turn);
        const translation = subtract(subtract(next.translation, origin), turn(subtract(now.translation, origin)));
        MOTION.write(view, CAMERA.bytes + number * MOTION.bytes, { x, y, z, translation });
      });
    },
  };
}
