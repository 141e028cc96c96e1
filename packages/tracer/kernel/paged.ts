// The entry point of the paged build, which only renders.
import { bindScratch } from './memory';
import { startLinks } from './paging/links';
import { startRenderer } from './render/patch';

export { bindPageTable } from './paging/table';
export { bindImage, imageRecord, patchPixels, renderPatch } from './render/patch';

/** Comes first on every thread. `scratch` is zeroed, and this build's own on this thread from now on. */
export function startThread(scratch: usize, scratchBytes: usize): void {
  bindScratch(scratch, scratchBytes);
  startLinks();
  startRenderer();
}
