import { TransportError } from '../errors.js';
import { checkInteger, invalidArgument } from './checks.js';
import type { Device } from './device.js';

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

/** The caller's own memory, on any kind of buffer. On a simulated fabric it may be just a size. */
export type Memory = ArrayBufferView | SizeOnlyMemory;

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

/**
 * Opens a part of a region to peers' Writes, and closes it again, for much less than registering it would cost.
 * Both take effect before they return.
 */
export interface MemoryWindow {
  /** Gives a new key to exactly this segment, in place of any earlier one. The region needs `localWrite`. */
  bind(segment: Segment): { address: number; rkey: number };
  /** Revokes the key. Deregistering the region does too. */
  unbind(): void;
  destroy(): void;
}

export const NO_BYTES = new Uint8Array(0);

export function withoutContents(byteLength: number): SizeOnlyMemory {
  return { sizeOnly: true, byteLength };
}

/** Empty if the memory has no contents. */
export function bytesOf(memory: Memory): Uint8Array {
  if (memory instanceof Uint8Array) return memory;
  return ArrayBuffer.isView(memory) ? new Uint8Array(memory.buffer, memory.byteOffset, memory.byteLength) : NO_BYTES;
}

/** Checks what came from a caller who may not have a type checker and, given a device, that it can use it. */
export function checkMemory(memory: Memory, device?: Device): Memory {
  if (ArrayBuffer.isView(memory)) return memory;
  if (memory?.sizeOnly !== true || !Number.isSafeInteger(memory.byteLength) || memory.byteLength < 0) {
    throw invalidArgument(
      `expected a typed array, Buffer or DataView, and got ${Object.prototype.toString.call(memory)}; ` +
        'wrap an ArrayBuffer in a Uint8Array, and send an object as JSON text or as the header',
    );
  }
  if (!device || device.capabilities.sizeOnlyMemory) return memory;
  throw new TransportError('unsupported', `the ${device.provider} provider needs real memory, not a size`);
}

/** `byteLength` bytes of any memory from byte `offset` on, and by default the rest. It is never a copy. */
export function sliceMemory(memory: Memory, offset: number, byteLength = memory.byteLength - offset): Memory {
  checkInteger('offset', offset, 0, checkMemory(memory).byteLength);
  checkInteger('byteLength', byteLength, 0, memory.byteLength - offset);
  const { backing, start } = placeOf(memory);
  return partOf(backing, start + offset, byteLength);
}

/** What memory is a part of. A size that was not sliced from another is its own. */
export type Backing = ArrayBufferLike | SizeOnlyMemory;

const placesOfSizes = new WeakMap<SizeOnlyMemory, { backing: Backing; start: number }>();

export function placeOf(memory: Memory): { backing: Backing; start: number } {
  if (ArrayBuffer.isView(memory)) return { backing: memory.buffer, start: memory.byteOffset };
  return placesOfSizes.get(memory) ?? { backing: memory, start: 0 };
}

export function partOf(backing: Backing, start: number, byteLength: number): Memory {
  if (!('sizeOnly' in backing)) return new Uint8Array(backing, start, byteLength);
  const part: SizeOnlyMemory = { sizeOnly: true, byteLength };
  placesOfSizes.set(part, { backing, start });
  return part;
}
