// The record of the work that the device holds. It makes depths exact, which drivers round up, and fills in failed
// completions, of which the device tells only the id and the status.
import { Fifo } from '../../fifo.js';
import { checkReceives, checkSends, fetchesData, type QueueSize } from '../../verbs/checks.js';
import type { CompletionOpcode, ReceiveRequest, SendRequest } from '../../verbs/work.js';
import { attempt } from './addon.js';
import type { VerbsDomain } from './domain.js';

export interface PostedWork {
  /** The caller's id, which need not be unique, and the one that the device knows the work by. */
  readonly id: number;
  readonly workId: number;
  readonly opcode: CompletionOpcode;
  readonly length: number;
  readonly hasBadKey: boolean;
}

type PostBatch = (records: Float64Array, count: number) => void;

export class PostedSends {
  private readonly posted = new Fifo<PostedWork>();

  constructor(
    private readonly domain: VerbsDomain,
    private readonly size: QueueSize,
    private readonly postBatch: PostBatch,
  ) {}

  post(requests: readonly SendRequest[]): void {
    const { batch, capabilities } = this.domain.device;
    checkSends(requests, this.posted.length, this.size, capabilities);
    if (requests.length === 0) return;
    batch.start(requests.length, this.size.maxSegments);
    for (const request of requests) {
      const { id, opcode, segments } = request;
      const length = segments.reduce((sum, segment) => sum + segment.length, 0);
      const hasBadKey = !this.domain.allows(segments, fetchesData(opcode));
      this.posted.push({ id, workId: batch.addSend(request), opcode, length, hasBadKey });
    }
    attempt(() => this.postBatch(batch.records, requests.length));
  }

  /** Sends complete in order, so the unsignaled ones before this one are done too. */
  take(workId: number): PostedWork | undefined {
    let work: PostedWork | undefined;
    while ((this.posted.peek()?.workId ?? Infinity) <= workId) work = this.posted.shift();
    return work;
  }

  clear(): void {
    this.posted.clear();
  }
}

/** Those of a shared queue complete in any order. */
export class PostedReceives {
  private readonly posted = new Map<number, PostedWork>();

  constructor(
    private readonly domain: VerbsDomain,
    private readonly size: QueueSize,
    private readonly postBatch: PostBatch,
  ) {}

  post(requests: readonly ReceiveRequest[]): void {
    const { batch } = this.domain.device;
    checkReceives(requests, this.posted.size, this.size);
    if (requests.length === 0) return;
    batch.start(requests.length, this.size.maxSegments);
    for (const { id, segments } of requests) {
      const workId = batch.addReceive(segments);
      this.posted.set(workId, {
        id,
        workId,
        opcode: 'receive',
        length: 0,
        hasBadKey: !this.domain.allows(segments, true),
      });
    }
    attempt(() => this.postBatch(batch.records, requests.length));
  }

  take(workId: number): PostedWork | undefined {
    const work = this.posted.get(workId);
    this.posted.delete(workId);
    return work;
  }

  clear(): void {
    this.posted.clear();
  }
}
