import { type Access, bytesOf, type Memory } from '../../verbs/memory.js';
import { checkRegistrable, Region, resolveAccess } from '../../verbs/region.js';
import { attempt, type Handle } from './addon.js';
import { accessFlags, WINDOW_BIND_ACCESS } from './codes.js';
import type { VerbsDomain } from './domain.js';

/** The addon pins the memory, and keeps it from the garbage collector, until the device has given up the key. */
export class VerbsRegion extends Region {
  readonly address: number;
  readonly lkey: number;
  readonly rkey: number;
  private readonly domain: VerbsDomain;
  readonly handle: Handle;

  constructor(domain: VerbsDomain, memory: Memory, access: Access) {
    domain.checkAlive();
    checkRegistrable(memory, domain.device);
    const takesWindows = access.localWrite && domain.device.port.device.memoryWindows;
    const flags = accessFlags(resolveAccess(access)) | (takesWindows ? WINDOW_BIND_ACCESS : 0);
    const made = attempt(() => domain.device.native.registerMemory(domain.handle, bytesOf(memory), flags));
    super(domain, memory, access);
    this.address = made.address;
    this.lkey = made.lkey;
    this.rkey = made.rkey;
    this.domain = domain;
    this.handle = made.handle;
  }

  allows(domain: VerbsDomain, writing: boolean): boolean {
    return domain === this.domain && !this.destroyed && (this.access.localWrite || !writing);
  }

  protected release(): void {
    this.domain.device.forget(this.handle);
  }
}
