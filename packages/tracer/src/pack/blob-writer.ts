/** Where the packers put their blobs. Each call gives the blob's slot, which the kernel's `blobAddress` resolves. */
export interface BlobWriter {
  /** `fill` gets `size` zeroed bytes of the kernel's memory, aligned to 64. */
  write(size: number, fill: (bytes: Uint8Array) => void): number;
  /**
   * Like `write`, but `fill` is skipped while the blob made from the same `source` and `variant` is still in memory.
   * Slots differ from frame to frame, so such a blob must hold none.
   */
  writeOnce(source: object, variant: string, size: number, fill: (bytes: Uint8Array) => void): number;
}
