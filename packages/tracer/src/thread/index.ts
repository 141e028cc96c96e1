import type { InstanceBindings } from '../jobs/job.js';
import { hashOf } from '../manifest.js';
import { bufferTo, kernel } from './kernel.js';

// The tasks of the pool's threads. They allocate nothing: they are told where to read and write.

// Piscina wants a default.
export { serve, serve as default } from './serve.js';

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

/** Returns the size of the BVH. */
export function planPiece(task: Run & { parts: number; fragments: number; branches: number }): number {
  const count = kernel.preSplitTriangles(task.references, task.count, task.parts, task.fragments);
  kernel.plan(task.branches, task.fragments, count, true, 0);
  return kernel.measureBvh(task.branches, true) >>> 0;
}

/** Returns the hash of the BVH. */
export function writePiece(task: { branches: number; parts: number; address: number; size: number }): string {
  kernel.writeBvh(task.branches, task.parts, task.address);
  return hash(task);
}

export interface TopLevel {
  /** The address of each piece. */
  pieces: number[];
  shared?: InstanceBindings & { first: number; end: number };
}

/** Plans a BVH over pieces and instances, and returns its size. */
export function planTopLevel({
  pieces,
  shared,
  references,
  branches,
}: TopLevel & { references: number; branches: number }): number {
  let count = 0;
  for (const piece of pieces) count = kernel.referencePiece(piece, references, count);
  if (shared) {
    kernel.bindInstances(shared.instances, shared.meshes, shared.geometries);
    for (let i = shared.first; i < shared.end; i++) count = kernel.referenceInstance(i, references, count);
  }
  kernel.plan(branches, references, count, false, 0);
  return kernel.measureBvh(branches, false) >>> 0;
}

export function writeTopLevel({ branches, address }: { branches: number; address: number }): void {
  kernel.writeBvh(branches, 0, address);
}

/** Returns its counted work, as does `learnCells`. */
export function planGuide({ set }: { set: number }): number {
  return kernel.planGuide(set) >>> 0;
}

export function learnCells({ set, start, end }: { set: number; start: number; end: number }): number {
  return kernel.learnCells(set, start, end) >>> 0;
}
