import { detached, type TransportError } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { type Deferred, deferred, ignorable, onAbort, RESOLVED } from '../../promises.js';
import type { TrafficCounters } from '../api.js';
import type { Credits } from './credits.js';
import type { FrameBuffer } from './frame-buffers.js';
import type { QueueSet } from './queue-set.js';
import type { ReceivePool } from './receive-pool.js';
import type { Resources } from './resources.js';
import {
  awaitsReceiver,
  FRAME_HEADER_BYTES,
  Kind,
  Lane,
  type OutgoingRecord,
  recordBytes,
  SEQUENCE_MASK,
  writeFrameHeader,
  writeRecord,
} from './wire.js';

interface Waiting extends Deferred<void> {
  record: OutgoingRecord;
}

export interface OutboxParts {
  resources: Resources;
  queues: QueueSet;
  credits: Credits;
  pool: ReceivePool;
  counters: TrafficCounters;
  /** The largest frame that both ends have room for. */
  frameBytes: number;
}

/** Packs records into frames as credits allow. A frame leaves when it is full or the caller's burst of work ends. */
export class Outbox {
  /** What has left since `takeActivity`. */
  private activity = { frames: false, data: false };
  /** The caller's messages, which need the data lane. */
  private readonly messages = new Fifo<Waiting>();
  /** Records that the peer handles on arrival. They overtake messages that are waiting for credits. */
  private readonly urgent = new Fifo<Waiting>();
  private open: FrameBuffer | undefined;
  private openLane: Lane = Lane.data;
  private openLength = 0;
  private sequence = 0;
  private heartbeatDue = false;
  private flushScheduled = false;
  /** The last flush filled the send queue, so it may have left something behind. */
  private blocked = false;
  private closed = false;

  constructor(private readonly parts: OutboxParts) {}

  get hasUrgentWaiting(): boolean {
    return this.urgent.length > 0;
  }

  /** Resolves once the record has been copied into a frame. Until then `signal` can take it back. */
  push(record: OutgoingRecord, signal?: AbortSignal): Promise<void> {
    if (this.closed) return RESOLVED;
    const queue = awaitsReceiver(record) ? this.messages : this.urgent;
    this.scheduleFlush();
    if (queue.length === 0 && this.append(record)) return RESOLVED;
    if (queue.length === 0 && this.parts.queues.hasRoomForFrame) this.parts.counters.creditStalls++;
    const waiting = { record, ...deferred() };
    queue.push(waiting);
    onAbort(signal, waiting.promise, (reason) => {
      queue.remove(waiting);
      waiting.reject(reason);
    });
    return ignorable(waiting.promise);
  }

  /** Makes sure that some frame leaves soon, even an empty one. */
  heartbeat(): void {
    this.heartbeatDue = true;
    this.scheduleFlush();
  }

  /** Whether any frames, and any data frames, have left since the last call. */
  takeActivity(): { frames: boolean; data: boolean } {
    const { activity } = this;
    this.activity = { frames: false, data: false };
    return activity;
  }

  /** Call whenever there may be new credits to use or to grant. */
  scheduleFlush(): void {
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    this.parts.resources.device.clock.defer(this.flush);
  }

  /** Call when the send queue has more room. */
  resume(): void {
    if (this.blocked) this.scheduleFlush();
  }

  /** Fails every message that is still waiting, replies included. */
  dropMessages(reason: TransportError): void {
    for (const waiting of this.messages.clear()) waiting.reject(reason);
    for (const waiting of this.urgent.clear()) {
      if (waiting.record.kind <= Kind.offer) waiting.reject(reason);
      else this.urgent.push(waiting);
    }
  }

  close(reason: TransportError): void {
    this.closed = true;
    for (const waiting of [...this.messages.clear(), ...this.urgent.clear()]) waiting.reject(reason);
    if (this.open) this.parts.resources.sendPool.release(this.open);
    this.open = undefined;
  }

  private readonly flush = (): void => {
    this.flushScheduled = false;
    if (this.closed) return;
    this.drain(this.urgent);
    this.drain(this.messages);
    this.seal();
    this.blocked = !this.parts.queues.hasRoomForFrame;
    if (this.blocked) return;
    const lane = this.parts.credits.claimForUpdate(this.heartbeatDue);
    if (lane === undefined) return;
    this.begin(lane);
    this.seal();
  };

  private drain(queue: Fifo<Waiting>): void {
    for (let next = queue.peek(); next; next = queue.peek()) {
      const { body, byteLength } = next.record;
      if (body && body.length !== byteLength) next.reject(detached());
      else if (this.append(next.record)) next.resolve();
      else return;
      queue.shift();
    }
  }

  private append(record: OutgoingRecord): boolean {
    const { queues, credits, frameBytes } = this.parts;
    const needsDataLane = awaitsReceiver(record);
    const fits = this.openLength + recordBytes(record) <= frameBytes;
    if (!this.open || !fits || (needsDataLane && this.openLane !== Lane.data)) {
      this.seal();
      const lane = queues.hasRoomForFrame ? credits.claim(!needsDataLane) : undefined;
      if (lane === undefined) return false;
      this.begin(lane);
    }
    this.openLength = writeRecord(this.open as FrameBuffer, this.openLength, record);
    return true;
  }

  private begin(lane: Lane): void {
    this.open = this.parts.resources.sendPool.take();
    this.openLane = lane;
    this.openLength = FRAME_HEADER_BYTES;
  }

  /** Sends the frame that is being filled, if there is one. */
  seal(): void {
    const frame = this.open;
    if (!frame) return;
    const { credits, pool, queues } = this.parts;
    this.open = undefined;
    writeFrameHeader(frame, credits.stamp(this.openLane, this.sequence));
    this.sequence = (this.sequence + 1) & SEQUENCE_MASK;
    this.heartbeatDue = false;
    this.activity.frames = true;
    this.activity.data ||= this.openLane === Lane.data;
    pool.repost();
    queues.sendFrame(frame, this.openLength);
  }
}
