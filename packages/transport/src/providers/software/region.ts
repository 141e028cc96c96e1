import { checkInteger } from '../../verbs/checks.js';
import { bytesToRegister, resolveAccess } from '../../verbs/creation.js';
import type { Access, MemoryRegion, SizeOnlyMemory } from '../../verbs/memory.js';
import { Resource } from '../../verbs/resource.js';
import type { SoftwareDomain } from './domain.js';

/** Not zero, so that a caller who sends an offset for an address fails here as it would on hardware. */
const BASE_ADDRESS = 2 ** 40;

export class SoftwareRegion extends Resource implements MemoryRegion {
  readonly domain: SoftwareDomain;
  readonly bytes: Uint8Array;
  readonly length: number;
  readonly sizeOnly: boolean;
  readonly address: number;
  readonly rkey: number;
  readonly access: Required<Access>;

  constructor(domain: SoftwareDomain, memory: ArrayBufferView | SizeOnlyMemory, access: Access) {
    const bytes = bytesToRegister(memory, domain.device);
    const length = checkInteger("the memory's byteLength", memory.byteLength, 1, 2 ** 52);
    super('memory region', [domain]);
    this.domain = domain;
    this.bytes = bytes;
    this.length = length;
    this.sizeOnly = bytes.length === 0;
    this.address = BASE_ADDRESS + bytes.byteOffset;
    this.access = resolveAccess(access);
    this.rkey = domain.device.issueKey(this);
  }

  deregister(): void {
    this.destroy();
  }

  protected release(): void {
    this.domain.device.revokeKey(this.rkey);
  }
}
