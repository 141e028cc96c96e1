// In the kernel's paged build, meshes, images and the pieces of BVHs are known by the numbers of their
// pages, which come into memory when they are first read. The other builds have none of that code.

/** A BVH's nodes and blocks are both this long, so that none lies across two pages. */
export const RECORD_BYTES: u32 = 224;
export const PAGE_RECORDS: u32 = 32;
export const PAGE_BYTES: u32 = PAGE_RECORDS * RECORD_BYTES;

/** A link to a paged record has the record's number above this many bits of `Link`. */
export const RECORD_SHIFT: u32 = 4;
export const MAX_PAGES: u32 = (1 << (32 - RECORD_SHIFT)) / PAGE_RECORDS;

/** A page table's entry is the address of the page's frame, or 0. This bit says that it has been read lately. */
export const REFERENCED: u32 = 1;
