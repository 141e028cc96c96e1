import { hashOf } from '../manifest.js';
import { bufferTo, kernel } from './kernel.js';
import type { InstanceBindings } from './render.js';

// The tasks of the pool's threads. The main thread owns all memory: tasks are told where to read and write.

// Piscina wants a default.
export { render, render as default } from './render.js';

/** References in the kernel's memory. */
export interface Run {
  references: number;
  count: number;
}

export function hash({ address, size }: { address: number; size: number }): string {
  return hashOf(new Uint8Array(bufferTo(address + size), address, size));
}

/** Returns the number of references written. */
export function referenceTriangles(task: { parts: number; partCount: number; references: number }): number {
  return kernel.referenceTriangles(task.parts, task.partCount, task.references);
}

/** Returns the size of the first side. */
export function splitTriangles({ references, count, depth }: Run & { depth: number }): number {
  return kernel.splitTriangles(references, count, depth);
}

/** Returns the size of the tree. */
export function planPiece(task: Run & { parts: number; chopped: number; branches: number }): number {
  const count = kernel.chopTriangles(task.references, task.count, task.parts, task.chopped);
  kernel.plan(task.branches, task.chopped, count, true, 0);
  return kernel.measureTree(task.branches, true) >>> 0;
}

/** Returns the hash of the tree. */
export function writePiece(task: { branches: number; parts: number; address: number; size: number }): string {
  kernel.writeTree(task.branches, task.parts, task.address);
  return hash(task);
}

export interface Joint {
  /** The address of each piece. */
  pieces: number[];
  shared?: InstanceBindings & { first: number; end: number };
}

/** Plans a tree over pieces and instances, and returns its size. */
export function planJoint({
  pieces,
  shared,
  references,
  branches,
}: Joint & { references: number; branches: number }): number {
  let count = 0;
  for (const piece of pieces) count = kernel.referencePiece(piece, references, count);
  if (shared) {
    kernel.bindInstances(shared.instances, shared.meshes, shared.geometries);
    for (let i = shared.first; i < shared.end; i++) count = kernel.referenceInstance(i, references, count);
  }
  kernel.plan(branches, references, count, false, 0);
  return kernel.measureTree(branches, false) >>> 0;
}

export function writeJoint({ branches, address }: { branches: number; address: number }): void {
  kernel.writeTree(branches, 0, address);
}
