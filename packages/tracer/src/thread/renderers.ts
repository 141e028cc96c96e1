import type { Job } from '../jobs/job.js';
import { PageLoader } from '../paging/page-loader.js';
import type { SharedPaging } from '../paging/shared.js';
import { bufferTo, instantiate, kernel, type RenderKernel, threadIndex } from './kernel.js';

/** The functions of kernel/paged.ts. */
interface PagedKernel extends RenderKernel {
  bindPageTable(entries: number, ownEpoch: number, marks: number): void;
}

let shared: SharedPaging | undefined;
/** Made for the first paged job. It lasts as long as `shared`, since its loader holds frames. */
let paged: { kernel: PagedKernel; epochAddress: number } | undefined;

export function usePaging(paging: SharedPaging | undefined): void {
  if (paging?.id === shared?.id) return;
  shared = paging;
  paged = undefined;
}

/** The build of the kernel that can read this job's scene. */
export function rendererFor({ scene, pageMarks = 0 }: Job): RenderKernel {
  if (!scene.isPaged) return kernel;
  if (!shared) throw new Error('a paged job came to a thread that has no page table');
  paged ??= startPagedKernel(shared);
  paged.kernel.bindPageTable(shared.table, paged.epochAddress, pageMarks);
  return paged.kernel;
}

function startPagedKernel(paging: SharedPaging): NonNullable<typeof paged> {
  const loader = new PageLoader(paging, bufferTo(Number.POSITIVE_INFINITY), threadIndex);
  const pageFault = (page: number): number => loader.fault(page);
  const exports = instantiate('kernel-paged.wasm', { table: { pageFault } }) as PagedKernel;
  exports.startThread(paging.scratches[threadIndex], paging.scratchBytes);
  const renderPatch: RenderKernel['renderPatch'] = (...patch) =>
    loader.whileRendering(() => exports.renderPatch(...patch));
  return { kernel: { ...exports, renderPatch }, epochAddress: loader.epochAddress };
}
