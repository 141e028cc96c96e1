import type { Clock } from '../clock.js';
import type { ConnectionManager } from './connection-manager.js';
import type { Access, Memory, MemoryRegion, MemoryWindow } from './memory.js';
import type {
  CompletionQueue,
  CompletionQueueOptions,
  QueuePair,
  QueuePairOptions,
  SharedReceiveQueue,
  SharedReceiveQueueOptions,
} from './queues.js';

/** A queue pair can use, and expose to its peer, only the regions of its own domain. */
export interface ProtectionDomain {
  /** The view may be of any kind of buffer, but must not be empty, nor be detached or shrunk while registered. */
  registerMemory(memory: Memory, access?: Access): MemoryRegion;
  /** Absent, or gives nothing, on a device that has no windows. */
  allocateMemoryWindow?(): MemoryWindow | undefined;
  createSharedReceiveQueue(options: SharedReceiveQueueOptions): SharedReceiveQueue;
  /** The queue pair starts in `reset`. */
  createQueuePair(options: QueuePairOptions): QueuePair;
  /** Destroys everything made from it first. */
  destroy(): void;
}

export type AsyncEvent =
  | { type: 'srq-limit-reached'; srq: SharedReceiveQueue }
  | { type: 'cq-overflow'; cq: CompletionQueue }
  /** A failed queue pair will take nothing more from its shared receive queue, and all that it took has completed. */
  | { type: 'last-wqe-reached'; queuePair: QueuePair }
  /** The queue pair failed for a reason that no completion tells, such as a peer's bad key. */
  | { type: 'qp-access-error' | 'qp-request-error' | 'qp-fatal'; queuePair: QueuePair }
  | { type: 'port-active' | 'port-error' | 'device-fatal' };

/** Limits, and the ways in which providers really differ. */
export interface Capabilities {
  readonly maxMessageBytes: number;
  readonly maxQueueDepth: number;
  readonly maxCompletionQueueDepth: number;
  readonly maxSegments: number;
  readonly atomics: boolean;
  readonly sizeOnlyMemory: boolean;
  /** A responder that rejects a request raises `qp-access-error` or `qp-request-error`. */
  readonly responderErrorEvents: boolean;
  /** A Send too long for its receive gives the specification's statuses, rather than general operation errors. */
  readonly lengthErrors: boolean;
  /** Overflowing a completion queue fails the queue pairs that use it. */
  readonly fatalCqOverflow: boolean;
  /** One Write can fill many `rows`. */
  readonly stridedWrites?: boolean;
  /** Default true. */
  readonly sharedReceiveQueues?: boolean;
  /** The most memory that this process may pin, if there is a limit. */
  readonly maxPinnedBytes?: number;
}

/** Totals since the device was opened. */
export interface DeviceCounters {
  /** Receiver-not-ready NAKs that this device's sends have met. */
  rnrNaks: number;
  retransmittedBytes: number;
}

/** One host's port on a fabric. Whatever is made from it can be destroyed in any order, and more than once. */
export interface Device extends ConnectionManager {
  /** `sim`, `tcp`, `verbs`, or the name of somebody else's provider. */
  readonly provider: string;
  readonly name: string;
  readonly clock: Clock;
  readonly capabilities: Capabilities;
  /** For a device that does not want ordinary memory, such as one that simulates payloads. */
  allocate?(byteLength: number): Memory;
  allocateProtectionDomain(): ProtectionDomain;
  createCompletionQueue(options: CompletionQueueOptions): CompletionQueue;
  /** Listens for asynchronous events, which come from the event loop. Returns a function that stops listening. */
  onEvent(listener: (event: AsyncEvent) => void): () => void;
  counters(): DeviceCounters;
  /** Destroys everything made from the device, and closes its listeners and channels. */
  close(): void;
}
