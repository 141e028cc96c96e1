/** What may be done to a region besides reading it locally. Remote write and atomic access imply `localWrite`. */
export interface Access {
  /** Needed by receive buffers, and by the destinations of Reads and atomics. */
  localWrite?: boolean;
  remoteWrite?: boolean;
  remoteRead?: boolean;
  remoteAtomic?: boolean;
}

/** Memory with a size and no contents, for large simulations. Needs the `sizeOnlyMemory` capability. */
export interface SizeOnlyMemory {
  readonly sizeOnly: true;
  readonly byteLength: number;
}

/** The caller's own memory, never a copy, made known to a device. */
export interface MemoryRegion {
  /** Empty if the region is size-only. */
  readonly bytes: Uint8Array;
  readonly length: number;
  readonly sizeOnly: boolean;
  /** A peer names byte `i` of this region as `address + i`. Below 2^53, and aligned as the memory is. */
  readonly address: number;
  /** The 32-bit key that a peer must present. */
  readonly rkey: number;
  /**
   * Revokes the key: once this returns, no peer touches the memory, even in the middle of a transfer.
   * Local work that still names the region may fail. Harmless when repeated.
   */
  deregister(): void;
}

/** One entry of a scatter/gather list. */
export interface Segment {
  region: MemoryRegion;
  offset: number;
  length: number;
}
