import type { FlatScene, Vector } from '@rayfabric/scene';
import { affineAt, determinant, inverse, normalMatrix, subtract, transform } from './affine.js';
import { type Arrangement, triangleCount } from './arrangement.js';
import { meshOrigin } from './origin.js';
import type { Packing } from './packing.js';

/** The kernel's `Instance`, in 32-bit words. */
const INSTANCE_WORDS = 52;
const HANDEDNESS = 4;
const NUMBER = 5;
const COLOR = 8;
const TRANSLATION = 12;
const MATRICES = 16;

export const INSTANCE_BYTES = 4 * INSTANCE_WORDS;

/** `firstEmitter` is that of each group's first copy. */
export function packInstances(
  scene: FlatScene,
  { merged, shared, geometries }: Arrangement,
  origin: Vector,
  firstEmitter: Int32Array,
): Packing {
  const copies = merged.concat(shared);
  const words = copies.length * INSTANCE_WORDS;
  const meshOrigins = scene.meshes.map(meshOrigin);
  return {
    byteLength: 4 * words,
    write({ buffer, byteOffset }: Uint8Array): void {
      const integers = new Int32Array(buffer, byteOffset, words);
      const floats = new Float32Array(buffer, byteOffset, words);
      copies.forEach(({ group, copy }, number) => {
        const { mesh, material, matrices, colors } = scene.instances[group];
        const at = number * INSTANCE_WORDS;
        const isMerged = number < merged.length;
        const emitter = firstEmitter[group] < 0 ? -1 : firstEmitter[group] + copy * triangleCount(scene.meshes[mesh]);
        const toWorld = affineAt(matrices, copy);
        const { linear } = toWorld;
        integers.set([material, mesh, isMerged ? -1 : (geometries.get(mesh) ?? -1), emitter], at);
        integers[at + NUMBER] = number;
        floats[at + HANDEDNESS] = determinant(linear) < 0 ? -1 : 1;
        floats.fill(1, at + COLOR, at + COLOR + 4);
        if (colors) floats.set(colors.subarray(3 * copy, 3 * copy + 3), at + COLOR);
        floats.set(subtract(transform(toWorld, meshOrigins[mesh]), origin), at + TRANSLATION);
        // No ray enters a merged instance's space, and it may have no inverse.
        const columns = [...linear, ...(isMerged ? linear : inverse(linear)), ...normalMatrix(linear)];
        for (const [i, column] of columns.entries()) floats.set(column, at + MATRICES + 4 * i);
      });
    },
  };
}
