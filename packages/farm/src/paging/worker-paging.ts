import type { BlobInfo, Manifest, PageRun, PageSource, PagingCounters, Tracer } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import { FarmError } from '../errors.js';
import { homeBytes, MAX_HOME_SHARE } from './homes.js';
import type { PageExchange } from './page-exchange.js';

/** What a worker needs of whatever pages its scenes: its tracer, or a model of one. */
export interface WorkerPaging {
  readonly source: ClusterPages;
  wouldPage(manifest: Manifest): boolean;
  counters(): PagingCounters;
  /** Memory for being a home. */
  allocate(byteLength: number): Memory;
}

/** `source` is the tracer's `pageSource`. */
export function pagingOf({ pages }: Tracer, source: ClusterPages): WorkerPaging {
  return {
    source,
    wouldPage: (manifest) => pages.wouldPage(manifest),
    counters: () => pages.counters(),
    allocate: (byteLength) => new Uint8Array(byteLength),
  };
}

/** The cluster, as the source of a node's pages. It outlasts the node's connections. */
export class ClusterPages implements PageSource {
  /** That of the present connection. */
  exchange: PageExchange | undefined;
  /** How many the coordinator expects to share the scene. */
  nodes = 1;
  homeBytes = 0;
  private lackingBytes = 0;

  constructor(readonly disk?: PageSource['disk']) {}

  /** A node that has the whole scene on its disk asks nobody for pages, and so is no home either. */
  reserve(lacking: readonly BlobInfo[], availableBytes: number): number {
    this.lackingBytes = lacking.reduce((sum, { size }) => sum + size, 0);
    this.homeBytes = homeBytes(this.lackingBytes, availableBytes, this.nodes);
    return this.homeBytes;
  }

  reservedBeside(leftBytes: number): number {
    return homeBytes(this.lackingBytes, leftBytes / (1 - MAX_HOME_SHARE), this.nodes);
  }

  async pageIndex(blob: BlobInfo): Promise<Uint8Array> {
    return this.connected.pageIndex(blob);
  }

  async fetch(run: PageRun, into: Memory, isIntact: () => boolean): Promise<void> {
    return this.connected.fetch(run, into, isIntact);
  }

  private get connected(): PageExchange {
    if (!this.exchange) throw new FarmError('no-coordinator', 'there is no coordinator to ask for pages');
    return this.exchange;
  }
}
