import { TransportError, violation } from '../errors.js';
import { Mailbox } from '../mailbox.js';
import { deferred, ignorable, onAbort, RESOLVED } from '../promises.js';
import type { ControlChannel } from '../verbs/index.js';
import { type Memory, NO_BYTES } from '../verbs/memory.js';
import type { Message, Payload, SendOptions, TrafficCounters, WriteOptions } from './api.js';
import { encodeMessage, memoryOf } from './encode.js';
import type { EstablishedLink } from './link/handshake.js';
import { Link, type LinkHandler } from './link/link.js';
import type { ReceivedFrame } from './link/received-frame.js';
import type { Resources } from './link/resources.js';
import { type IncomingRecord, Kind, MessageFlag, signalRecord } from './link/wire.js';
import { IncomingMessage, type MessageSource } from './message.js';
import { Requests } from './requests.js';
import { type OneSidedOperation, Transfers } from './transfers.js';

/** Service messages hold no credit while they wait, so few may come before anything listens for them. */
const MAX_UNHEARD_SERVICE_MESSAGES = 16;

/** Fits in a header even if every character needs escaping. */
const MAX_REASON_LENGTH = 168;

export function emptyCounters(): TrafficCounters {
  return { messagesSent: 0, messagesReceived: 0, bytesSent: 0, bytesReceived: 0, creditStalls: 0 };
}

/** The state of one connection above its link: messages, requests, transfers, and how it all ends. */
export class Session implements LinkHandler, MessageSource {
  readonly counters = emptyCounters();
  readonly messages = new Mailbox<IncomingMessage>((message) => message.leaveFrame());
  readonly serviceMessages = new Mailbox<Message>();
  readonly maxAllocationBytes: number;
  private readonly ended = deferred<TransportError>();
  private readonly link: Link;
  readonly transfers: Transfers;
  private readonly requests = new Requests();
  private lastId = 0;
  /** Sends and transfers that `close` must wait for. */
  private unfinished = 0;
  private state: 'open' | 'closing' | 'close-sent' | 'ended' = 'open';
  /** Why nothing more can be sent. */
  private refusal: TransportError | undefined;

  constructor(
    private readonly resources: Resources,
    private readonly channel: ControlChannel,
    private readonly established: EstablishedLink,
  ) {
    this.maxAllocationBytes = resources.settings.maxAllocationBytes;
    this.link = new Link(resources, established, this.counters, this);
    this.transfers = new Transfers(this.link, resources, this.counters);
    channel.closed.then((cause) => {
      if (this.state === 'ended') return;
      established.share.pool.drain(); // The peer's last frames may still be waiting there.
      this.onFailure(new TransportError('connection-lost', 'the peer went away', { cause }));
    });
  }

  get closed(): Promise<TransportError> {
    return this.ended.promise;
  }

  send(flags: number, reference: number, payload: Payload, options?: SendOptions): Promise<void> {
    try {
      return this.post(flags, reference, payload, options);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  request(flags: number, payload: Payload, options?: SendOptions): Promise<Message> {
    const sent = this.send(flags | MessageFlag.request, 0, payload, options);
    return this.requests.expect(this.lastId, sent, options?.signal);
  }

  /** With a `notice`, an empty message with that header follows the data. */
  perform(operation: OneSidedOperation, { signal, notice }: WriteOptions = {}): Promise<void> {
    if (this.refusal) return Promise.reject(this.refusal);
    if (signal?.aborted) return Promise.reject(signal.reason);
    const onOrdered = notice === undefined ? operation.onOrdered : this.prepareNotice(notice);
    if (operation.parts.length > 0) return this.track(this.transfers.perform({ ...operation, onOrdered }, signal));
    onOrdered?.();
    return RESOLVED;
  }

  sendReply(requestId: number, payload: Payload, options?: SendOptions): Promise<void> {
    return this.post(MessageFlag.reply, requestId, payload, options);
  }

  sendFailure(requestId: number, reason: string): void {
    this.post(MessageFlag.reply | MessageFlag.failure, requestId, '', { header: reason.slice(0, MAX_REASON_LENGTH) });
  }

  defer(callback: () => void): void {
    this.resources.device.clock.defer(callback);
  }

  acceptBody(id: number, memory: Memory, signal?: AbortSignal): Promise<void> {
    if (this.state !== 'open') return Promise.reject(this.refusal);
    const landed = this.track(this.transfers.accept(id, memory));
    onAbort(signal, landed, (reason) => {
      if (!this.transfers.finishLanding(id, reason)) return;
      this.destroy(new TransportError('connection-lost', 'a transfer under way was aborted', { cause: reason }));
    });
    return landed;
  }

  declineBody(id: number): void {
    if (this.state === 'open') this.transfers.decline(id);
  }

  onRecord(record: IncomingRecord, frame: ReceivedFrame): void {
    const { kind } = record;
    if (kind === Kind.eager || kind === Kind.offer) this.onMessage(record, new IncomingMessage(this, record, frame));
    else if (kind === Kind.stop) this.onStop();
    else if (kind === Kind.close) this.destroy(this.closedByPeer());
    else this.transfers.onRecord(record);
  }

  onFailure(error: TransportError): void {
    // The peer answers our last record by going away.
    if (this.state === 'close-sent' && error.code === 'connection-lost') this.destroy(this.refusal as TransportError);
    else
      this.destroy(
        new TransportError(error.code, `${this.channel.remoteAddress}: ${error.message}`, { cause: error.cause }),
      );
  }

  close(): void {
    if (this.state !== 'open') return;
    this.state = 'closing';
    this.refusal = new TransportError('closed', 'the connection was closed');
    this.link.outbox.push(signalRecord(Kind.stop));
    this.closeIfFinished();
  }

  destroy(reason: TransportError): void {
    if (this.state === 'ended') return;
    this.state = 'ended';
    this.refusal = reason;
    this.link.close(reason);
    this.transfers.close(reason);
    this.channel.close();
    this.requests.close(reason);
    for (const message of this.messages.waiting) message.leaveFrame();
    this.messages.end(reason);
    this.ended.resolve(reason);
  }

  /** Throws for the caller's mistakes. Any other failure is a rejection that the caller may ignore. */
  private post(flags: number, reference: number, payload: Payload, options?: SendOptions): Promise<void> {
    this.lastId = (this.lastId + 1) >>> 0;
    if (this.refusal) return ignorable(Promise.reject(this.refusal));
    const signal = options?.signal;
    if (signal?.aborted) return ignorable(Promise.reject(signal.reason));
    const body = memoryOf(payload, this.resources.device);
    const record = encodeMessage(this.lastId, flags, reference, body, options?.header, this.established.eagerThreshold);
    const eager = record.kind === Kind.eager;
    const sent = eager ? this.link.outbox.push(record, signal) : this.transfers.offer(record, body, signal);
    this.counters.messagesSent++;
    this.counters.bytesSent += record.jsonBytes + (eager ? record.byteLength : 0);
    return this.track(sent);
  }

  /** Encoded now, so that a bad header fails the call before any byte moves. */
  private prepareNotice(header: unknown): () => void {
    const record = encodeMessage(0, 0, 0, NO_BYTES, header, 0);
    return () => {
      this.counters.messagesSent++;
      this.counters.bytesSent += record.jsonBytes;
      this.track(this.link.outbox.push(record));
    };
  }

  private onMessage(record: IncomingRecord, message: IncomingMessage): void {
    this.counters.messagesReceived++;
    this.counters.bytesReceived += record.jsonBytes + (record.kind === Kind.eager ? record.byteLength : 0);
    if (record.flags & MessageFlag.failure) {
      message.leaveFrame().discard();
      const reason = `${this.channel.remoteAddress} failed the request: ${record.header}`;
      this.requests.fail(record.reference, new TransportError('request-failed', reason));
    } else if (record.flags & MessageFlag.reply) {
      this.requests.answer(record.reference, message.leaveFrame());
    } else if (record.flags & MessageFlag.service) {
      this.serviceMessages.put(message.leaveFrame());
      if (this.serviceMessages.waiting.length > MAX_UNHEARD_SERVICE_MESSAGES) {
        this.onFailure(violation('broadcast messages outside a broadcast'));
      }
    } else {
      this.messages.put(message);
    }
  }

  private onStop(): void {
    const reason = this.closedByPeer();
    this.refusal ??= reason;
    this.link.outbox.dropMessages(reason);
    this.transfers.dropOffers(reason);
  }

  private closedByPeer(): TransportError {
    return new TransportError('closed', `${this.channel.remoteAddress} closed the connection`);
  }

  private track(work: Promise<void>): Promise<void> {
    if (work === RESOLVED) return work;
    this.unfinished++;
    work.then(this.untrack, this.untrack);
    return work;
  }

  private readonly untrack = (): void => {
    this.unfinished--;
    this.closeIfFinished();
  };

  private closeIfFinished(): void {
    if (this.state !== 'closing' || this.unfinished > 0) return;
    this.state = 'close-sent';
    this.link.outbox.push(signalRecord(Kind.close));
  }
}
