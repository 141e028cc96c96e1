import { Fifo } from '../../fifo.js';
import { checkInteger, checkReceives, type QueueSize } from '../../verbs/checks.js';
import { resolveSharedQueueSize } from '../../verbs/creation.js';
import type { SharedReceiveQueue, SharedReceiveQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { ReceiveRequest } from '../../verbs/work.js';
import type { SoftwareDomain } from './domain.js';
import { Span } from './span.js';

export interface ReceiveWork {
  readonly id: number;
  readonly span: Span;
}

export class ReceiveQueue {
  private readonly size: QueueSize;
  private readonly posted = new Fifo<ReceiveWork>();

  constructor(size: QueueSize) {
    this.size = size;
  }

  get length(): number {
    return this.posted.length;
  }

  post(requests: readonly ReceiveRequest[]): void {
    checkReceives(requests, this.posted.length, this.size);
    for (const { id, segments } of requests) this.posted.push({ id, span: new Span(segments) });
  }

  take(): ReceiveWork | undefined {
    return this.posted.shift();
  }

  clear(): void {
    this.posted.clear();
  }
}

export class SoftwareSharedReceiveQueue extends Resource implements SharedReceiveQueue {
  readonly domain: SoftwareDomain;
  readonly depth: number;
  private readonly queue: ReceiveQueue;
  private limit = 0;

  constructor(domain: SoftwareDomain, options: SharedReceiveQueueOptions) {
    const size = resolveSharedQueueSize(options, domain.device.capabilities);
    super('shared receive queue', [domain]);
    this.domain = domain;
    this.depth = size.depth;
    this.queue = new ReceiveQueue(size);
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    this.queue.post(requests);
  }

  armLimit(limit: number): void {
    this.checkAlive();
    this.limit = checkInteger('limit', limit, 0, this.depth);
  }

  take(): ReceiveWork | undefined {
    const work = this.queue.take();
    if (work && this.queue.length < this.limit) {
      this.limit = 0;
      this.domain.device.raise({ type: 'srq-limit-reached', srq: this });
    }
    return work;
  }

  protected release(): void {
    this.queue.clear();
  }
}
