/** A blob whose size is known and whose bytes are yet to be written, so that they can go straight to their home. */
export interface Packing {
  byteLength: number;
  /** `target` is `byteLength` long, zeroed, and aligned to 16 bytes. */
  write(target: Uint8Array): void;
}

/** For the writers of the kernel's records. */
export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

export function writeFloats({ buffer, byteOffset }: Uint8Array, at: number, values: ArrayLike<number>): void {
  new Float32Array(buffer, byteOffset + at, values.length).set(values);
}

export const toCacheLine = (offset: number): number => Math.ceil(offset / 64) * 64;
