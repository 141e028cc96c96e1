// Blobs hold no addresses, so that the same bytes serve on every node. Inside a blob, things are found by their offset
// from its start; another blob is found by its slot in the manifest, through a table made when the scene is opened.

let blobTable: usize = 0;

/** `table` holds one address for each slot. */
export function bindBlobs(table: usize): void {
  blobTable = table;
}

/** @inline */
export function blobAddress(slot: u32): usize {
  return load<usize>(blobTable + (slot << 2));
}
