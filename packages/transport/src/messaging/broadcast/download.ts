import { TransportError } from '../../errors.js';
import { deferred, ignore, onAbort } from '../../promises.js';
import { sliceMemory } from '../../verbs/memory.js';
import type { ServedBlob } from './blob-server.js';
import { type HeaderOf, type ServiceChannel, SMALL_BLOB_BYTES } from './protocol.js';

/** An empty address means the root. */
type Instruction = { address: string } | { failure: unknown };

export interface DownloadHost {
  readonly root: ServiceChannel;
  channelTo(address: string, signal: AbortSignal): Promise<ServiceChannel>;
  chunkBytes(): number;
  /** A number that no earlier pull has had. */
  nextPullId(): number;
}

/** Pulls one blob from wherever the root says, and carries on from the same byte when it says somewhere else. */
export class Download {
  private instruction: Instruction | undefined;
  /** Resolves when there is an instruction that has not been followed yet. */
  private instructed = deferred();
  private attempt: AbortController | undefined;
  private pulling: { source: ServiceChannel; id: number; end: number } | undefined;

  constructor(
    private readonly host: DownloadHost,
    private readonly name: string,
    private readonly served: ServedBlob,
    private readonly onArrived: (byteLength: number) => void = ignore,
  ) {}

  /** Settles only when nothing can write to the memory any more. */
  async run(): Promise<void> {
    const { host, name, served } = this;
    const { byteLength } = served.memory;
    if (byteLength <= SMALL_BLOB_BYTES) return this.getFromRoot();
    host.root.send({ type: 'want', name, byteLength });
    do await this.pullFromNextSource();
    while (served.arrived < byteLength);
    host.root.send({ type: 'have', name, byteLength });
  }

  redirect(address: string): void {
    this.interrupt({ address });
  }

  fail(reason: unknown): void {
    this.interrupt({ failure: reason });
  }

  onProgress({ id, arrived }: HeaderOf<'progress'>): void {
    // The last bytes count only with the reply, after which the source no longer writes.
    const isProgress = arrived > this.served.arrived && arrived < (this.pulling?.end ?? 0);
    if (isProgress && id === this.pulling?.id) this.advance(this.pulling.source, arrived);
  }

  private interrupt(instruction: Instruction): void {
    if (this.instruction && 'failure' in this.instruction) return;
    this.instruction = instruction;
    this.attempt?.abort();
    this.instructed.resolve();
  }

  private async getFromRoot(): Promise<void> {
    const { name, served } = this;
    const answer = this.host.root.request({ type: 'get', name, byteLength: served.memory.byteLength });
    const blob = await Promise.race([answer, this.instructed.promise]);
    if (this.instruction && 'failure' in this.instruction) {
      answer.then((late) => late.discard(), ignore);
      throw this.instruction.failure;
    }
    if (blob?.header !== undefined || blob?.byteLength !== served.memory.byteLength)
      throw withdrawn(name, blob?.header);
    await blob.into(served.memory);
    this.onArrived(blob.byteLength);
  }

  private async pullFromNextSource(): Promise<void> {
    await this.instructed.promise;
    const instruction = this.instruction as Instruction;
    if ('failure' in instruction) throw instruction.failure;
    const { address } = instruction;
    const { root } = this.host;
    this.instructed = deferred();
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    try {
      const source = address === '' ? root : await this.host.channelTo(address, signal);
      while (this.served.arrived < this.served.memory.byteLength) await this.pull(source, signal);
    } catch (error) {
      if (signal.aborted) return;
      if (address === '') throw error;
      root.send({ type: 'lost', name: this.name, address });
    }
  }

  private async pull(source: ServiceChannel, signal: AbortSignal): Promise<void> {
    const { host, name, served } = this;
    const { arrived: offset, memory } = served;
    const { byteLength } = memory;
    const { address, rkey, length, revoke } = await source.grant(sliceMemory(memory, offset), signal);
    const terms = { id: host.nextPullId(), offset, end: offset + length, address, rkey, chunkBytes: host.chunkBytes() };
    this.pulling = { source, ...terms };
    try {
      signal.throwIfAborted();
      // Revoking a key under a write costs its connection. The one to the root is the caller's, so the root is awaited.
      const answer = source.request(
        { type: 'pull', name, byteLength, ...terms },
        source === host.root ? undefined : signal,
      );
      onAbort(signal, answer, () => source.send({ type: 'cancel', name }));
      if ((await answer).header !== true) throw withdrawn(name);
      this.advance(source, terms.end);
    } finally {
      this.pulling = undefined;
      revoke();
    }
  }

  private advance(source: ServiceChannel, arrived: number): void {
    source.countWritten(arrived - this.served.arrived);
    this.served.advanceTo(arrived);
    this.onArrived(arrived);
  }
}

export function withdrawn(name: string, reason: unknown = 'was withdrawn'): TransportError {
  return new TransportError('withdrawn', `the blob "${name}" ${reason}`);
}
