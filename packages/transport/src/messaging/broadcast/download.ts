import { TransportError } from '../../errors.js';
import { deferred, ignore, onAbort } from '../../promises.js';
import { sliceMemory } from '../../verbs/memory.js';
import { type NoteLine, type NoteOf, SMALL_BLOB_BYTES } from './protocol.js';
import type { Stock } from './shelf.js';

/** An empty address means the root. */
type Order = { address: string } | { failure: unknown };

export interface DownloadHost {
  readonly root: NoteLine;
  lineTo(address: string, signal: AbortSignal): Promise<NoteLine>;
  chunkBytes(): number;
  /** A number that no earlier pull has had. */
  nextPullId(): number;
}

/** Pulls one blob from wherever the root says, and carries on from the same byte when it says somewhere else. */
export class Download {
  private order: Order | undefined;
  /** Resolves when there is an order that has not been followed yet. */
  private ordered = deferred();
  private attempt: AbortController | undefined;
  private pulling: { source: NoteLine; id: number } | undefined;

  constructor(
    private readonly host: DownloadHost,
    private readonly name: string,
    private readonly stock: Stock,
  ) {}

  /** Settles only when nothing can write to the memory any more. */
  async run(): Promise<void> {
    const { host, name, stock } = this;
    const { byteLength } = stock.memory;
    if (byteLength <= SMALL_BLOB_BYTES) return this.getFromRoot();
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

  onProgress({ id, arrived }: NoteOf<'progress'>): void {
    // The last bytes count only with the reply, after which the source no longer writes.
    const isNews = arrived > this.stock.arrived && arrived < this.stock.memory.byteLength;
    if (isNews && id === this.pulling?.id) this.advance(this.pulling.source, arrived);
  }

  private interrupt(order: Order): void {
    if (this.order && 'failure' in this.order) return;
    this.order = order;
    this.attempt?.abort();
    this.ordered.resolve();
  }

  private async getFromRoot(): Promise<void> {
    const { name, stock } = this;
    const answer = this.host.root.ask({ type: 'get', name, byteLength: stock.memory.byteLength });
    const blob = await Promise.race([answer, this.ordered.promise]);
    if (this.order && 'failure' in this.order) {
      answer.then((late) => late.discard(), ignore);
      throw this.order.failure;
    }
    if (blob?.header !== undefined || blob?.byteLength !== stock.memory.byteLength) throw withdrawn(name, blob?.header);
    await blob.into(stock.memory);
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
      await this.pull(address === '' ? root : await this.host.lineTo(address, signal), signal);
    } catch (error) {
      if (signal.aborted) return;
      if (address === '') throw error;
      root.tell({ type: 'lost', name: this.name, address });
    }
  }

  private async pull(source: NoteLine, signal: AbortSignal): Promise<void> {
    const { host, name, stock } = this;
    const { arrived: offset, memory } = stock;
    const { byteLength } = memory;
    const loan = source.connection.endpoint.lend(sliceMemory(memory, offset, byteLength - offset), { write: true });
    const { address, rkey } = loan.remote;
    const terms = { id: host.nextPullId(), offset, address, rkey, chunkBytes: host.chunkBytes() };
    this.pulling = { source, id: terms.id };
    try {
      // Revoking a key under a write costs its connection. The one to the root is the caller's, so the root is awaited.
      const answer = source.ask(
        { type: 'pull', name, byteLength, ...terms },
        source === host.root ? undefined : signal,
      );
      onAbort(signal, answer, () => source.tell({ type: 'cancel', name }));
      if ((await answer).header !== true) throw withdrawn(name);
      this.advance(source, byteLength);
    } finally {
      this.pulling = undefined;
      loan.revoke();
    }
  }

  private advance(source: NoteLine, arrived: number): void {
    source.countWritten(arrived - this.stock.arrived);
    this.stock.advanceTo(arrived);
  }
}

export function withdrawn(name: string, reason: unknown = 'was withdrawn'): TransportError {
  return new TransportError('withdrawn', `the blob "${name}" ${reason}`);
}
