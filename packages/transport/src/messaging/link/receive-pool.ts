import type {
  CompletionQueue,
  Device,
  ProtectionDomain,
  QueuePair,
  ReceiveRequest,
  SharedReceiveQueue,
  WorkCompletion,
} from '../../verbs/index.js';
import { Budget } from './budget.js';
import { allocateFrameBuffers, type FrameBuffer, type Registrar } from './frame-buffers.js';

export interface ReceivePoolOptions {
  registrar: Registrar;
  frameBytes: number;
  /** In buffers. */
  capacity: number;
  guaranteedCredits: number;
  /** Told of every change in the memory that the pool takes. */
  onResize: (deltaBytes: number) => void;
}

export const hasSharedReceiveQueues = (device: Device): boolean => device.capabilities.sharedReceiveQueues !== false;

/** Owns `buffer` until it calls `release`. */
export type FrameReceiver = (buffer: FrameBuffer, completion: WorkCompletion) => void;

/**
 * Receive buffers on a shared receive queue or, if the device has none, on one queue pair's own. There are always as
 * many in service as the budget has promised.
 */
export class ReceivePool {
  readonly budget: Budget;
  readonly srq: SharedReceiveQueue | undefined;
  readonly cq: CompletionQueue;
  /** By queue-pair number. */
  readonly receivers = new Map<number, FrameReceiver>();
  private readonly buffers: FrameBuffer[] = [];
  private readonly requests: ReceiveRequest[] = [];
  private unposted: ReceiveRequest[] = [];
  private queue: SharedReceiveQueue | QueuePair | undefined;
  private destroyed = false;

  constructor(
    private readonly device: Device,
    domain: ProtectionDomain,
    private readonly options: ReceivePoolOptions,
  ) {
    const depth = options.capacity;
    this.budget = new Budget(depth, options.guaranteedCredits, (promised) => this.growTo(promised));
    this.srq = hasSharedReceiveQueues(device) ? domain.createSharedReceiveQueue({ depth }) : undefined;
    this.queue = this.srq;
    this.cq = device.createCompletionQueue({ depth, onCompletions: (completions) => this.dispatch(completions) });
  }

  /** With no shared receive queue: posts the buffers on this queue pair, or on none from now on. */
  postOn(queuePair: QueuePair | undefined): void {
    this.queue = this.srq ?? queuePair;
    this.repost();
  }

  release(buffer: FrameBuffer): void {
    if (this.unposted.push(this.requests[buffer.id]) === 1) this.device.clock.defer(this.repost);
  }

  /** Posts every released buffer, in one batch. This must come before any frame that grants credits for them. */
  readonly repost = (): void => {
    if (this.unposted.length === 0 || this.destroyed || !this.queue) return;
    this.queue.postReceive(this.unposted);
    this.unposted = [];
  };

  /** Handles the completions that are waiting, which destroying a queue pair would lose along with their buffers. */
  drain(): void {
    for (let batch = this.cq.poll(); batch.length > 0; batch = this.destroyed ? [] : this.cq.poll()) {
      this.dispatch(batch);
    }
  }

  destroy(): void {
    this.destroyed = true;
    this.srq?.destroy();
    this.cq.destroy();
    for (const { segment } of this.buffers) segment.region.deregister();
    this.options.onResize(-this.buffers.length * this.options.frameBytes);
  }

  private dispatch(completions: WorkCompletion[]): void {
    for (const completion of completions) {
      const buffer = this.buffers[completion.id];
      const receiver = this.receivers.get(completion.queuePairNumber);
      if (receiver) receiver(buffer, completion);
      else this.release(buffer);
    }
  }

  private growTo(promised: number): void {
    const firstId = this.buffers.length;
    if (promised <= firstId) return;
    const { registrar, capacity, frameBytes } = this.options;
    // Growing by at least an eighth keeps the regions few, and the memory close to what is needed.
    const count = Math.min(capacity, Math.max(promised, Math.ceil(firstId * 1.125))) - firstId;
    for (const buffer of allocateFrameBuffers(registrar, { firstId, count, frameBytes })) {
      this.buffers.push(buffer);
      this.requests.push({ id: buffer.id, segments: [buffer.segment] });
    }
    this.unposted = this.unposted.concat(this.requests.slice(firstId));
    this.repost();
    this.options.onResize(count * frameBytes);
  }
}
