import type { Segment } from './memory.js';

export type SendOpcode = 'send' | 'write' | 'read' | 'compare-swap' | 'fetch-add';

/**
 * Work for a send queue. Posting copies the request and its segments, so those objects may be reused at once.
 * The memory that they name belongs to the device until the request, or a later one on its queue, completes.
 */
export interface SendRequest {
  /** Comes back in the completion. Any safe non-negative integer. */
  id: number;
  opcode: SendOpcode;
  /** The source of a Send or Write; the destination of a Read, or of an atomic's 8-byte former value. */
  segments: readonly Segment[];
  /**
   * Default true. Unsignaled work completes visibly only if it fails, and keeps its place in the send queue
   * until a later signaled request's completion is collected.
   */
  signaled?: boolean;
  /** 32 bits for the peer's receive completion, with a Send or Write. It makes a Write consume a receive. */
  immediate?: number;
  /** With everything but a Send. An atomic's address is a multiple of 8. */
  remoteAddress?: number;
  rkey?: number;
  /** What `compare-swap` expects to find. */
  compare?: bigint;
  /** What `compare-swap` stores, or `fetch-add` adds. */
  operand?: bigint;
  /** With a Write, on a device that has `stridedWrites`: the bytes land in rows, and not end to end. */
  rows?: Rows;
}

/** Runs of `rowBytes` whose starts lie `stride` bytes apart. */
export interface Rows {
  readonly rowBytes: number;
  readonly stride: number;
}

/** From the first byte of the first row to the last byte of the last. */
export function extentOf(byteLength: number, { rowBytes, stride }: Rows): number {
  return byteLength === 0 ? 0 : (byteLength / rowBytes - 1) * stride + rowBytes;
}

/** Room for one incoming Send. Copied when posted, as a send request is. */
export interface ReceiveRequest {
  id: number;
  segments: readonly Segment[];
}

/** `ibv_wc_status`, for reliable connections. Any failure moves the queue pair to `error`, which flushes the rest. */
export type CompletionStatus =
  | 'success'
  | 'flushed'
  | 'local-length-error'
  | 'local-protection-error'
  | 'local-operation-error'
  | 'remote-invalid-request'
  | 'remote-access-error'
  | 'remote-operation-error'
  | 'retry-exceeded'
  | 'rnr-retry-exceeded'
  | 'general-error';

/** `receive-write` is a receive consumed by a Write with immediate; its buffer is left alone. */
export type CompletionOpcode = SendOpcode | 'receive' | 'receive-write';

export interface WorkCompletion {
  readonly id: number;
  readonly status: CompletionStatus;
  /** Valid on failure too, where any receive is `receive`. */
  readonly opcode: CompletionOpcode;
  readonly queuePairNumber: number;
  /** Bytes moved; 0 on failure. */
  readonly byteLength: number;
  readonly immediate: number | undefined;
}
