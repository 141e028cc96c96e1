import type { FlatMesh, FlatScene, Vector } from '@rayfabric/scene';
import { PART } from '../generated/layouts.js';
import type { Arena } from '../memory/heap.js';
import { type Affine, affineAt, determinant, type Linear, scale, subtract } from './affine.js';
import { type Arrangement, triangleCount } from './arrangement.js';
import { meshOrigin } from './origin.js';
import { viewOf } from './packing.js';

const IDENTITY: Linear = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** A mesh, and where it goes in a BVH's space. */
export interface Part {
  /** By which the kernel finds its instance. */
  number: number;
  mesh: FlatMesh;
  transform: Affine;
  /** Whether shadow rays may go on through it, so that they must meet each triangle only once. */
  transmits: boolean;
}

/** What goes into the world's BVH, and then into each shared one. */
export function partsOfBvhs(scene: FlatScene, { merged, geometries }: Arrangement, origin: Vector): Part[][] {
  const { instances, materials, meshes } = scene;
  const glass = new Set(
    instances.filter(({ material }) => materials[material].transmission > 0).map(({ mesh }) => mesh),
  );
  const part = (number: number, mesh: number, linear: Linear, translation: Vector): Part => ({
    number,
    mesh: meshes[mesh],
    transform: { linear, translation },
    transmits: glass.has(mesh),
  });
  const world = merged.map(({ group, copy }, number) => {
    const { linear, translation } = affineAt(instances[group].matrices, copy);
    return part(number, instances[group].mesh, linear, subtract(translation, origin));
  });
  return [
    world,
    ...[...geometries.keys()].map((mesh) => [part(0, mesh, IDENTITY, scale(meshOrigin(meshes[mesh]), -1))]),
  ];
}

export const trianglesIn = (parts: readonly Part[]): number =>
  parts.reduce((sum, { mesh }) => sum + triangleCount(mesh), 0);

/** Stores the kernel's `Part`s, each at its number. Those between them have no triangles. */
export function storeParts(arena: Arena, parts: readonly Part[]): { parts: number; partCount: number } {
  const partCount = parts.reduce((count, { number }) => Math.max(count, number + 1), 0);
  const view = viewOf(arena.allocate(partCount * PART.bytes).fill(0));
  for (const part of parts) {
    PART.write(view, part.number * PART.bytes, {
      positions: storePositions(arena, part),
      indices: storeIndices(arena, part),
      triangleCount: triangleCount(part.mesh),
      mayBePreSplit: !part.transmits,
    });
  }
  return { parts: view.byteOffset, partCount };
}

function storePositions(arena: Arena, { mesh: { positions }, transform }: Part): number {
  const [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = transform.linear;
  const [tx, ty, tz] = transform.translation;
  // The kernel reads four floats for each vertex.
  const { buffer, byteOffset } = arena.allocate(positions.byteLength + 4);
  const target = new Float32Array(buffer, byteOffset, positions.length);
  for (let i = 0; i < positions.length; i += 3) {
    const x = positions[i];
    const y = positions[i + 1];
    const z = positions[i + 2];
    target[i] = xx * x + yx * y + zx * z + tx;
    target[i + 1] = xy * x + yy * y + zy * z + ty;
    target[i + 2] = xz * x + yz * y + zz * z + tz;
  }
  return byteOffset;
}

/** A mirror would turn triangles inside out, so their winding is reversed to keep their fronts. */
function storeIndices(arena: Arena, { mesh: { indices }, transform }: Part): number {
  if (determinant(transform.linear) >= 0) return arena.store(indices);
  const reversed = indices.slice();
  for (let i = 0; i < indices.length; i += 3) {
    reversed[i + 1] = indices[i + 2];
    reversed[i + 2] = indices[i + 1];
  }
  return arena.store(reversed);
}
