import { cryptomatteId } from '@rayfabric/film/cryptomatte';
import type { FlatScene, Vector } from '@rayfabric/scene';
import { INSTANCE } from '../generated/layouts.js';
import { affineAt, determinant, inverse, normalMatrix, subtract, transform } from './affine.js';
import { type Arrangement, triangleCount } from './arrangement.js';
import { meshOrigin } from './origin.js';
import { type Packing, viewOf } from './packing.js';

/** `firstEmitter` is that of each group's first copy. */
export function packInstances(
  scene: FlatScene,
  { merged, shared, geometries }: Arrangement,
  origin: Vector,
  firstEmitter: Int32Array,
): Packing {
  const copies = merged.concat(shared);
  const meshOrigins = scene.meshes.map(meshOrigin);
  return {
    byteLength: copies.length * INSTANCE.bytes,
    write(target: Uint8Array): void {
      const view = viewOf(target);
      // The copies of an instanced mesh follow one another, and share its name.
      let object = { name: '', id: 0 };
      copies.forEach(({ group, copy }, number) => {
        const { mesh, material, matrices, colors, names } = scene.instances[group];
        const name = names?.[copy] ?? '';
        if (name !== object.name) object = { name, id: name ? cryptomatteId(name) : 0 };
        const isMerged = number < merged.length;
        const emitter = firstEmitter[group] < 0 ? -1 : firstEmitter[group] + copy * triangleCount(scene.meshes[mesh]);
        const toWorld = affineAt(matrices, copy);
        const { linear } = toWorld;
        // No ray enters a merged instance's space, and it may have no inverse.
        const toObject = isMerged ? linear : inverse(linear);
        const normalToWorld = normalMatrix(linear);
        INSTANCE.write(view, number * INSTANCE.bytes, {
          material,
          mesh,
          geometry: isMerged ? -1 : (geometries.get(mesh) ?? -1),
          firstEmitter: emitter,
          handedness: determinant(linear) < 0 ? -1 : 1,
          number,
          id: object.id,
          color: colors ? [colors[3 * copy], colors[3 * copy + 1], colors[3 * copy + 2], 1] : [1, 1, 1, 1],
          translation: subtract(transform(toWorld, meshOrigins[mesh]), origin),
          toWorldX: linear[0],
          toWorldY: linear[1],
          toWorldZ: linear[2],
          toObjectX: toObject[0],
          toObjectY: toObject[1],
          toObjectZ: toObject[2],
          normalToWorldX: normalToWorld[0],
          normalToWorldY: normalToWorld[1],
          normalToWorldZ: normalToWorld[2],
        });
      });
    },
  };
}
