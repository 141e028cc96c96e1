import { randomInt } from 'node:crypto';
import type { Timer } from '../../clock.js';
import { showOnly } from '../../show-only.js';
import { checkCanReceive, checkCanSend, checkTransition } from '../../verbs/checks.js';
import { type QueuePairParts, resolveQueuePair } from '../../verbs/creation.js';
import type { AsyncEvent } from '../../verbs/device.js';
import type {
  QueuePair,
  QueuePairAddress,
  QueuePairOptions,
  QueuePairState,
  QueuePairTransition,
} from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { CompletionStatus, ReceiveRequest, SendRequest, WorkCompletion } from '../../verbs/work.js';
import { attempt, type Handle } from './addon.js';
import { attributesOf, PSN_COUNT } from './attributes.js';
import { COMPLETION } from './batches.js';
import { RECEIVED_WRITE_OPCODE, STATES, STATUSES } from './codes.js';
import type { VerbsCompletionQueue } from './completion-queue.js';
import type { VerbsDevice } from './device.js';
import type { VerbsDomain } from './domain.js';
import { PostedReceives, PostedSends, type PostedWork } from './posted-work.js';
import type { VerbsSharedReceiveQueue } from './shared-receive-queue.js';

/** Soft-RoCE in Linux 6.1 never raises `last-wqe-reached`. It has long since stopped after this. */
const SOFT_ROCE_DRAIN_MS = 250;

export class VerbsQueuePair extends Resource implements QueuePair {
  static {
    showOnly(VerbsQueuePair, ['number', 'address', 'state']);
  }

  readonly number: number;
  readonly address: QueuePairAddress;
  private readonly device: VerbsDevice;
  private readonly handle: Handle;
  private readonly completionQueues: ReadonlySet<VerbsCompletionQueue>;
  private readonly usesSrq: boolean;
  private readonly sends: PostedSends;
  private readonly receives: PostedReceives;
  /** As last set or seen: the device may have failed the queue pair since. */
  private knownState: QueuePairState = 'reset';
  private causeReported = false;
  private drainReported = false;
  private drainTimer: Timer | undefined;

  constructor(domain: VerbsDomain, options: QueuePairOptions) {
    const { device } = domain;
    const { native, port } = device;
    const parts: QueuePairParts<VerbsCompletionQueue, VerbsSharedReceiveQueue> = resolveQueuePair(domain, options);
    const { sendCq, receiveCq, srq, sendSize, receiveSize } = parts;
    const queues = { sendCq: sendCq.handle, receiveCq: receiveCq.handle, srq: srq?.handle };
    const sizes = { sendDepth: sendSize.depth, receiveDepth: receiveSize.depth, maxSegments: sendSize.maxSegments };
    const { handle, number } = attempt(() => native.createQp(domain.handle, { ...sizes, ...queues }));
    super('queue pair', parts.parents);

    const { lid, lmc, gid, mtu } = port;
    this.number = number;
    this.address = { queuePairNumber: number, psn: randomInt(PSN_COUNT), lid, lmc, mtu, ...(gid && { gid: gid.gid }) };
    this.device = device;
    this.handle = handle;
    this.usesSrq = srq !== undefined;
    this.sends = new PostedSends(domain, sendSize, native.postSend.bind(native, handle));
    this.receives = srq?.posted ?? new PostedReceives(domain, receiveSize, native.postReceive.bind(native, handle));
    this.completionQueues = new Set([sendCq, receiveCq]);
    for (const cq of this.completionQueues) cq.users.set(number, this);
    device.subjects.set(handle, this);
    device.countQueuePairs(+1);
  }

  get state(): QueuePairState {
    const connected = this.knownState === 'ready-to-receive' || this.knownState === 'ready-to-send';
    if (connected && attempt(() => this.device.native.hasFailed(this.handle))) this.noteFailure();
    return this.knownState;
  }

  modify(transition: QueuePairTransition): void {
    this.checkAlive();
    const [from, to] = [this.state, transition.state];
    checkTransition(from, to);
    // The kernel has no step from reset to error.
    if (from === 'reset' && to === 'error') this.enter({ state: 'init' });
    this.enter(transition);
    if (to === 'reset') this.dropWork();
    if (to !== 'error') this.knownState = to;
    else if (from !== 'error') {
      this.causeReported = true;
      this.noteFailure();
    }
  }

  postSend(requests: readonly SendRequest[]): void {
    this.checkAlive();
    checkCanSend(this.knownState);
    this.sends.post(requests);
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    checkCanReceive(this.knownState, this.usesSrq);
    this.receives.post(requests);
    // Soft-RoCE flushes receives only as it enters the error state, so it is made to enter again.
    if (this.device.isSoftRoce && this.state === 'error') this.enter({ state: 'error' });
  }

  /** For the completion queue: the record at `at` as a completion, or nothing if its work has been dropped. */
  complete(records: Float64Array, at: number): WorkCompletion | undefined {
    const workId = records[at + COMPLETION.id];
    const work = this.receives.take(workId) ?? this.sends.take(workId);
    if (!work) return undefined;
    const reported = STATUSES[records[at + COMPLETION.status]] ?? 'general-error';
    const status = reported === 'success' ? reported : this.explainFailure(work, reported);
    let { opcode, length: byteLength } = work;
    let immediate: number | undefined;
    if (status !== 'success') byteLength = 0;
    else if (opcode === 'receive') {
      byteLength = records[at + COMPLETION.byteLength];
      if (records[at + COMPLETION.opcode] === RECEIVED_WRITE_OPCODE) opcode = 'receive-write';
      if (records[at + COMPLETION.hasImmediate]) immediate = records[at + COMPLETION.immediate];
    }
    return { id: work.id, status, opcode, queuePairNumber: this.number, byteLength, immediate };
  }

  /** For the device: passes an event on, after the completions that came before it. */
  report(type: Extract<AsyncEvent, { queuePair: QueuePair }>['type']): void {
    // One from before a reset is stale, and Soft-RoCE repeats `last-wqe-reached` for each packet that still comes.
    if (this.state !== 'error' || (type === 'last-wqe-reached' && this.drainReported)) return;
    this.drainReported ||= type === 'last-wqe-reached';
    for (const cq of this.completionQueues) cq.deliver();
    if (!this.destroyed) this.device.raise({ type, queuePair: this });
  }

  private noteFailure(): void {
    if (this.knownState === 'error') return;
    this.knownState = 'error';
    if (!this.usesSrq || !this.device.isSoftRoce) return;
    this.drainTimer = this.device.clock.setTimer(SOFT_ROCE_DRAIN_MS, () => this.report('last-wqe-reached'));
  }

  /** Soft-RoCE gives a bad local key a general status, or for a send `flushed`, so the work is judged by its keys. */
  private explainFailure({ hasBadKey, opcode }: PostedWork, status: CompletionStatus): CompletionStatus {
    const isCause = status !== 'flushed' || (hasBadKey && opcode !== 'receive' && !this.causeReported);
    this.causeReported ||= isCause;
    this.noteFailure();
    return isCause && hasBadKey ? 'local-protection-error' : status;
  }

  private enter(transition: QueuePairTransition): void {
    const { native, port } = this.device;
    const attributes = attributesOf(transition, port, this.address);
    attempt(() => native.modifyQp(this.handle, STATES[transition.state], attributes));
  }

  private dropWork(): void {
    for (const cq of this.completionQueues) cq.purge(this.number);
    this.sends.clear();
    if (!this.usesSrq) this.receives.clear();
    this.drainTimer?.cancel();
    this.causeReported = this.drainReported = false;
  }

  protected release(): void {
    this.knownState = 'error';
    // First, since a driver may discard the completions, and those of shared receives must free their places.
    this.dropWork();
    this.device.forget(this.handle);
    for (const cq of this.completionQueues) {
      cq.purge(this.number);
      cq.users.delete(this.number);
    }
    this.device.countQueuePairs(-1);
  }
}
