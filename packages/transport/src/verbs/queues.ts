import type { ControlChannel } from './connection-manager.js';
import type { ReceiveRequest, SendRequest, WorkCompletion } from './work.js';

export interface CompletionQueueOptions {
  /** Room for every completion that can be waiting at once. Overflow raises `cq-overflow` and loses completions. */
  depth: number;
  /** Gets completions in batches, from the event loop and never from inside a post. Without it, call `poll`. */
  onCompletions?: (completions: WorkCompletion[]) => void;
}

export interface CompletionQueue {
  /** At least what was asked for. */
  readonly depth: number;
  /** Takes the oldest completions, if any. Yield to the event loop between polls: software providers need it. */
  poll(max?: number): WorkCompletion[];
  /** Destroys the queue pairs that use it first. */
  destroy(): void;
}

export interface SharedReceiveQueueOptions {
  depth: number;
  /** Default 1. */
  maxSegments?: number;
}

export interface SharedReceiveQueue {
  readonly depth: number;
  /** Posts all of the requests or, throwing `queue-full` or `invalid-argument`, none. */
  postReceive(requests: readonly ReceiveRequest[]): void;
  /** Asks for one `srq-limit-reached` event when fewer than `limit` receives remain. */
  armLimit(limit: number): void;
  /** Destroys the queue pairs that use it first. */
  destroy(): void;
}

export interface QueuePairOptions {
  sendCq: CompletionQueue;
  receiveCq: CompletionQueue;
  sendDepth: number;
  /** Give this or `srq`, unless the queue pair never receives. */
  receiveDepth?: number;
  srq?: SharedReceiveQueue;
  /** The longest scatter/gather list. Default 1. */
  maxSegments?: number;
}

/** What a peer needs in order to reach a queue pair. Plain JSON: send it over a control channel. */
export interface QueuePairAddress {
  readonly queuePairNumber: number;
  /** The first packet sequence number, on providers that have them. */
  readonly psn?: number;
  /** The port's base LID and its LID mask count, on InfiniBand. */
  readonly lid?: number;
  readonly lmc?: number;
  /** 32 hexadecimal digits. */
  readonly gid?: string;
  readonly mtu?: number;
}

/** Where a queue pair leads. Set on the way to `ready-to-receive`. */
export interface PathAttributes {
  remote: QueuePairAddress;
  /** The channel that `remote` came over. On `tcp` it carries the queue pair's data too, so keep it open. */
  channel: ControlChannel;
  /** Picks among the fabric's paths (modulo their number), so that cycled queues spread out. Default 0. */
  pathIndex?: number;
  /** 0 to 15, which the fabric maps to a virtual lane. Default 0. */
  serviceLevel?: number;
  /** How long a sender must wait after finding no receive here, as InfiniBand's code 0 to 31. Default 12: 0.64 ms. */
  minRnrTimer?: number;
}

/** How long a queue pair keeps trying. Set on the way to `ready-to-send`. */
export interface RetryAttributes {
  /** An acknowledgement is awaited for 4.096 µs × 2^timeout; 0 is for ever. Default 14: 67 ms. */
  timeout?: number;
  /** Retries after a timeout, 0 to 7. Default 7. */
  retryCount?: number;
  /** Retries after finding no receive, 0 to 6, or 7 for no limit. Default 7. */
  rnrRetry?: number;
}

/** Forward in this order, or from anywhere to `error` (flushing all work) or `reset` (dropping it silently). */
export type QueuePairTransition =
  | { state: 'reset' }
  | { state: 'init' }
  | ({ state: 'ready-to-receive' } & PathAttributes)
  | ({ state: 'ready-to-send' } & RetryAttributes)
  | { state: 'error' };

export type QueuePairState = QueuePairTransition['state'];

/** One end of a reliable connection. Work is carried out, and completes, in the order posted. */
export interface QueuePair {
  readonly number: number;
  readonly address: QueuePairAddress;
  readonly state: QueuePairState;
  modify(transition: QueuePairTransition): void;
  /**
   * Posts all of the requests or, throwing `queue-full`, `invalid-state` or `invalid-argument`, none.
   * Allowed in `ready-to-send`, and in `error`, where the work is flushed.
   */
  postSend(requests: readonly SendRequest[]): void;
  /** As `postSend`, but allowed from `init` on. */
  postReceive(requests: readonly ReceiveRequest[]): void;
  /**
   * Once this returns, the device is done with the memory of this queue pair's work, the peer can reach nothing
   * through it, and it gives no more completions. So to get back the receives that it took from a shared queue,
   * move it to `error` and wait for `last-wqe-reached` first. Harmless when repeated.
   */
  destroy(): void;
}

/** Takes a queue pair in `reset` or `init` to `ready-to-send`. The peer must do the same with this one's address. */
export function connectQueuePair(queuePair: QueuePair, attributes: PathAttributes & RetryAttributes): void {
  if (queuePair.state === 'reset') queuePair.modify({ state: 'init' });
  queuePair.modify({ ...attributes, state: 'ready-to-receive' });
  queuePair.modify({ ...attributes, state: 'ready-to-send' });
}
