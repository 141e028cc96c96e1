import { Fifo } from '../../fifo.js';
import { ATOMIC_BYTES, isAtomic } from '../../verbs/checks.js';
import { type CompletionStatus, extentOf } from '../../verbs/work.js';
import type { SoftwareQueuePair } from './queue-pair.js';
import type { ReceiveWork } from './receive-queue.js';
import { RowSpan, Span } from './span.js';
import type { Refusal, Rejection, RequestHeader } from './wire.js';

const NO_MEMORY = new Span([]);
const NEEDED_ACCESS = {
  write: 'remoteWrite',
  read: 'remoteRead',
  'compare-swap': 'remoteAtomic',
  'fetch-add': 'remoteAtomic',
} as const;

/** A peer's request that has passed the responder's checks. */
export class Inbound {
  readonly opcode: RequestHeader['opcode'];
  readonly length: number;
  readonly immediate: number | undefined;
  /** Where a Send or Write lands, or what a Read fetches. */
  readonly span: Span;
  readonly receive: ReceiveWork | undefined;
  /** What an atomic, which is carried out on admission, found: the 8 bytes to send back. */
  formerValue: Uint8Array | undefined;
  /** How its receive completes. Undefined while bytes may still move. */
  status: CompletionStatus | undefined;
  private readonly responder: Responder;

  constructor(responder: Responder, request: RequestHeader, span: Span, receive: ReceiveWork | undefined) {
    this.responder = responder;
    this.opcode = request.opcode;
    this.length = request.length;
    this.immediate = request.immediate;
    this.span = span;
    this.receive = receive;
  }

  /** Call before each touch of `span`, and touch nothing unless this gives undefined: keys can be revoked at any time. */
  check(): Rejection | 'absent' | undefined {
    return this.responder.check(this);
  }

  /** Every byte has moved. Receives complete in the order of admission, whatever the order of these calls. */
  commit(): void {
    this.responder.commit(this);
  }
}

/** A queue pair's responder side: checks keys and bounds, matches receives, and completes them. */
export class Responder {
  private readonly queuePair: SoftwareQueuePair;
  private readonly admitted = new Fifo<Inbound>();

  constructor(queuePair: SoftwareQueuePair) {
    this.queuePair = queuePair;
  }

  admit(request: RequestHeader): Inbound | Refusal {
    const { opcode, length } = request;
    if (isAtomic(opcode) && (length !== ATOMIC_BYTES || request.remoteAddress % ATOMIC_BYTES !== 0)) {
      return this.reject('remote-invalid-request');
    }
    const target = opcode === 'send' ? NO_MEMORY : this.findTarget(request, NEEDED_ACCESS[opcode]);
    if (!target) return this.reject('remote-access-error');

    const needsReceive = opcode === 'send' || (opcode === 'write' && request.immediate !== undefined);
    const receive = needsReceive ? this.queuePair.takeReceive() : undefined;
    if (needsReceive && !receive) return 'not-ready';

    const inbound = new Inbound(this, request, receive && opcode === 'send' ? receive.span : target, receive);
    this.admitted.push(inbound);
    if (length > inbound.span.length) return this.failReceive(inbound, 'local-length-error', 'remote-invalid-request');
    if (isAtomic(opcode)) inbound.formerValue = applyAtomic(request, target);
    return this.check(inbound) ?? inbound;
  }

  check(inbound: Inbound): Rejection | 'absent' | undefined {
    if (inbound.status !== undefined && inbound.status !== 'success') return 'absent';
    const { domain, srq, wire } = this.queuePair;
    if (!wire) return 'absent';
    if (inbound.opcode !== 'send') {
      return inbound.span.isUsable(domain, false) ? undefined : this.reject('remote-access-error');
    }
    if (inbound.span.isUsable(srq?.domain ?? domain, true)) return undefined;
    return this.failReceive(inbound, 'local-protection-error', 'remote-operation-error');
  }

  commit(inbound: Inbound): void {
    inbound.status ??= 'success';
    for (let oldest = this.admitted.at(0); oldest?.status === 'success'; oldest = this.admitted.at(0)) {
      this.admitted.shift();
      if (oldest.receive) this.complete(oldest.receive.id, oldest);
    }
  }

  /** Ends every request in progress. Their receives complete with an error, or are dropped if `silently`. */
  flush(silently: boolean): void {
    for (let inbound = this.admitted.shift(); inbound; inbound = this.admitted.shift()) {
      if (inbound.status === undefined || inbound.status === 'success') inbound.status = 'flushed';
      if (inbound.receive && !silently) this.completeWithError(inbound.receive.id, inbound.status);
    }
  }

  completeWithError(id: number, status: CompletionStatus): void {
    const queuePair = this.queuePair;
    queuePair.receiveCq.push(
      { id, status, opcode: 'receive', queuePairNumber: queuePair.number, byteLength: 0, immediate: undefined },
      queuePair,
      0,
    );
  }

  private complete(id: number, { opcode: cause, length, immediate }: Inbound): void {
    const queuePair = this.queuePair;
    const opcode = cause === 'send' ? 'receive' : 'receive-write';
    queuePair.receiveCq.push(
      { id, status: 'success', opcode, queuePairNumber: queuePair.number, byteLength: length, immediate },
      queuePair,
      0,
    );
  }

  private findTarget(request: RequestHeader, access: 'remoteWrite' | 'remoteRead' | 'remoteAtomic'): Span | undefined {
    const { rows } = request;
    const length = rows ? extentOf(request.length, rows) : request.length;
    if (length === 0) return NO_MEMORY; // InfiniBand checks no key when no byte moves.
    const { domain } = this.queuePair;
    const region = domain.device.findRegion(request.rkey);
    if (region?.domain !== domain || !region.access[access] || !region.isIntact) return undefined;
    const offset = request.remoteAddress - region.address;
    const inBounds = Number.isInteger(offset) && offset >= 0 && offset + length <= region.length;
    if (!inBounds) return undefined;
    return rows ? new RowSpan({ region, offset, length }, rows) : new Span([{ region, offset, length }]);
  }

  private reject(rejection: Rejection): Rejection {
    this.queuePair.fail(rejection === 'remote-access-error' ? 'qp-access-error' : 'qp-request-error');
    return rejection;
  }

  private failReceive(inbound: Inbound, status: CompletionStatus, rejection: Rejection): Rejection {
    inbound.status = status;
    this.queuePair.fail();
    return rejection;
  }
}

/** Words are in this host's byte order, as a BigUint64Array reads them. */
function applyAtomic({ opcode, compare, operand }: RequestHeader, target: Span): Uint8Array {
  const bytes = target.view(0, ATOMIC_BYTES);
  const former = new BigUint64Array(1);
  if (bytes.length > 0) {
    const word = new BigUint64Array(bytes.buffer, bytes.byteOffset, 1);
    former[0] =
      opcode === 'fetch-add' ? Atomics.add(word, 0, operand) : Atomics.compareExchange(word, 0, compare, operand);
  }
  return new Uint8Array(former.buffer);
}
