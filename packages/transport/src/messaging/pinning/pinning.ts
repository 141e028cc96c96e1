import { copyBytes } from '../../copy-bytes.js';
import type { TransportOptions } from '../../options.js';
import type { Device, Memory, ProtectionDomain } from '../../verbs/index.js';
import { type Backing, bytesOf, partOf, withoutContents } from '../../verbs/memory.js';
import { PinBudget } from './pin-budget.js';
import { type Pinned, RegistrationCache } from './registration-cache.js';

const DEFAULT_CACHE_BYTES = 128 << 20;
/** Up to about this size, copying costs less than registering and deregistering. */
export const MAX_BOUNCE_BYTES = 1 << 20;
const MIN_BOUNCE_BYTES = 4096;
const MAX_IDLE_BOUNCE_BYTES = 16 << 20;

/**
 * Shares of a limit on locked memory. The cache, local transfers and incoming ones each have one of the first, so that
 * two peers which both wait for data can still send it. The rest is left for queues, send buffers and loans.
 */
const TRANSFER_SHARE = 1 / 8;
const RECEIVE_POOL_SHARE = 1 / 3;
const PIECES_AT_ONCE = 4;

/** Pinned memory that may stand in for the caller's. */
export interface LocalMemory extends Pinned {
  /** The bounce buffer, if the caller's own memory is not used. */
  readonly copy?: Uint8Array;
}

/** Decides how the memory of an endpoint's transfers is registered, and keeps it within the limit. */
export class Pinning {
  readonly cache: RegistrationCache;
  readonly limitBytes: number;
  readonly maxPoolBytes: number;
  /** The most that a transfer pins at a time. Infinity where there is no limit. */
  readonly pieceBytes: number;
  /** For the sources of Writes and the destinations of Reads. */
  readonly localBudget: PinBudget;
  /** For memory that waits for a peer's Write. */
  readonly incomingBudget: PinBudget;
  /** By size, which is a power of two. Those without contents, for a simulation, are under its negative. */
  private readonly idleBounceBuffers = new Map<number, Backing[]>();
  private idleBounceBytes = 0;

  constructor(device: Device, domain: ProtectionDomain, options: TransportOptions) {
    this.limitBytes = Math.min(options.maxPinnedBytes ?? Infinity, device.capabilities.maxPinnedBytes ?? Infinity);
    const shareBytes = Math.max(PIECES_AT_ONCE * MIN_BOUNCE_BYTES, this.limitBytes * TRANSFER_SHARE);
    const cacheBytes = Math.min(options.registrationCacheBytes ?? DEFAULT_CACHE_BYTES, shareBytes);
    this.cache = new RegistrationCache(domain, cacheBytes);
    this.maxPoolBytes = this.limitBytes * RECEIVE_POOL_SHARE;
    this.pieceBytes = 2 ** Math.floor(Math.log2(shareBytes / PIECES_AT_ONCE));
    this.localBudget = new PinBudget(device.clock, shareBytes);
    this.incomingBudget = new PinBudget(device.clock, shareBytes);
  }

  /** With `mustCopy` the device never touches the memory itself, which must then fit in a bounce buffer. */
  pinLocal(memory: Memory, isSource: boolean, mustCopy: boolean): LocalMemory {
    const cached = mustCopy ? undefined : this.cache.find(memory);
    return cached ?? (memory.byteLength <= MAX_BOUNCE_BYTES ? this.bounce(memory, isSource) : this.pinOnce(memory));
  }

  private pinOnce(memory: Memory): Pinned {
    const region = this.cache.registerMemory(memory, { localWrite: true });
    return { region, offset: 0, release: () => region.deregister() };
  }

  private bounce(memory: Memory, isSource: boolean): LocalMemory {
    const hasContents = ArrayBuffer.isView(memory);
    const size = Math.max(MIN_BOUNCE_BYTES, 2 ** Math.ceil(Math.log2(memory.byteLength)));
    const kind = hasContents ? size : -size;
    const idle = this.idleBounceBuffers.get(kind) ?? [];
    this.idleBounceBuffers.set(kind, idle);
    if (idle.length > 0) this.idleBounceBytes -= size;
    const buffer = idle.pop() ?? (hasContents ? new ArrayBuffer(size) : withoutContents(size));
    this.cache.expect(buffer);
    const copy = partOf(buffer, 0, memory.byteLength);
    if (isSource) copyBytes(bytesOf(memory), bytesOf(copy), 0);
    const pinned = this.cache.find(copy) ?? this.pinOnce(copy);
    const release = (): void => {
      pinned.release();
      if (this.idleBounceBytes + size > MAX_IDLE_BOUNCE_BYTES) return;
      this.idleBounceBytes += size;
      idle.push(buffer);
    };
    return { region: pinned.region, offset: pinned.offset, release, copy: bytesOf(copy) };
  }
}
