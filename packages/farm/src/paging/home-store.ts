import { type PageRun, RUN_BYTES } from '@rayfabric/tracer';
import { type Endpoint, type Loan, type Memory, type RemoteMemory, sliceMemory } from '@rayfabric/transport';
import { keyOf } from './homes.js';

/** Memory is taken and registered this many runs at a time, as it is needed. */
const SEGMENT_RUNS = 128;

/** Where a run lies, for this node and for the others. */
export interface HomeSlot {
  readonly memory: Memory;
  readonly remote: RemoteMemory;
}

interface Kept {
  readonly hash: string;
  readonly slot: HomeSlot;
  readonly filled: Promise<HomeSlot>;
  isFilled: boolean;
}

export interface HomeStoreParts {
  endpoint: Endpoint;
  allocate(byteLength: number): Memory;
  fetchFromCoordinator(run: PageRun, into: Memory): Promise<void>;
}

/**
 * The runs that this node keeps for the cluster, in memory that the others read by RDMA. Each is fetched when somebody
 * first asks for it, and then stays where it is for as long as a scene has its blob.
 */
export class HomeStore {
  maxBytes = 0;
  private readonly kept = new Map<string, Kept>();
  private free: HomeSlot[] = [];
  private readonly loans: Loan[] = [];
  private slots = 0;

  constructor(private readonly parts: HomeStoreParts) {}

  /** Gives nothing if there is no room. */
  async find(run: PageRun): Promise<HomeSlot | undefined> {
    const key = keyOf(run);
    const known = this.kept.get(key);
    if (known) return known.filled;
    if (this.free.length === 0) this.grow();
    const slot = this.free.pop();
    if (!slot) return undefined;
    const filled = this.parts.fetchFromCoordinator(run, sliceMemory(slot.memory, 0, run.byteLength)).then(
      () => {
        entry.isFilled = true;
        return slot;
      },
      (error) => {
        this.kept.delete(key);
        this.free.push(slot);
        throw error;
      },
    );
    const entry: Kept = { hash: run.hash, slot, isFilled: false, filled };
    this.kept.set(key, entry);
    return filled;
  }

  /** A node that still reads a slot that has been used again finds that its checksums are wrong. */
  keepOnly(hashes: ReadonlySet<string>): void {
    for (const [key, { hash, slot, isFilled }] of this.kept) {
      if (hashes.has(hash) || !isFilled) continue;
      this.kept.delete(key);
      this.free.push(slot);
    }
    if (this.kept.size === 0) this.clear();
  }

  clear(): void {
    for (const loan of this.loans.splice(0)) loan.revoke();
    this.kept.clear();
    this.free = [];
    this.slots = 0;
  }

  private grow(): void {
    const count = Math.min(SEGMENT_RUNS, Math.floor(this.maxBytes / RUN_BYTES) - this.slots);
    if (count <= 0) return;
    const segment = this.parts.allocate(count * RUN_BYTES);
    try {
      const loan = this.parts.endpoint.lend(segment, { read: true });
      this.loans.push(loan);
      this.slots += count;
      const { address, rkey } = loan.remote;
      for (let at = 0; at < segment.byteLength; at += RUN_BYTES) {
        const remote = { address: address + at, rkey, byteLength: RUN_BYTES };
        this.free.push({ memory: sliceMemory(segment, at, RUN_BYTES), remote });
      }
    } catch {
      // No more memory may be pinned, so further runs come from the coordinator.
      this.maxBytes = 0;
    }
  }
}
