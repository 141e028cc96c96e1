import { crc32 } from 'node:zlib';
import { PAGE_BYTES, RECORD_BYTES } from '../generated/layouts.js';
import { viewOf } from '../pack/packing.js';

// What a node must know of a blob in order to page it:
//
//       0  the blob's first `RECORD_BYTES`, which are all that linking a scene reads
//     224  a checksum of each page: u32
//          and last, the CRC-32 of all that

export const HEAD_BYTES = RECORD_BYTES;

const ZEROS = Buffer.alloc(PAGE_BYTES);

export const pagesIn = (blobBytes: number): number => Math.ceil(blobBytes / PAGE_BYTES);

export const pageIndexBytes = (blobBytes: number): number => HEAD_BYTES + 4 * pagesIn(blobBytes) + 4;

export function isPageIndex(index: Uint8Array, blobBytes: number): boolean {
  if (index.length !== pageIndexBytes(blobBytes)) return false;
  return crc32(index.subarray(0, -4)) === viewOf(index).getUint32(index.length - 4, true);
}

/**
 * CRC-32, but 0 for a page of zeros and for no other. Memory and sparse files read as zeros where a page has yet to
 * arrive, and that must never pass for the page.
 */
export function checksumOf(page: Uint8Array): number {
  return page[0] === 0 && ZEROS.compare(page, 0, page.length, 0, page.length) === 0 ? 0 : crc32(page) || 1;
}

export function pageIndexOf(blob: Uint8Array): Uint8Array {
  const index = new Uint8Array(pageIndexBytes(blob.length));
  index.set(blob.subarray(0, HEAD_BYTES));
  const checksums = new Uint32Array(index.buffer, HEAD_BYTES);
  for (let page = 0; page < pagesIn(blob.length); page++)
    checksums[page] = checksumOf(blob.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES));
  checksums[checksums.length - 1] = crc32(index.subarray(0, -4));
  return index;
}
