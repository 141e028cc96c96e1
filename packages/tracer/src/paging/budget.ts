import { TracerError } from '../errors.js';
import { PAGE_BYTES } from '../generated/layouts.js';
import { type BlobInfo, type Manifest, unguided } from '../manifest.js';
import { residentBytes } from '../memory/allowance.js';
import { MAX_KERNEL_BYTES, minFrameBytes, type PageBudget } from './page-memory.js';
import { MAX_PAGED_BYTES } from './page-table.js';
import { PAGE_WORDS, RUN_BYTES } from './shared.js';

const MIB = 2 ** 20;
/** A page's description, its entry in the table and its checksum in the index. */
const BOOKKEEPING_SHARE = (4 * (PAGE_WORDS + 2)) / PAGE_BYTES;

/** A scene is first opened to choose its lighting, which may then add a sky. */
const LIGHTING_BYTES = 1.5 * MIB;

export const totalBytes = (blobs: readonly BlobInfo[]): number => blobs.reduce((sum, { size }) => sum + size, 0);

/** Rounded up, and as `--memory` takes it. */
export const asMemoryFlag = (bytes: number): string =>
  bytes < 1024 * MIB ? `${Math.ceil(bytes / MIB)}MiB` : `${Math.ceil(bytes / (102.4 * MIB)) / 10}GiB`;

/** Whether a node with this much memory must page the scene. A guide makes no difference. */
export function isTooLarge(manifest: Manifest, memory: number): boolean {
  return totalBytes(unguided(manifest).blobs) > residentBytes(memory);
}

/** What a paged scene takes before any of its pages. */
export function pinnedBytes(blobs: readonly BlobInfo[]): number {
  const pageable = totalBytes(blobs.filter((blob) => blob.pageable));
  return totalBytes(blobs) - pageable + Math.ceil(pageable * BOOKKEEPING_SHARE);
}

/** What a scene leaves for pages beyond the fewest that the threads need. Throws if it cannot be paged in `memory`. */
export function spareBytes(blobs: readonly BlobInfo[], memory: number, threads: number): number {
  const numbered = blobs.reduce((sum, { size, pageable }) => sum + (pageable ? Math.ceil(size / RUN_BYTES) : 0), 0);
  if (numbered * RUN_BYTES >= MAX_PAGED_BYTES) {
    const sizes = `${asMemoryFlag(numbered * RUN_BYTES)}, and the limit is ${asMemoryFlag(MAX_PAGED_BYTES)}`;
    throw new TracerError('scene-too-large', `the scene's meshes and images take ${sizes}`);
  }
  const least = pinnedBytes(blobs) + minFrameBytes(threads);
  if (least <= Math.min(memory, MAX_KERNEL_BYTES)) return memory - least;
  const reason = 'since its lights, sky, materials and instances are never paged';
  const needs =
    least > MAX_KERNEL_BYTES
      ? `${asMemoryFlag(least)} of the kernel's ${asMemoryFlag(MAX_KERNEL_BYTES)}`
      : `at least --memory ${asMemoryFlag(Math.min(least, totalBytes(blobs)) + LIGHTING_BYTES)}`;
  throw new TracerError('scene-too-large', `the scene needs ${needs}, ${reason}`);
}

/** Shares out `spare` bytes: the kernel's memory is filled first. */
export function budgetFor(blobs: readonly BlobInfo[], spare: number, threads: number): PageBudget {
  const bytes = spare + minFrameBytes(threads);
  const frameBytes = Math.min(bytes, MAX_KERNEL_BYTES - pinnedBytes(blobs));
  // Later frames of an animation may be larger, but room that cannot be filled would only use up address space.
  return { threads, frameBytes, overflowBytes: Math.min(bytes - frameBytes, 2 * totalBytes(blobs)) };
}
