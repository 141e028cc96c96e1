import { type Manifest, NO_PAGING, type PageRun, type PagingCounters, RUN_BYTES, spareBytes } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import { keyOf } from '../paging/homes.js';
import { ClusterPages, type WorkerPaging } from '../paging/worker-paging.js';

export const sizeOnly = (byteLength: number): Memory => ({ sizeOnly: true, byteLength });

/**
 * A simulated node's frames. A tile's runs are known from rendering it, and those that the node lacks go through the
 * code that real nodes fetch with, as packets without contents. The node has no disk, and evicts the least recently used.
 */
export class SimulatedPaging implements WorkerPaging {
  readonly source = new ClusterPages();
  readonly allocate = sizeOnly;
  /** In order of use. */
  private readonly held = new Map<string, Promise<void>>();
  private capacity = 0;

  constructor(
    private readonly memory: number,
    private readonly threads: number,
    readonly wouldPage: (manifest: Manifest) => boolean,
  ) {}

  /** The misses that cost real time are the real tracer's. */
  counters(): PagingCounters {
    return NO_PAGING;
  }

  open(manifest: Manifest): void {
    if (!this.wouldPage(manifest)) return;
    const spare = spareBytes(manifest.blobs, this.memory, this.threads);
    const pageable = manifest.blobs.filter((blob) => blob.pageable);
    this.capacity = this.threads + Math.floor((spare - this.source.reserve(pageable, spare)) / RUN_BYTES);
  }

  /** As a real thread waits for each miss, each of these `threads` fetches one run at a time. */
  async fetch(runs: readonly PageRun[], threads: number): Promise<void> {
    // What the node has is used first, as it would mostly be, rather than evicted by what it lacks.
    const lacking = runs.filter((run) => !this.use(keyOf(run))).values();
    const fetchInTurn = async (): Promise<void> => {
      for (const run of lacking) await (this.use(keyOf(run)) ?? this.load(run));
    };
    await Promise.all(Array.from({ length: threads }, fetchInTurn));
  }

  private use(key: string): Promise<void> | undefined {
    const arrival = this.held.get(key);
    if (arrival && this.held.delete(key)) this.held.set(key, arrival);
    return arrival;
  }

  private load(run: PageRun): Promise<void> {
    const arrival = this.source.fetch(run, sizeOnly(run.byteLength), () => true);
    this.held.set(keyOf(run), arrival);
    arrival.catch(() => this.held.delete(keyOf(run)));
    if (this.held.size > this.capacity) this.held.delete(this.held.keys().next().value as string);
    return arrival;
  }
}
