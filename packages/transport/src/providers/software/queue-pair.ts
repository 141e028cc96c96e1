import { showOnly } from '../../show-only.js';
import { checkCanReceive, checkCanSend, checkTransition, resolvePath, resolveRetry } from '../../verbs/checks.js';
import { resolveQueuePair } from '../../verbs/creation.js';
import type {
  QueuePair,
  QueuePairAddress,
  QueuePairOptions,
  QueuePairState,
  QueuePairTransition,
  RetryAttributes,
} from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { CompletionStatus, ReceiveRequest, SendRequest } from '../../verbs/work.js';
import type { SoftwareCompletionQueue } from './completion-queue.js';
import type { SoftwareDomain } from './domain.js';
import { ReceiveQueue, type ReceiveWork, type SoftwareSharedReceiveQueue } from './receive-queue.js';
import { type Inbound, Responder } from './responder.js';
import { SendQueue } from './send-queue.js';
import type { Refusal, RequestHeader, SendWork, Wire } from './wire.js';

const DEFAULT_RETRY = resolveRetry({});

/** The state machine of a reliable connection's end, between the caller above and a `Wire` below. */
export class SoftwareQueuePair extends Resource implements QueuePair {
  static {
    showOnly(SoftwareQueuePair, ['number', 'address', 'state']);
  }

  readonly domain: SoftwareDomain;
  readonly number: number;
  readonly sendCq: SoftwareCompletionQueue;
  readonly receiveCq: SoftwareCompletionQueue;
  readonly srq: SoftwareSharedReceiveQueue | undefined;
  state: QueuePairState = 'reset';
  retry: Required<RetryAttributes> = DEFAULT_RETRY;
  wire: Wire | undefined;
  private readonly sends: SendQueue;
  private readonly receives: ReceiveQueue;
  private readonly responder = new Responder(this);

  constructor(domain: SoftwareDomain, options: QueuePairOptions) {
    const parts = resolveQueuePair<SoftwareCompletionQueue, SoftwareSharedReceiveQueue>(domain, options);
    super('queue pair', parts.parents);
    this.domain = domain;
    this.sendCq = parts.sendCq;
    this.receiveCq = parts.receiveCq;
    this.srq = parts.srq;
    this.sends = new SendQueue(this, parts.sendSize);
    this.receives = new ReceiveQueue(parts.receiveSize);
    this.number = domain.device.addQueuePair(this);
    this.sendCq.users.add(this);
    this.receiveCq.users.add(this);
  }

  get address(): QueuePairAddress {
    return this.domain.device.addressOf(this);
  }

  modify(transition: QueuePairTransition): void {
    this.checkAlive();
    checkTransition(this.state, transition.state);
    if (transition.state === 'reset') this.reset();
    if (transition.state === 'ready-to-receive') this.wire = this.domain.device.openWire(this, resolvePath(transition));
    if (transition.state === 'ready-to-send') this.retry = resolveRetry(transition);
    if (transition.state === 'error') this.fail();
    this.state = transition.state;
  }

  postSend(requests: readonly SendRequest[]): void {
    this.checkAlive();
    checkCanSend(this.state);
    this.sends.post(requests);
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    checkCanReceive(this.state, this.srq !== undefined);
    this.receives.post(requests);
    if (this.state === 'error') this.flushReceives();
  }

  /** For the wire: the first of a peer's request has arrived. */
  admit(request: RequestHeader): Inbound | Refusal {
    return this.wire ? this.responder.admit(request) : 'absent';
  }

  /** For the wire: the peer has carried out this work, or never will. Any order will do, and repeats are ignored. */
  finishSend(work: SendWork, status: CompletionStatus): void {
    this.sends.finish(work, status);
  }

  /** Moves to `error` and flushes all work, raising an event if no completion tells the cause. */
  fail(cause?: 'qp-access-error' | 'qp-request-error' | 'qp-fatal'): void {
    if (this.state === 'error') return;
    this.state = 'error';
    this.closeWire();
    if (cause) this.domain.device.raise({ type: cause, queuePair: this });
    this.responder.flush(false);
    this.flushReceives();
    this.sends.flush();
    if (this.srq) this.domain.device.raise({ type: 'last-wqe-reached', queuePair: this });
  }

  takeReceive(): ReceiveWork | undefined {
    return (this.srq ?? this.receives).take();
  }

  freeSendSlots(count: number): void {
    this.sends.freeSlots(count);
  }

  private flushReceives(): void {
    for (let work = this.receives.take(); work; work = this.receives.take()) {
      this.responder.completeWithError(work.id, 'flushed');
    }
  }

  private closeWire(): void {
    const { wire } = this;
    this.wire = undefined;
    wire?.close();
  }

  private reset(): void {
    this.closeWire();
    this.responder.flush(true);
    this.receives.clear();
    this.sends.reset();
    this.sendCq.purge(this);
    this.receiveCq.purge(this);
  }

  protected release(): void {
    this.state = 'error';
    this.reset();
    this.sendCq.users.delete(this);
    this.receiveCq.users.delete(this);
    this.domain.device.removeQueuePair(this);
  }
}
