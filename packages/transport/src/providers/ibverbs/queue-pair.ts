import { randomInt } from 'node:crypto';
import {
  checkCanReceive,
  checkCanSend,
  checkInteger,
  checkRoom,
  checkSendRequest,
  checkTransition,
  fetchesData,
  invalidArgument,
  type QueueSizes,
  resolvePath,
  resolveQueueSizes,
  resolveRetry,
} from '../../verbs/checks.js';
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
import { COMPLETION } from './batches.js';
import { ACCESS, mtuCode, OPCODES, RECEIVED_WRITE_OPCODE, STATES, STATUSES } from './codes.js';
import { VerbsCompletionQueue } from './completion-queue.js';
import type { VerbsDevice } from './device.js';
import type { VerbsDomain } from './domain.js';
import { addressVector } from './ports.js';
import { PostedReceives, type PostedWork, VerbsSharedReceiveQueue } from './receive-queue.js';

const PSN_COUNT = 2 ** 24;
/** The two ends must agree, and every adapter that we know of allows this many. */
const MOST_READS_OUTSTANDING = 16;

export class VerbsQueuePair extends Resource implements QueuePair {
  readonly number: number;
  readonly address: QueuePairAddress;
  readonly #device: VerbsDevice;
  readonly #domain: VerbsDomain;
  readonly #handle: Handle;
  readonly #sizes: QueueSizes;
  readonly #completionQueues: ReadonlySet<VerbsCompletionQueue>;
  readonly #srq: VerbsSharedReceiveQueue | undefined;
  /** Oldest first, by the id that the device knows them by. */
  readonly #sends = new Map<number, PostedWork>();
  readonly #receives: PostedReceives;
  /** As last set or seen: the device may have failed the queue pair since. */
  #knownState: QueuePairState = 'reset';
  #failureReported = false;

  constructor(domain: VerbsDomain, options: QueuePairOptions) {
    const { device } = domain;
    const { sendCq, receiveCq, srq } = options;
    const isOurs = (cq: unknown): cq is VerbsCompletionQueue =>
      cq instanceof VerbsCompletionQueue && cq.device === device;
    if (!isOurs(sendCq) || !isOurs(receiveCq)) throw invalidArgument('sendCq and receiveCq must be of this device');
    if (srq !== undefined && !(srq instanceof VerbsSharedReceiveQueue && srq.domain.device === device)) {
      throw invalidArgument('srq must be of this device');
    }
    const parents = [domain, sendCq, receiveCq, ...(srq ? [srq] : [])];
    for (const parent of parents) parent.checkAlive();
    const sizes = resolveQueueSizes(options, device.capabilities);
    const queues = { sendCq: sendCq.handle, receiveCq: receiveCq.handle, srq: srq?.handle };
    const { handle, number } = attempt(() => device.native.createQp(domain.handle, { ...sizes, ...queues }));
    super('queue pair', parents);

    const { lid, lmc, gid, mtu } = device.port;
    this.number = number;
    this.address = { queuePairNumber: number, psn: randomInt(PSN_COUNT), lid, lmc, mtu, ...(gid && { gid: gid.gid }) };
    this.#device = device;
    this.#domain = domain;
    this.#handle = handle;
    this.#sizes = sizes;
    this.#srq = srq;
    this.#receives =
      srq?.posted ??
      new PostedReceives(domain, sizes.receiveDepth, sizes.maxSegments, (records, count) =>
        device.native.postReceive(handle, records, count),
      );
    this.#completionQueues = new Set([sendCq, receiveCq]);
    for (const cq of this.#completionQueues) cq.users.set(number, this);
    device.subjects.set(handle, this);
    device.countQueuePairs(+1);
  }

  get state(): QueuePairState {
    const connected = this.#knownState === 'ready-to-receive' || this.#knownState === 'ready-to-send';
    if (connected && attempt(() => this.#device.native.hasFailed(this.#handle))) this.noteFailure();
    return this.#knownState;
  }

  modify(transition: QueuePairTransition): void {
    this.checkAlive();
    checkTransition(this.state, transition.state);
    if (transition.state === 'error' && this.#knownState === 'error') return;
    this.#enter(transition.state, this.#valuesFor(transition));
    if (transition.state === 'reset') this.#dropWork();
  }

  postSend(requests: readonly SendRequest[]): void {
    const { batch, native, capabilities } = this.#device;
    this.checkAlive();
    checkCanSend(this.#knownState);
    checkRoom('send queue', this.#sends.size, requests.length, this.#sizes.sendDepth);
    for (const request of requests) checkSendRequest(request, this.#sizes.maxSegments, capabilities);
    if (requests.length === 0) return;
    batch.start(requests.length, this.#sizes.maxSegments);
    for (const request of requests) {
      const { id, opcode, segments } = request;
      const workId = this.#device.nextWorkId();
      const length = segments.reduce((sum, segment) => sum + segment.length, 0);
      this.#sends.set(workId, { id, opcode, length, hasBadKey: !this.#domain.allows(segments, fetchesData(opcode)) });
      batch.addSend(workId, request);
    }
    attempt(() => native.postSend(this.#handle, batch.records, requests.length));
  }

  postReceive(requests: readonly ReceiveRequest[]): void {
    this.checkAlive();
    checkCanReceive(this.#knownState, this.#srq !== undefined);
    this.#receives.post(requests);
    // Soft-RoCE flushes receives only as it enters the error state, so it is made to enter again.
    if (this.#knownState === 'error') this.#enter('error');
  }

  /** For the completion queue: the record at `at` as a completion, or nothing if its work has been dropped. */
  complete(records: Float64Array, at: number): WorkCompletion | undefined {
    const work = this.#takeWork(records[at + COMPLETION.id]);
    if (!work) return undefined;
    const { id } = work;
    const queuePairNumber = this.number;
    const status = STATUSES[records[at + COMPLETION.status]] ?? 'general-error';
    if (status !== 'success') {
      return {
        id,
        status: this.#failure(work, status),
        opcode: work.opcode,
        queuePairNumber,
        byteLength: 0,
        immediate: undefined,
      };
    }
    if (work.opcode in OPCODES)
      return { id, status, opcode: work.opcode, queuePairNumber, byteLength: work.length, immediate: undefined };
    const opcode = records[at + COMPLETION.opcode] === RECEIVED_WRITE_OPCODE ? 'receive-write' : 'receive';
    const immediate = records[at + COMPLETION.hasImmediate] ? records[at + COMPLETION.immediate] : undefined;
    return { id, status, opcode, queuePairNumber, byteLength: records[at + COMPLETION.byteLength], immediate };
  }

  /** The device has moved the queue pair to `error` by itself. */
  noteFailure(): void {
    this.#knownState = 'error';
  }

  #takeWork(workId: number): PostedWork | undefined {
    const send = this.#sends.get(workId);
    if (!send) {
      const receive = this.#receives.get(workId);
      this.#receives.delete(workId);
      return receive;
    }
    // Sends complete in order, so the unsignaled ones before this are done too.
    for (const earlier of this.#sends.keys()) {
      if (earlier > workId) break;
      this.#sends.delete(earlier);
    }
    return send;
  }

  /** Soft-RoCE has no one status for a bad local key, so the first request to fail is judged by what it named. */
  #failure(work: PostedWork, status: CompletionStatus): CompletionStatus {
    const isCause = work.hasBadKey && !this.#failureReported;
    if (isCause || status !== 'flushed') this.#failureReported = true;
    this.noteFailure();
    return isCause ? 'local-protection-error' : status;
  }

  #enter(state: QueuePairState, values?: object): void {
    attempt(() => this.#device.native.modifyQp(this.#handle, STATES[state], values));
    this.#knownState = state;
    this.#failureReported = state === 'error';
  }

  #valuesFor(transition: QueuePairTransition): object | undefined {
    const { port } = this.#device;
    const maxReads = Math.min(MOST_READS_OUTSTANDING, port.device.maxReads);
    if (transition.state === 'init') {
      // The queue pair allows everything; each region's own flags decide.
      return {
        port: port.port,
        access: ACCESS.remoteWrite | ACCESS.remoteRead | (port.device.atomics ? ACCESS.remoteAtomic : 0),
      };
    }
    if (transition.state === 'ready-to-send') return { ...resolveRetry(transition), psn: this.address.psn, maxReads };
    if (transition.state !== 'ready-to-receive') return undefined;
    const { remote, pathIndex, serviceLevel, minRnrTimer } = resolvePath(transition);
    return {
      ...addressVector(port, remote, pathIndex),
      queuePairNumber: remote.queuePairNumber,
      psn: checkInteger("the remote address's psn", remote.psn, 0, PSN_COUNT - 1),
      mtuCode: mtuCode(Math.min(port.mtu, checkInteger("the remote address's mtu", remote.mtu, 256, 4096))),
      serviceLevel,
      minRnrTimer,
      maxReads,
    };
  }

  #dropWork(): void {
    this.#sends.clear();
    if (!this.#srq) this.#receives.clear();
    const state = this.#knownState;
    for (const cq of this.#completionQueues) cq.purge(this.number);
    this.#knownState = state;
  }

  protected release(): void {
    this.#knownState = 'error';
    this.#device.forget(this.#handle);
    this.#dropWork();
    for (const cq of this.#completionQueues) cq.users.delete(this.number);
    this.#device.countQueuePairs(-1);
  }
}
