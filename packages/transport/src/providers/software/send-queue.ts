import { Fifo } from '../../fifo.js';
import { checkSends, fetchesData, type QueueSize } from '../../verbs/checks.js';
import type { CompletionStatus, SendRequest } from '../../verbs/work.js';
import type { SoftwareQueuePair } from './queue-pair.js';
import { Span } from './span.js';
import type { SendWork } from './wire.js';

function toWork(request: SendRequest): SendWork {
  const span = new Span(request.segments);
  return {
    id: request.id,
    opcode: request.opcode,
    length: span.length,
    span,
    signaled: request.signaled ?? true,
    immediate: request.immediate,
    remoteAddress: request.remoteAddress ?? 0,
    rkey: request.rkey ?? 0,
    compare: request.compare ?? 0n,
    operand: request.operand ?? 0n,
    rows: request.rows && { ...request.rows },
    status: undefined,
  };
}

/** A queue pair's requester side: hands work to the wire, and completes it in order however the wire finishes it. */
export class SendQueue {
  private readonly queuePair: SoftwareQueuePair;
  private readonly size: QueueSize;
  private readonly pending = new Fifo<SendWork>();
  private usedSlots = 0;
  /** Unsignaled work that has succeeded, whose places the next completion will free. */
  private silentSlots = 0;
  /** Nothing after a request with a bad local key may be carried out. */
  private halted = false;

  constructor(queuePair: SoftwareQueuePair, size: QueueSize) {
    this.queuePair = queuePair;
    this.size = size;
  }

  post(requests: readonly SendRequest[]): void {
    const { domain, wire } = this.queuePair;
    checkSends(requests, this.usedSlots, this.size, domain.device.capabilities);
    this.usedSlots += requests.length;
    for (const request of requests) {
      const work = toWork(request);
      this.pending.push(work);
      if (!this.queuePair.wire) this.flush();
      else if (this.halted) continue;
      else if (work.span.isUsable(domain, fetchesData(work.opcode))) wire?.transmit(work);
      else {
        this.halted = true;
        wire?.hasten?.();
        this.finish(work, 'local-protection-error');
      }
    }
  }

  finish(work: SendWork, status: CompletionStatus): void {
    work.status ??= status;
    for (let oldest = this.pending.at(0); oldest?.status !== undefined; oldest = this.pending.at(0)) {
      this.pending.shift();
      this.complete(oldest, oldest.status);
      if (oldest.status !== 'success') this.queuePair.fail();
    }
  }

  flush(): void {
    for (let work = this.pending.shift(); work; work = this.pending.shift()) this.complete(work, 'flushed');
  }

  freeSlots(count: number): void {
    this.usedSlots -= count;
  }

  reset(): void {
    this.pending.clear();
    this.usedSlots = this.silentSlots = 0;
    this.halted = false;
  }

  private complete({ id, opcode, length, signaled }: SendWork, status: CompletionStatus): void {
    if (status === 'success' && !signaled) {
      this.silentSlots++;
      return;
    }
    const queuePair = this.queuePair;
    const byteLength = status === 'success' ? length : 0;
    const completion = { id, status, opcode, queuePairNumber: queuePair.number, byteLength, immediate: undefined };
    queuePair.sendCq.push(completion, queuePair, this.silentSlots + 1);
    this.silentSlots = 0;
  }
}
