import { TransportError } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { deferred, ignorable } from '../../promises.js';
import { slice } from '../memory.js';
import type { NoteLine } from './protocol.js';
import type { Stock } from './shelf.js';

/** Enough to keep a link busy while the next pull is on its way. */
const CHUNKS_IN_FLIGHT = 4;

/** An empty address means the root. */
type Order = { address: string } | { failure: unknown };

export interface DownloadHost {
  readonly root: NoteLine;
  lineTo(address: string, signal: AbortSignal): Promise<NoteLine>;
  chunkBytes(): number;
}

/** Pulls one blob from wherever the root says, and carries on from the same byte when it says somewhere else. */
export class Download {
  private order: Order | undefined;
  /** Resolves when there is an order that has not been followed yet. */
  private ordered = deferred();
  private attempt: AbortController | undefined;

  constructor(
    private readonly host: DownloadHost,
    private readonly name: string,
    private readonly stock: Stock,
  ) {}

  /** Settles only when nothing can write to the memory any more. */
  async run(): Promise<void> {
    const { host, name, stock } = this;
    const { byteLength } = stock.memory;
    host.root.tell({ type: 'want', name, byteLength });
    do await this.pullFromNextSource();
    while (stock.arrived < byteLength);
    host.root.tell({ type: 'have', name, byteLength });
  }

  redirect(address: string): void {
    this.interrupt({ address });
  }

  fail(reason: unknown): void {
    this.interrupt({ failure: reason });
  }

  private interrupt(order: Order): void {
    if (this.order && 'failure' in this.order) return;
    this.order = order;
    this.attempt?.abort();
    this.ordered.resolve();
  }

  private async pullFromNextSource(): Promise<void> {
    await this.ordered.promise;
    const order = this.order as Order;
    if ('failure' in order) throw order.failure;
    const { address } = order;
    const { root } = this.host;
    this.ordered = deferred();
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    try {
      await this.pullAll(address === '' ? root : await this.host.lineTo(address, signal), signal);
    } catch (error) {
      if (signal.aborted) return;
      if (address === '') throw error;
      root.tell({ type: 'lost', name: this.name, address });
    }
  }

  private async pullAll(source: NoteLine, signal: AbortSignal): Promise<void> {
    const { stock } = this;
    const chunkBytes = this.host.chunkBytes();
    const inFlight = new Fifo<Promise<number>>();
    let offset = stock.arrived;
    try {
      while (stock.arrived < stock.memory.byteLength) {
        while (inFlight.length < CHUNKS_IN_FLIGHT && offset < stock.memory.byteLength) {
          const byteLength = Math.min(chunkBytes, stock.memory.byteLength - offset);
          inFlight.push(ignorable(this.pull(source, offset, byteLength, signal)));
          offset += byteLength;
        }
        stock.advance(await (inFlight.shift() as Promise<number>));
      }
    } finally {
      await Promise.allSettled(inFlight);
    }
  }

  private async pull(source: NoteLine, offset: number, byteLength: number, signal: AbortSignal): Promise<number> {
    const chunk = await source.ask({ type: 'pull', name: this.name, offset, byteLength }, signal);
    if (chunk.byteLength !== byteLength) {
      chunk.discard();
      throw new TransportError('withdrawn', `the blob "${this.name}" was withdrawn`);
    }
    // Aborting a chunk under way costs its connection, and the one to the root is the caller's.
    const abortable = source === this.host.root ? undefined : { signal };
    await chunk.into(slice(this.stock.memory, offset, byteLength), abortable);
    return byteLength;
  }
}
