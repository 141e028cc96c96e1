import { Fifo } from '../../fifo.js';
import { checkInteger, checkMaxSegments, checkReceiveRequest, checkRoom } from '../../verbs/checks.js';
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
  readonly #depth: number;
  readonly #maxSegments: number;
  readonly #posted = new Fifo<ReceiveWork>();

  constructor(depth: number, maxSegments: number) {
    this.#depth = depth;
    this.#maxSegments = maxSegments;
  }

  get length(): number {
    return this.#posted.length;
  }

  post(requests: readonly ReceiveRequest[]): void {
    checkRoom('receive queue', this.#posted.length, requests.length, this.#depth);
    for (const request of requests) checkReceiveRequest(request, this.#maxSegments);
    for (const { id, segments } of requests) this.#posted.push({ id, span: new Span(segments) });
  }

  take(): ReceiveWork | undefined {
    return this.#posted.shift();
  }

  clear(): void {
    this.#posted.clear();
  }
}

export class SoftwareSharedReceiveQueue extends Resource implements SharedReceiveQueue {
  readonly domain: SoftwareDomain;
  readonly depth: number;
  readonly #queue: ReceiveQueue;
  #limit = 0;

  constructor(domain: SoftwareDomain, options: SharedReceiveQueueOptions) {
    const limits = domain.device.capabilities;
    const depth = checkInteger('depth', options.depth, 1, limits.maxQueueDepth);
    const maxSegments = checkMaxSegments(options.maxSegments, limits);
    super('shared receive queue', [domain]);
    this.domain = domain;
    this.depth = depth;
    this.#queue = new ReceiveQueue(depth, maxSegments);
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    this.#queue.post(requests);
  }

  armLimit(limit: number): void {
    this.checkAlive();
    this.#limit = checkInteger('limit', limit, 0, this.depth);
  }

  take(): ReceiveWork | undefined {
    const work = this.#queue.take();
    if (work && this.#queue.length < this.#limit) {
      this.#limit = 0;
      this.domain.device.raise({ type: 'srq-limit-reached', srq: this });
    }
    return work;
  }

  protected release(): void {
    this.#queue.clear();
  }
}
