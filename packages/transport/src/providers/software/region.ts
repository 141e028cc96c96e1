import type { Access, Memory } from '../../verbs/memory.js';
import { checkRegistrable, Region } from '../../verbs/region.js';
import type { SoftwareDomain } from './domain.js';

/** Not zero, so that a caller who sends an offset for an address fails here as it would on hardware. */
const BASE_ADDRESS = 2 ** 40;

export class SoftwareRegion extends Region {
  readonly domain: SoftwareDomain;
  readonly address: number;
  readonly rkey: number;

  /** `isWindow`: it only stands for a key to part of another region, and pins nothing. */
  constructor(
    domain: SoftwareDomain,
    memory: Memory,
    access: Access,
    readonly isWindow = false,
  ) {
    checkRegistrable(memory, domain.device);
    super(domain, memory, access);
    this.domain = domain;
    this.address = BASE_ADDRESS + this.bytes.byteOffset;
    this.rkey = domain.device.issueKey(this);
  }

  /** False once its key is revoked, or its buffer has been detached or has shrunk. */
  get isIntact(): boolean {
    return !this.destroyed && (this.sizeOnly || this.bytes.length === this.length);
  }

  protected release(): void {
    this.domain.device.revokeKey(this.rkey);
  }
}
