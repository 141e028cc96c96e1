import { startLinker } from './builder/link';
import { startPlanner } from './builder/plan';
import { startWriter } from './builder/write';
import { startLearner } from './guide/learn';
import { startRenderer } from './render/patch';
import './shared';
import { bindScratch } from './memory';

// What JavaScript calls; src/thread/kernel.ts gives the types on that side.

export { referenceInstance, referencePiece } from './builder/link';
export { plan, preSplitTriangles, splitTriangles } from './builder/plan';
export { referenceTriangles } from './builder/reference';
export { measureBvh, writeBvh } from './builder/write';
export { bindInstances } from './geometry/instance';
export { learnCells, planGuide } from './guide/learn';
export { bindImage, imageRecord, patchPixels, renderPatch } from './render/patch';

/** Comes first on every thread. `scratch` is zeroed, and the thread's own from now on. */
export function startThread(scratch: usize, scratchBytes: usize): void {
  bindScratch(scratch, scratchBytes);
  startPlanner();
  startWriter();
  startLinker();
  startLearner();
  startRenderer();
}
