import type { Connection } from '../messaging/api.js';

export const BENCH_TESTS = ['latency', 'bandwidth'] as const;
export const BENCH_OPERATIONS = ['send', 'write', 'read'] as const;
export const BENCH_LAYERS = ['messaging', 'verbs'] as const;
export const MAX_BENCH_BYTES = 2 ** 30;

export interface Plan {
  test: (typeof BENCH_TESTS)[number];
  op: (typeof BENCH_OPERATIONS)[number];
  layer: (typeof BENCH_LAYERS)[number];
  /** The size of each message. */
  bytes: number;
}

export interface Effort {
  /** Messages, or round trips, in the measured round. By default, enough to last `seconds`. */
  iterations?: number;
  /** Default 0.4. A simulation repeats exactly, so it uses a fixed count instead. */
  seconds?: number;
}

export interface Measurement extends Plan {
  iterations: number;
  /** Half of the median round trip. Only in a latency test, as are the next three. */
  microseconds?: number;
  meanMicroseconds?: number;
  p99Microseconds?: number;
  /** The whole median round trip, which is the time that one Read takes. */
  roundTripMicroseconds?: number;
  bytesPerSecond: number;
  messagesPerSecond: number;
  /** Processor time of the measured round, averaged over the two ends. Absent in a simulation. */
  processorSeconds?: number;
  /** Met by the measuring end during the measured round. */
  rnrNaks: number;
  retransmittedBytes: number;
  simulated: boolean;
}

/** What one end brings to a plan. Both ends use the control connection in lock step. */
export interface Side {
  readonly plan: Plan;
  readonly control: Connection;
  readonly initiator: boolean;
  readonly queues: number;
  readonly token: string | undefined;
  /** As in perftest, every message leaves from one buffer and lands in another. */
  readonly source: Buffer;
  readonly target: Buffer;
}

/** One end's way of moving bytes on one layer. */
export interface Driver {
  /** Moves one message to the peer, or fetches it if the operation is a Read. */
  move(): Promise<void>;
  /** Moves `count` messages as fast as they will go, and resolves once all have been sent. */
  stream(count: number): Promise<void>;
  /** Resolves when the peer has made `count` more moves that this end is told of. */
  expect(count: number): Promise<void>;
  close(): void;
}
