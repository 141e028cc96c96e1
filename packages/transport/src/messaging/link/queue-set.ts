import { TransportError } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import type {
  AsyncEvent,
  CompletionQueue,
  CompletionStatus,
  MemoryRegion,
  QueuePair,
  WorkCompletion,
} from '../../verbs/index.js';
import type { FrameBuffer } from './frame-buffers.js';
import type { PoolShare, Resources } from './resources.js';

export const MAX_FRAMES_IN_FLIGHT = 32;
const MAX_STRIPES_IN_FLIGHT = 64;
/** Frames, heartbeats among them, never wait behind more bulk data than this. */
const MAX_STRIPE_BYTES_IN_FLIGHT = 4 << 20;
/** Enough to keep the fastest link busy until a completion comes back. */
const MIN_LOOKAHEAD_BYTES = 192 << 10;
const MIN_STRIPE_BYTES = 64 << 10;
const MAX_STRIPE_BYTES = 1 << 20;
const SEND_DEPTH = MAX_FRAMES_IN_FLIGHT + MAX_STRIPES_IN_FLIGHT;

/** An RDMA Write or Read of a whole region. */
export interface RdmaOperation {
  opcode: 'write' | 'read';
  region: MemoryRegion;
  address: number;
  rkey: number;
  /** Called as soon as a frame sent now is sure to arrive after the data. */
  onOrdered?: () => void;
  /** Called once the region is no longer needed, with an error if the connection ended first. */
  onSettled: (error?: TransportError) => void;
}

interface Progress {
  operation: RdmaOperation;
  postedBytes: number;
  completedBytes: number;
}

export interface QueueSetHandler {
  readonly hasNoticesWaiting: boolean;
  /** The handler must release the buffer. */
  onFrame(buffer: FrameBuffer, length: number): void;
  onFrameSent(): void;
  onFailure(error: TransportError): void;
}

const FAILURE_CAUSES: Partial<Record<CompletionStatus, string>> = {
  'rnr-retry-exceeded': 'the peer had no receive posted and the RNR retries ran out; use credits or more retries',
  'retry-exceeded': 'the peer stopped acknowledging packets',
  'remote-access-error': 'the peer has revoked, or never lent, the memory that an RDMA operation named',
  'local-length-error': 'the peer sent a frame larger than a receive buffer',
};

/** The queue pairs that lead to one peer, used in turn for frames and for the stripes of RDMA operations. */
export class QueueSet {
  readonly queuePairs: QueuePair[] = [];
  handler: QueueSetHandler | undefined;
  private readonly sendCq: CompletionQueue;
  private readonly frames = new Map<number, FrameBuffer>();
  private readonly stripes = new Map<number, { progress: Progress; length: number }>();
  private readonly unposted = new Fifo<Progress>();
  private readonly undestroyed = new Set<QueuePair>();
  private stripeBytesInFlight = 0;
  private nextId = 0;
  private frameTurn = 0;
  private stripeTurn = 0;
  private closed = false;

  constructor(
    private readonly resources: Resources,
    private readonly share: PoolShare,
  ) {
    this.sendCq = resources.device.createCompletionQueue({
      depth: SEND_DEPTH,
      onCompletions: (completions) => this.complete(completions),
    });
  }

  addQueuePair(): QueuePair {
    const { pool } = this.share;
    const options = { sendCq: this.sendCq, receiveCq: pool.cq, srq: pool.srq, sendDepth: SEND_DEPTH };
    const queuePair = this.resources.domain.createQueuePair(options);
    this.queuePairs.push(queuePair);
    this.undestroyed.add(queuePair);
    this.resources.eventHandlers.set(queuePair, (event) => this.onEvent(queuePair, event));
    pool.receivers.set(queuePair.number, (buffer, { status, byteLength, opcode }) => {
      if (status === 'success' && this.handler) {
        // A Write with immediate leaves the buffer as it was, so it counts as an empty, and so malformed, frame.
        this.handler.onFrame(buffer, opcode === 'receive' ? byteLength : 0);
        return;
      }
      pool.release(buffer);
      this.fail(status);
    });
    return queuePair;
  }

  get hasRoomForFrame(): boolean {
    return this.frames.size < MAX_FRAMES_IN_FLIGHT;
  }

  /** The buffer goes back to the send pool when the frame has been delivered. */
  sendFrame(buffer: FrameBuffer, length: number): void {
    const id = this.nextId++;
    const { region, offset } = buffer.segment;
    this.frames.set(id, buffer);
    const queuePair = this.queuePairs[this.frameTurn++ % this.queuePairs.length];
    queuePair.postSend([{ id, opcode: 'send', segments: [{ region, offset, length }] }]);
  }

  perform(operation: RdmaOperation): void {
    this.unposted.push({ operation, postedBytes: 0, completedBytes: 0 });
    this.postStripes();
  }

  /** Stops all access by the peer at once. The queue pairs linger until they have given back their receives. */
  close(reason: TransportError): void {
    if (this.closed) return;
    this.closed = true;
    this.handler = undefined;
    for (const queuePair of [...this.undestroyed]) {
      if (queuePair.state === 'reset' || queuePair.state === 'init') this.destroy(queuePair);
      else if (queuePair.state !== 'error') queuePair.modify({ state: 'error' });
    }
    const started = [...this.stripes.values()].map(({ progress }) => progress);
    this.stripes.clear();
    for (const { operation } of new Set([...started, ...this.unposted.clear()])) operation.onSettled(reason);
    if (this.queuePairs.length === 0) this.releaseShare();
  }

  private postStripes(): void {
    while (this.stripes.size < MAX_STRIPES_IN_FLIGHT && this.stripeBytesInFlight < MAX_STRIPE_BYTES_IN_FLIGHT) {
      const progress = this.unposted.peek();
      if (!progress || this.wouldDelayNotices(progress)) return;
      this.postStripe(progress);
      if (progress.postedBytes < progress.operation.region.length) continue;
      this.unposted.shift();
      // Order holds only within a queue pair. With several, every stripe must be confirmed first.
      if (this.queuePairs.length === 1) progress.operation.onOrdered?.();
    }
  }

  /**
   * The notice of a finished operation queues behind whatever is posted before it can leave: while it waits for a
   * credit or, with several queues, for its stripes to complete.
   */
  private wouldDelayNotices({ postedBytes, operation }: Progress): boolean {
    if (postedBytes > 0 || !operation.onOrdered) return false;
    if (this.queuePairs.length === 1 && !this.handler?.hasNoticesWaiting) return false;
    return this.stripeBytesInFlight > Math.max(MIN_LOOKAHEAD_BYTES, operation.region.length);
  }

  private postStripe(progress: Progress): void {
    const { opcode, region, address, rkey } = progress.operation;
    const evenShare = Math.ceil(region.length / this.queuePairs.length);
    const offset = progress.postedBytes;
    const length = Math.min(region.length - offset, Math.max(MIN_STRIPE_BYTES, Math.min(MAX_STRIPE_BYTES, evenShare)));
    const id = this.nextId++;
    this.stripes.set(id, { progress, length });
    this.stripeBytesInFlight += length;
    progress.postedBytes += length;
    const queuePair = this.queuePairs[this.stripeTurn++ % this.queuePairs.length];
    queuePair.postSend([{ id, opcode, segments: [{ region, offset, length }], remoteAddress: address + offset, rkey }]);
  }

  private complete(completions: WorkCompletion[]): void {
    for (const { id, status, opcode } of completions) {
      if (status !== 'success') this.fail(status);
      if (this.closed) return;
      if (opcode !== 'send') {
        this.completeStripe(id);
        continue;
      }
      this.resources.sendPool.release(this.frames.get(id) as FrameBuffer);
      this.frames.delete(id);
    }
    this.postStripes();
    this.handler?.onFrameSent();
  }

  private completeStripe(id: number): void {
    const { progress, length } = this.stripes.get(id) as { progress: Progress; length: number };
    this.stripes.delete(id);
    this.stripeBytesInFlight -= length;
    progress.completedBytes += length;
    if (progress.completedBytes < progress.operation.region.length) return;
    if (this.queuePairs.length > 1) progress.operation.onOrdered?.();
    progress.operation.onSettled();
  }

  private onEvent(queuePair: QueuePair, event: AsyncEvent): void {
    // Completions first: they may hold the peer's last frames, or a more exact cause.
    this.share.pool.drain();
    if (!this.closed) this.complete(this.sendCq.poll(SEND_DEPTH));
    this.fail(event.type);
    if (event.type === 'last-wqe-reached') this.destroy(queuePair);
  }

  private fail(cause: string): void {
    if (this.closed) return;
    const explanation = FAILURE_CAUSES[cause as CompletionStatus] ?? 'a queue pair failed';
    this.handler?.onFailure(new TransportError('connection-lost', `${explanation} (${cause})`));
  }

  private destroy(queuePair: QueuePair): void {
    if (!this.undestroyed.delete(queuePair)) return;
    this.resources.eventHandlers.delete(queuePair);
    this.share.pool.receivers.delete(queuePair.number);
    queuePair.destroy();
    if (this.undestroyed.size === 0) this.releaseShare();
  }

  private releaseShare(): void {
    this.sendCq.destroy();
    for (const buffer of this.frames.values()) this.resources.sendPool.release(buffer);
    this.frames.clear();
    this.share.release();
  }
}
