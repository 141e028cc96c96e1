/** A BVH's nodes and blocks are both this long, so that none lies across two pages. */
export const RECORD_BYTES: u32 = 224;
export const PAGE_RECORDS: u32 = 32;
export const PAGE_BYTES: u32 = PAGE_RECORDS * RECORD_BYTES;
