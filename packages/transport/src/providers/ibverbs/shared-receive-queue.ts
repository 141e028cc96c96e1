import { checkInteger } from '../../verbs/checks.js';
import { resolveSharedQueueSize } from '../../verbs/creation.js';
import type { SharedReceiveQueue, SharedReceiveQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { ReceiveRequest } from '../../verbs/work.js';
import { attempt, type Handle } from './addon.js';
import type { VerbsDomain } from './domain.js';
import { PostedReceives } from './posted-work.js';

export class VerbsSharedReceiveQueue extends Resource implements SharedReceiveQueue {
  readonly handle: Handle;
  readonly depth: number;
  readonly posted: PostedReceives;
  private readonly domain: VerbsDomain;

  constructor(domain: VerbsDomain, options: SharedReceiveQueueOptions) {
    domain.checkAlive();
    const { native, capabilities, subjects } = domain.device;
    const size = resolveSharedQueueSize(options, capabilities);
    const handle = attempt(() => native.createSrq(domain.handle, size.depth, size.maxSegments));
    super('shared receive queue', [domain]);
    this.handle = handle;
    this.depth = size.depth;
    this.posted = new PostedReceives(domain, size, (records, count) =>
      native.postSharedReceive(handle, records, count),
    );
    this.domain = domain;
    subjects.set(handle, this);
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    this.posted.post(requests);
  }

  armLimit(limit: number): void {
    this.checkAlive();
    checkInteger('limit', limit, 0, this.depth);
    attempt(() => this.domain.device.native.armSrq(this.handle, limit));
  }

  protected release(): void {
    this.domain.device.forget(this.handle);
  }
}
