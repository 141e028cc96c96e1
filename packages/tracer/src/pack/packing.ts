/** A blob whose size is known and whose bytes are yet to be written, so that they can go straight to their home. */
export interface Packing {
  byteLength: number;
  /** `target` is `byteLength` long, zeroed, and aligned to 16 bytes. */
  write(target: Uint8Array): void;
}
