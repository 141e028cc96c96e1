import { type Segment, sliceMemory, withoutContents } from '../../verbs/memory.js';
import { Window } from '../../verbs/window.js';
import type { SoftwareDomain } from './domain.js';
import { SoftwareRegion } from './region.js';

/** With no adapter, a key to part of a region is just an entry in the device's table of regions. */
export class SoftwareWindow extends Window {
  private part: SoftwareRegion | undefined;

  constructor(private readonly domain: SoftwareDomain) {
    super(domain);
  }

  protected grant({ region, offset, length }: Segment): { address: number; rkey: number } {
    const memory = region.sizeOnly ? withoutContents(length) : sliceMemory(region.bytes, offset, length);
    this.part = new SoftwareRegion(this.domain, memory, { remoteWrite: true }, true);
    return { address: this.part.address, rkey: this.part.rkey };
  }

  protected revoke(): void {
    this.part?.deregister();
    this.part = undefined;
  }

  protected release(): void {}
}
