/** Changes whenever the layout of a blob does, or the pixels that the kernel makes of one. */
export const SCENE_FORMAT_VERSION = 1;

export interface BlobInfo {
  /** SHA-256 of the bytes, in hex. */
  hash: string;
  size: number;
}

/** A packed scene. Plain JSON. */
export interface Manifest {
  version: number;
  /** The hash of the last blob, which covers those of all the others: it names the scene. */
  root: string;
  /** Each blob once. Blobs hold no addresses: one refers to another by its place in this list. */
  blobs: readonly BlobInfo[];
}
