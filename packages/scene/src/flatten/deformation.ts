import { type BufferGeometry, Matrix4, type Mesh, type SkinnedMesh } from 'three';
import { type Attribute, floatsOf } from './attributes.js';
import { is } from './objects.js';
import type { Pose } from './pose.js';

/** How a mesh is bent at one instant. */
export interface Deformation {
  morphWeights: readonly number[];
  /** Rest space to the mesh's object space: 16 numbers a joint. Empty without a skin. */
  joints: Float32Array;
}

/** Joint and weight attributes. three draws with the first four joints of a vertex, and loads glTF's next four too. */
const INFLUENCES = [
  ['skinIndex', 'skinWeight'],
  ['joints_1', 'weights_1'],
] as const;

export function deformationOf(mesh: Mesh, morphWeights: readonly number[], pose: Pose): Deformation | undefined {
  const isSkinned = is<SkinnedMesh>(mesh, 'isSkinnedMesh') && mesh.skeleton && mesh.geometry.attributes.skinWeight;
  if (!isSkinned && !morphWeights.some((weight) => weight !== 0)) return undefined;
  return { morphWeights, joints: isSkinned ? jointMatrices(mesh as SkinnedMesh, pose) : new Float32Array() };
}

function jointMatrices(mesh: SkinnedMesh, pose: Pose): Float32Array {
  const { bones, boneInverses } = mesh.skeleton;
  const toObject = mesh.bindMode === 'detached' ? mesh.bindMatrix : pose.world(mesh);
  const fromWorld = new Matrix4().copy(toObject).invert();
  const joints = new Float32Array(16 * bones.length);
  const joint = new Matrix4();
  bones.forEach((bone, i) => {
    joint.multiplyMatrices(fromWorld, pose.world(bone)).multiply(boneInverses[i]).multiply(mesh.bindMatrix);
    joint.toArray(joints, 16 * i);
  });
  return joints;
}

/** Adds the weighted morph targets of one attribute to `values`, in place. */
export function morph(
  values: Float32Array,
  size: number,
  geometry: BufferGeometry,
  name: string,
  weights: readonly number[],
): void {
  const targets = (geometry.morphAttributes as Record<string, Attribute[] | undefined>)[name] ?? [];
  const rest = geometry.morphTargetsRelative || targets.length === 0 ? undefined : values.slice();
  targets.forEach((target, index) => {
    // GLTFLoader stands the attribute itself in for a target that leaves it alone.
    if (!weights[index] || target === geometry.attributes[name]) return;
    const moved = floatsOf(target, size, true, rest ? 1 : 0);
    const length = Math.min(values.length, moved.length);
    for (let i = 0; i < length; i++) values[i] += weights[index] * (moved[i] - (rest?.[i] ?? 0));
  });
}

/** Moves points (w = 1) or directions (w = 0) with their joints, in place. */
export function skin(
  values: Float32Array,
  size: number,
  w: number,
  geometry: BufferGeometry,
  joints: Float32Array,
): void {
  const sets = INFLUENCES.filter((names) => names.every((name) => geometry.attributes[name])).map((names) =>
    names.map((name) => floatsOf(geometry.attributes[name], 4, true)),
  );
  for (let vertex = 0, at = 0; at < values.length; vertex++, at += size) {
    const [x, y, z] = [values[at], values[at + 1], values[at + 2]];
    let [sumX, sumY, sumZ, total] = [0, 0, 0, 0];
    for (const [indices, weights] of sets) {
      for (let i = 4 * vertex; i < 4 * vertex + 4; i++) {
        const weight = weights[i];
        if (weight === 0) continue;
        const m = 16 * indices[i];
        sumX += weight * (joints[m] * x + joints[m + 4] * y + joints[m + 8] * z + joints[m + 12] * w);
        sumY += weight * (joints[m + 1] * x + joints[m + 5] * y + joints[m + 9] * z + joints[m + 13] * w);
        sumZ += weight * (joints[m + 2] * x + joints[m + 6] * y + joints[m + 10] * z + joints[m + 14] * w);
        total += weight;
      }
    }
    if (total === 0) continue;
    // A skin may scale, and directions must stay unit.
    const divisor = w === 0 ? Math.sqrt(sumX * sumX + sumY * sumY + sumZ * sumZ) || 1 : total;
    values[at] = sumX / divisor;
    values[at + 1] = sumY / divisor;
    values[at + 2] = sumZ / divisor;
  }
}
