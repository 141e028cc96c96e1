/**
 * The seam between the verbs logic in this folder and whatever carries the bytes.
 *
 * A wire is handed whole work requests. At the far end it calls `queuePair.admit`, in the order posted and once for
 * each request that is admitted, moves the bytes in any order, and calls `commit`. Back at the near end it calls
 * `queuePair.finishSend`. Segmenting, loss, retries and their timers are the wire's own business.
 */
import type { CompletionStatus, Rows, SendOpcode } from '../../verbs/work.js';
import type { Span } from './span.js';

/** What a responder needs to know of a request. */
export interface RequestHeader {
  readonly opcode: SendOpcode;
  readonly length: number;
  readonly immediate: number | undefined;
  readonly remoteAddress: number;
  readonly rkey: number;
  readonly compare: bigint;
  readonly operand: bigint;
  readonly rows: Rows | undefined;
}

export interface SendWork extends RequestHeader {
  readonly id: number;
  readonly signaled: boolean;
  /** The local memory: a Send's or Write's source, a Read's or atomic's destination. */
  readonly span: Span;
  /** Set by `finishSend`. */
  status: CompletionStatus | undefined;
}

/** Why a responder failed a request, as the requester's status. The responder is in `error` by then, its wire closed. */
export type Rejection = 'remote-invalid-request' | 'remote-access-error' | 'remote-operation-error';

/** `not-ready` calls for an RNR NAK. `absent` is a queue pair that is not receiving, which hardware meets with silence. */
export type Refusal = Rejection | 'not-ready' | 'absent';

/** One queue pair's connection to its peer, open from `ready-to-receive` until `error`, `reset` or destruction. */
export interface Wire {
  /** Called in posting order, from inside `postSend`. */
  transmit(work: SendWork): void;
  /** A local failure is waiting behind transmitted work. Only a wire that lets unsignaled work linger need act. */
  hasten?(): void;
  /** From now on, leave the memory of this queue pair's work alone. */
  close(): void;
}
