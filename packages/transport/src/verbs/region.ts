import { showOnly } from '../show-only.js';
import { invalidArgument } from './checks.js';
import type { Device } from './device.js';
import { type Access, bytesOf, checkMemory, type Memory, type MemoryRegion } from './memory.js';
import { Resource } from './resource.js';

/** What every provider's memory regions have in common. */
export abstract class Region extends Resource implements MemoryRegion {
  static {
    showOnly(Region, ['address', 'length', 'rkey']);
  }

  abstract readonly address: number;
  abstract readonly rkey: number;
  readonly bytes: Uint8Array;
  readonly length: number;
  readonly sizeOnly: boolean;
  readonly access: Required<Access>;

  /** Call `checkRegistrable` first. */
  constructor(domain: Resource, memory: Memory, access: Access) {
    super('memory region', [domain]);
    const bytes = bytesOf(memory);
    // A view of its own: `subarray` is slower on a Buffer, and a caller's view may track its buffer's length.
    this.bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    this.length = memory.byteLength;
    this.sizeOnly = bytes.length === 0;
    this.access = resolveAccess(access);
  }

  deregister(): void {
    this.destroy();
  }
}

export function checkRegistrable(memory: Memory, device: Device): void {
  if (checkMemory(memory, device).byteLength > 0) return;
  throw invalidArgument('cannot register empty memory; post work with no segments instead');
}

export function resolveAccess(access: Access): Required<Access> {
  const { localWrite = false, remoteWrite = false, remoteRead = false, remoteAtomic = false } = access;
  return { localWrite: localWrite || remoteWrite || remoteAtomic, remoteWrite, remoteRead, remoteAtomic };
}
