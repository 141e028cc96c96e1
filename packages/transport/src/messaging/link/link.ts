import type { Timer } from '../../clock.js';
import { TransportError, violation } from '../../errors.js';
import type { TrafficCounters } from '../api.js';
import { Credits } from './credits.js';
import type { FrameBuffer } from './frame-buffers.js';
import type { EstablishedLink } from './handshake.js';
import { Outbox } from './outbox.js';
import { MAX_FRAMES_IN_FLIGHT, type QueueSet, type QueueSetHandler } from './queue-set.js';
import { ReceivedFrame } from './received-frame.js';
import type { Resources } from './resources.js';
import { type IncomingRecord, Lane, parseFrame, SEQUENCE_MASK } from './wire.js';

/** A heartbeat leaves within two ticks of the last frame, so this leaves half of the timeout for delays. */
const TICKS_PER_TIMEOUT = 4;
/** Idle connections give back their credits at a tick, so there are ticks even without heartbeats. */
const MAX_TICK_MS = 2500;

export interface LinkHandler {
  /** Gets every record once, in the order sent. To keep the frame past this call, `retain` it. */
  onRecord(record: IncomingRecord, frame: ReceivedFrame): void;
  onFailure(error: TransportError): void;
}

/** Carries records to and from one peer: in frames, in order across the cycled queues, under credits and heartbeats. */
export class Link implements QueueSetHandler {
  readonly outbox: Outbox;
  readonly queues: QueueSet;
  private readonly credits: Credits;
  /** Frames that overtook an earlier one on another queue, by sequence number. */
  private readonly early = new Map<number, ReceivedFrame>();
  private nextSequence = 0;
  private silentMs = 0;
  private readonly tickMs: number;
  private timer: Timer;
  private closed = false;

  constructor(
    private readonly resources: Resources,
    private readonly established: EstablishedLink,
    counters: TrafficCounters,
    private readonly handler: LinkHandler,
  ) {
    const { queues, share, frameBytes, creditTerms, peerHeartbeatTimeoutMs } = established;
    this.queues = queues;
    this.credits = new Credits(share.pool.budget, share.account, creditTerms);
    this.outbox = new Outbox({ resources, queues, credits: this.credits, pool: share.pool, counters, frameBytes });
    const timeouts = [resources.settings.heartbeatTimeoutMs, peerHeartbeatTimeoutMs].filter((ms) => ms > 0);
    this.tickMs = Math.min(MAX_TICK_MS, ...timeouts.map((ms) => ms / TICKS_PER_TIMEOUT));
    this.timer = this.scheduleTick();
    queues.handler = this;
  }

  get hasNoticesWaiting(): boolean {
    return this.outbox.hasUrgentWaiting;
  }

  close(reason: TransportError): void {
    this.closed = true;
    this.timer.cancel();
    for (const frame of this.early.values()) frame.release();
    this.early.clear();
    this.outbox.close(reason);
    this.queues.close(reason);
  }

  onFrame(buffer: FrameBuffer, length: number): void {
    this.silentMs = 0;
    const frame = this.parse(buffer, length);
    if (!frame) return;
    if (frame.parsed.sequence !== this.nextSequence) {
      this.keepEarly(frame);
      return;
    }
    this.handle(frame);
    for (let next = this.early.get(this.nextSequence); next; next = this.early.get(this.nextSequence)) {
      this.early.delete(this.nextSequence);
      this.handle(next);
    }
  }

  onFrameSent(): void {
    this.outbox.resume();
  }

  onFailure(error: TransportError): void {
    this.handler.onFailure(error);
  }

  private parse(buffer: FrameBuffer, length: number): ReceivedFrame | undefined {
    const { pool } = this.established.share;
    try {
      return new ReceivedFrame(parseFrame(buffer, length), buffer, length, pool, this.onConsumed);
    } catch (error) {
      pool.release(buffer);
      this.onFailure(error as TransportError);
      return undefined;
    }
  }

  private keepEarly(frame: ReceivedFrame): void {
    const { sequence } = frame.parsed;
    const lead = (sequence - this.nextSequence) & SEQUENCE_MASK;
    // While one queue is stuck its frames stay in flight, which limits how far the others can run ahead.
    if (lead > MAX_FRAMES_IN_FLIGHT * this.queues.queuePairs.length * 2 || this.early.has(sequence)) {
      frame.release();
      this.onFailure(violation(`frame ${sequence} when ${this.nextSequence} was due`));
      return;
    }
    // Without credits, early frames could fill the pool and keep out the very frame that they wait for.
    if (this.established.creditTerms.window === Infinity) frame.detach();
    this.early.set(sequence, frame);
  }

  private handle(frame: ReceivedFrame): void {
    this.nextSequence = (this.nextSequence + 1) & SEQUENCE_MASK;
    const error = this.credits.receive(frame.parsed);
    if (error) this.onFailure(error);
    for (const record of frame.parsed.records) {
      if (this.closed) break;
      this.handler.onRecord(record, frame);
    }
    frame.release();
    this.outbox.scheduleFlush();
  }

  private readonly onConsumed = (frame: ReceivedFrame): void => {
    if (frame.parsed.lane !== Lane.data || this.closed) return;
    this.credits.consumed();
    this.outbox.scheduleFlush();
  };

  private scheduleTick(): Timer {
    return this.resources.device.clock.setTimer(this.tickMs, this.tick, { background: true });
  }

  /** Silence is counted in ticks, not read from the clock, so a stall of this process is not blamed on the peer. */
  private readonly tick = (): void => {
    const timeoutMs = this.resources.settings.heartbeatTimeoutMs;
    if (timeoutMs > 0 && this.silentMs >= timeoutMs) {
      this.onFailure(new TransportError('timed-out', `the peer was silent for ${timeoutMs} ms`));
      return;
    }
    this.silentMs += this.tickMs;
    const sent = this.outbox.takeActivity();
    if (!sent.data) this.credits.surrenderSurplus();
    if (!sent.frames && this.established.peerHeartbeatTimeoutMs > 0) this.outbox.heartbeat();
    else this.outbox.scheduleFlush();
    this.timer = this.scheduleTick();
  };
}
