import { bytesToRegister, resolveAccess } from '../../verbs/creation.js';
import type { Access, MemoryRegion, SizeOnlyMemory } from '../../verbs/memory.js';
import { Resource } from '../../verbs/resource.js';
import { attempt, type Handle } from './addon.js';
import { accessFlags } from './codes.js';
import type { VerbsDomain } from './domain.js';

/** The addon pins the memory, and keeps it from the garbage collector, until the device has given up the key. */
export class VerbsRegion extends Resource implements MemoryRegion {
  readonly sizeOnly = false;
  readonly bytes: Uint8Array;
  readonly length: number;
  readonly address: number;
  readonly lkey: number;
  readonly rkey: number;
  readonly #domain: VerbsDomain;
  readonly #handle: Handle;
  readonly #writable: boolean;

  constructor(domain: VerbsDomain, memory: ArrayBufferView | SizeOnlyMemory, access: Access) {
    domain.checkAlive();
    const bytes = bytesToRegister(memory, domain.device);
    const granted = resolveAccess(access);
    const { native } = domain.device;
    const { handle, address, lkey, rkey } = attempt(() =>
      native.registerMemory(domain.handle, bytes, accessFlags(granted)),
    );
    super('memory region', [domain]);
    this.bytes = bytes;
    this.length = bytes.length;
    this.address = address;
    this.lkey = lkey;
    this.rkey = rkey;
    this.#domain = domain;
    this.#handle = handle;
    this.#writable = granted.localWrite;
  }

  allows(domain: VerbsDomain, writing: boolean): boolean {
    return domain === this.#domain && !this.destroyed && (this.#writable || !writing);
  }

  deregister(): void {
    this.destroy();
  }

  protected release(): void {
    this.#domain.device.forget(this.#handle);
  }
}
