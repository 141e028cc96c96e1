import { TransportError } from '../../errors.js';
import type { Access, Memory, MemoryRegion, ProtectionDomain } from '../../verbs/index.js';
import { type Backing, partOf, placeOf } from '../../verbs/memory.js';

/** Memory that the device can use, from `offset` in `region` on, until it is released. */
export interface Pinned {
  readonly region: MemoryRegion;
  readonly offset: number;
  release(): void;
}

interface Entry {
  readonly buffer: Backing;
  /** Where the region starts in the buffer. */
  readonly start: number;
  readonly region: MemoryRegion;
  users: number;
}

/** A region is rounded out to multiples of this, so that neighbouring parts of an array share it. */
const MAX_GRANULE_BYTES = 1 << 20;
const MAX_ENTRIES = 1024;

/**
 * Keeps the registrations of arrays that are used again, since making one costs an adapter tens of microseconds.
 * None of them allows remote access, so keeping one keeps no key alive.
 */
export class RegistrationCache {
  /** Every registration that the endpoint has made. */
  registrations = 0;
  /** Has every buffer that has been seen, even with no entries. */
  private readonly byBuffer = new WeakMap<Backing, Set<Entry>>();
  /** The least recently used first. Those that the program asked for are not among them. */
  private readonly evictable = new Set<Entry>();
  private cachedBytes = 0;
  private readonly granuleBytes: number;

  constructor(
    private readonly domain: ProtectionDomain,
    private readonly budgetBytes: number,
  ) {
    this.granuleBytes = Math.max(1, Math.min(MAX_GRANULE_BYTES, Math.floor(budgetBytes / 4)));
  }

  /** A registration that is not cached. If the limit on locked memory is in its way, the cache gives way. */
  registerMemory(memory: Memory, access?: Access): MemoryRegion {
    this.registrations++;
    try {
      return this.domain.registerMemory(memory, access);
    } catch (error) {
      if (!(error instanceof TransportError && error.code === 'memlock-limit')) throw error;
      this.evictUntil(() => false);
      return this.domain.registerMemory(memory, access);
    }
  }

  /** Keeps exactly this memory registered, outside the budget, until it is released. */
  keep(memory: Memory): Pinned {
    const { backing, start } = placeOf(memory);
    return this.use(this.add(backing, start, start + memory.byteLength), start);
  }

  /** Gives nothing for memory that is not worth keeping: its buffer is new here, or there is no room for it. */
  find(memory: Memory): Pinned | undefined {
    const { backing: buffer, start } = placeOf(memory);
    const end = start + memory.byteLength;
    const entries = this.byBuffer.get(buffer);
    if (!entries) {
      this.expect(buffer);
      return undefined;
    }
    for (const entry of entries) {
      if (entry.start > start || entry.start + entry.region.length < end) continue;
      if (this.evictable.delete(entry)) this.evictable.add(entry);
      return this.use(entry, start);
    }
    const entry = this.admit(buffer, start, end);
    return entry && this.use(entry, start);
  }

  /** Takes the buffer for one that is used again. */
  expect(buffer: Backing): Set<Entry> {
    const entries = this.byBuffer.get(buffer) ?? new Set();
    this.byBuffer.set(buffer, entries);
    return entries;
  }

  private admit(buffer: Backing, start: number, end: number): Entry | undefined {
    // One that shrinks and grows again has new pages, and the adapter would go on using the old.
    if ('resizable' in buffer && buffer.resizable) return undefined;
    const { granuleBytes, budgetBytes } = this;
    const from = Math.floor(start / granuleBytes) * granuleBytes;
    const to = Math.min(buffer.byteLength, Math.ceil(end / granuleBytes) * granuleBytes);
    const fits = (): boolean => this.cachedBytes + to - from <= budgetBytes && this.evictable.size < MAX_ENTRIES;
    if (to - from > budgetBytes || !this.evictUntil(fits)) return undefined;
    const entry = this.add(buffer, from, to);
    this.evictable.add(entry);
    this.cachedBytes += to - from;
    return entry;
  }

  private add(buffer: Backing, start: number, end: number): Entry {
    const region = this.registerMemory(partOf(buffer, start, end - start), { localWrite: true });
    const entry = { buffer, start, region, users: 0 };
    this.expect(buffer).add(entry);
    return entry;
  }

  private use(entry: Entry, start: number): Pinned {
    entry.users++;
    const release = (): void => {
      if (--entry.users === 0 && !this.evictable.has(entry)) this.remove(entry);
    };
    return { region: entry.region, offset: start - entry.start, release };
  }

  private evictUntil(isEnough: () => boolean): boolean {
    for (const entry of this.evictable) {
      if (isEnough()) return true;
      if (entry.users > 0) continue;
      this.evictable.delete(entry);
      this.cachedBytes -= entry.region.length;
      this.remove(entry);
    }
    return isEnough();
  }

  private remove(entry: Entry): void {
    this.byBuffer.get(entry.buffer)?.delete(entry);
    entry.region.deregister();
  }
}
