import { checkInteger, checkMaxSegments, checkReceiveRequest, checkRoom } from '../../verbs/checks.js';
import type { SharedReceiveQueue, SharedReceiveQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { CompletionOpcode, ReceiveRequest } from '../../verbs/work.js';
import { attempt, type Handle } from './addon.js';
import type { VerbsDomain } from './domain.js';

/** What a completion needs and the device does not give back: after a failure it tells only the id and the status. */
export interface PostedWork {
  id: number;
  opcode: CompletionOpcode;
  length: number;
  hasBadKey: boolean;
}

/** The receives that the device holds for one queue pair or shared queue, by the id that the device knows them by. */
export class PostedReceives extends Map<number, PostedWork> {
  constructor(
    private readonly domain: VerbsDomain,
    private readonly depth: number,
    private readonly maxSegments: number,
    private readonly postBatch: (records: Float64Array, count: number) => void,
  ) {
    super();
  }

  post(requests: readonly ReceiveRequest[]): void {
    const { device } = this.domain;
    checkRoom('receive queue', this.size, requests.length, this.depth);
    for (const request of requests) checkReceiveRequest(request, this.maxSegments);
    if (requests.length === 0) return;
    device.batch.start(requests.length, this.maxSegments);
    for (const { id, segments } of requests) {
      const workId = device.nextWorkId();
      this.set(workId, { id, opcode: 'receive', length: 0, hasBadKey: !this.domain.allows(segments, true) });
      device.batch.addReceive(workId, segments);
    }
    attempt(() => this.postBatch(device.batch.records, requests.length));
  }
}

export class VerbsSharedReceiveQueue extends Resource implements SharedReceiveQueue {
  readonly domain: VerbsDomain;
  readonly handle: Handle;
  readonly depth: number;
  readonly posted: PostedReceives;

  constructor(domain: VerbsDomain, options: SharedReceiveQueueOptions) {
    domain.checkAlive();
    const { native, capabilities, subjects } = domain.device;
    const depth = checkInteger('depth', options.depth, 1, capabilities.maxQueueDepth);
    const maxSegments = checkMaxSegments(options.maxSegments, capabilities);
    const handle = attempt(() => native.createSrq(domain.handle, depth, maxSegments));
    super('shared receive queue', [domain]);
    this.domain = domain;
    this.handle = handle;
    this.depth = depth;
    this.posted = new PostedReceives(domain, depth, maxSegments, (records, count) =>
      native.postSharedReceive(handle, records, count),
    );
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
