import { TransportError } from '../../errors.js';
import type { AsyncEvent, CompletionQueue, CompletionStatus, QueuePair, WorkCompletion } from '../../verbs/index.js';
import type { FrameBuffer } from './frame-buffers.js';
import { MAX_REQUESTS_IN_FLIGHT, RdmaQueue } from './rdma-queue.js';
import type { PoolShare, Resources } from './resources.js';

export const MAX_FRAMES_IN_FLIGHT = 32;
const SEND_DEPTH = MAX_FRAMES_IN_FLIGHT + MAX_REQUESTS_IN_FLIGHT;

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
  'remote-access-error': 'the peer has revoked, detached or never lent the memory that an RDMA operation named',
  'local-length-error': 'the peer sent a frame larger than a receive buffer',
};

/** The queue pairs that lead to one peer, used in turn for frames and for the stripes of RDMA operations. */
export class QueueSet {
  readonly queuePairs: QueuePair[] = [];
  readonly rdma: RdmaQueue;
  handler: QueueSetHandler | undefined;
  private readonly sendCq: CompletionQueue;
  private readonly frames = new Map<number, FrameBuffer>();
  private readonly undestroyed = new Set<QueuePair>();
  private nextId = 0;
  private frameTurn = 0;
  private closed = false;

  constructor(
    private readonly resources: Resources,
    private readonly share: PoolShare,
  ) {
    this.rdma = new RdmaQueue(resources, this.queuePairs, () => this.handler?.hasNoticesWaiting ?? false);
    this.sendCq = resources.device.createCompletionQueue({
      depth: SEND_DEPTH,
      onCompletions: (completions) => this.complete(completions),
    });
  }

  addQueuePair(): QueuePair {
    const { pool } = this.share;
    const receives = pool.srq ? { srq: pool.srq } : { receiveDepth: pool.budget.capacity };
    const options = { sendCq: this.sendCq, receiveCq: pool.cq, ...receives, sendDepth: SEND_DEPTH };
    const queuePair = this.resources.domain.createQueuePair(options);
    this.queuePairs.push(queuePair);
    this.undestroyed.add(queuePair);
    if (!pool.srq) {
      queuePair.modify({ state: 'init' });
      pool.postOn(queuePair);
    }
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

  /** Stops all access by the peer at once. The queue pairs linger until they have given back their receives. */
  close(reason: TransportError): void {
    if (this.closed) return;
    this.closed = true;
    this.handler = undefined;
    const { pool } = this.share;
    pool.postOn(undefined);
    for (const queuePair of [...this.undestroyed]) {
      if (!pool.srq || queuePair.state === 'reset' || queuePair.state === 'init') this.destroy(queuePair);
      else if (queuePair.state !== 'error') queuePair.modify({ state: 'error' });
    }
    this.rdma.close(reason);
    if (this.queuePairs.length === 0) this.releaseShare();
  }

  private complete(completions: WorkCompletion[]): void {
    for (const { id, status, opcode } of completions) {
      if (status !== 'success') this.fail(status);
      if (this.closed) return;
      if (opcode !== 'send') {
        this.rdma.complete(id);
        continue;
      }
      this.resources.sendPool.release(this.frames.get(id) as FrameBuffer);
      this.frames.delete(id);
    }
    this.rdma.post();
    this.handler?.onFrameSent();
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
