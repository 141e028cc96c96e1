import { type Manifest, NO_PAGING, type PagingCounters } from '@rayfabric/tracer';
import type { Connection } from '@rayfabric/transport';
import { reasonOf } from '../errors.js';
import { type ExchangeOptions, PageExchange } from '../paging/page-exchange.js';
import type { WorkerPaging } from '../paging/worker-paging.js';
import type { MessageOf, NodePaging } from '../protocol.js';
import type { Delivery } from './worker-scene.js';

/** A worker's paging, over one connection to the coordinator. */
export class LinkPaging {
  readonly exchange: PageExchange;
  private readonly countersAtStart: PagingCounters;

  constructor(
    connection: Connection,
    private readonly paging: WorkerPaging,
    private readonly options: Omit<ExchangeOptions, 'allocate'>,
  ) {
    this.exchange = new PageExchange(connection, { ...options, allocate: paging.allocate });
    this.countersAtStart = paging.counters();
    paging.source.exchange = this.exchange;
  }

  deliveryOf(manifest: Manifest, { isPaged, nodes = 1 }: MessageOf<'scene'>): Delivery {
    this.paging.source.nodes = nodes;
    if (this.paging.wouldPage(manifest)) return 'paged';
    return isPaged ? (blob, into, signal) => this.exchange.fetchBlob(blob, into, signal) : undefined;
  }

  /** Comes after a scene has been opened. Resolves with an address to announce, if the node has just become a home. */
  becomeHome(): Promise<string | undefined> {
    return this.exchange.beHome(this.paging.source.homeBytes).catch((error) => {
      this.options.warn(`this node cannot keep pages for the others: ${reasonOf(error)}`);
      return undefined;
    });
  }

  keepOnly(manifests: readonly Manifest[]): void {
    this.exchange.keepOnly(new Set(manifests.flatMap(({ blobs }) => blobs.map(({ hash }) => hash))));
  }

  /** Since the connection was made. Nothing if it has not paged. */
  report(): NodePaging | undefined {
    const now = this.paging.counters();
    const { received } = this.exchange;
    const report = { ...now, ...received };
    for (const key of Object.keys(NO_PAGING) as (keyof PagingCounters)[])
      if (key !== 'sufficientMemory') report[key] -= this.countersAtStart[key];
    return report.misses + received.bytesFromPeers + received.bytesFromCoordinator > 0 ? report : undefined;
  }
}
