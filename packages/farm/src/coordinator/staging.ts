import type { Endpoint, Memory } from '@rayfabric/transport';

const MAX_SLOTS = 256;
const BUDGET_BYTES = 32 * 2 ** 20;

interface Waiter {
  readonly bytes: number;
  readonly use: (slot: Memory) => void;
}

/**
 * Where tiles land. Nothing can stop an adapter's RDMA Write half way, so workers never get the frame's address: a tile
 * lands here, and is added to the frame only if its lease still stands. When all slots are lent, tiles wait at their
 * workers. A tile larger than the whole budget gets a slot when it can be the only one.
 */
export class StagingSlots {
  private readonly endpoint: Pick<Endpoint, 'allocate'>;
  private readonly free: Memory[] = [];
  private readonly waiters = new Set<Waiter>();
  private lent = 0;
  private allocatedBytes = 0;

  constructor(endpoint: Pick<Endpoint, 'allocate'>) {
    this.endpoint = endpoint;
  }

  /** Calls `use`, now or in its turn, with a slot of at least this size. */
  borrow(bytes: number, use: Waiter['use']): void {
    this.waiters.add({ bytes, use });
    this.serve();
  }

  /** Only once no peer can write to it. */
  giveBack(slot: Memory): void {
    this.lent--;
    this.free.push(slot);
    this.serve();
  }

  private serve(): void {
    for (const waiter of this.waiters) {
      const slot = this.take(waiter.bytes);
      if (!slot) return;
      this.lent++;
      this.waiters.delete(waiter);
      waiter.use(slot);
    }
  }

  private take(bytes: number): Memory | undefined {
    for (let slot = this.free.pop(); slot; slot = this.free.pop()) {
      if (slot.byteLength >= bytes) return slot;
      this.allocatedBytes -= slot.byteLength;
    }
    if (this.lent === MAX_SLOTS || (this.lent > 0 && this.allocatedBytes + bytes > BUDGET_BYTES)) return undefined;
    this.allocatedBytes += bytes;
    return this.endpoint.allocate(bytes);
  }
}
