import { TransportError } from '../errors.js';
import { RESOLVED } from '../promises.js';
import { showOnly } from '../show-only.js';
import { bytesOf, checkMemory, type Memory, sliceMemory } from '../verbs/memory.js';
import type { Abortable, Message, Payload, SendOptions } from './api.js';
import type { ReceivedFrame } from './link/received-frame.js';
import { type IncomingRecord, Kind, MessageFlag } from './link/wire.js';

/** What a message needs of its connection. */
export interface MessageSource {
  readonly maxAllocationBytes: number;
  acceptBody(id: number, memory: Memory, signal?: AbortSignal): Promise<void>;
  declineBody(id: number): void;
  sendFailure(requestId: number, reason: string): void;
  defer(callback: () => void): void;
  /** Throws if the reply cannot be encoded. The peer is then still waiting for one. */
  sendReply(requestId: number, payload: Payload, options?: SendOptions): Promise<void>;
}

export class IncomingMessage implements Message {
  static {
    showOnly(IncomingMessage, ['header', 'byteLength', 'expectsReply']);
  }

  readonly header: unknown;
  readonly byteLength: number;
  readonly expectsReply: boolean;
  private readonly source: MessageSource;
  private readonly record: IncomingRecord;
  private frame: ReceivedFrame | undefined;
  /** Holds an eager body, at the record's offset: the receive buffer at first, and a copy after `leaveFrame`. */
  private frameBytes: Buffer;
  private taken = false;
  private replied = false;
  private isDiscarded = false;
  private isInListener = false;

  constructor(source: MessageSource, record: IncomingRecord, frame: ReceivedFrame) {
    this.header = record.header;
    this.byteLength = record.byteLength;
    this.expectsReply = (record.flags & MessageFlag.request) !== 0;
    this.source = source;
    this.record = record;
    this.frame = frame;
    this.frameBytes = frame.bytes;
    frame.retain();
  }

  private get awaitsAnswer(): boolean {
    return this.expectsReply && !this.replied;
  }

  /** Lets go of the receive buffer: the message has been handed over, or its connection has ended. */
  leaveFrame(): this {
    const frame = this.frame;
    if (!frame) return this;
    if (this.record.kind === Kind.eager && this.byteLength > 0 && !this.taken) this.frameBytes = frame.ownBytes();
    this.frame = undefined;
    frame.release();
    return this;
  }

  into(memory: Memory, options?: Abortable): Promise<void> {
    try {
      if (checkMemory(memory).byteLength < this.byteLength) {
        throw new TransportError(
          'too-large',
          `a body of ${this.byteLength} bytes does not fit in ${memory.byteLength}`,
        );
      }
      this.take(options);
      const { kind, bodyOffset } = this.record;
      if (kind === Kind.offer) {
        return this.source.acceptBody(this.record.id, sliceMemory(memory, 0, this.byteLength), options?.signal);
      }
      if (ArrayBuffer.isView(memory) && this.byteLength > 0) {
        this.frameBytes.copy(bytesOf(memory), 0, bodyOffset, bodyOffset + this.byteLength);
      }
      return RESOLVED;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async bytes(options?: Abortable): Promise<Buffer> {
    const { byteLength } = this;
    if (this.record.kind === Kind.eager) {
      this.take(options);
      const { bodyOffset } = this.record;
      return (this.frame?.ownBytes() ?? this.frameBytes).subarray(bodyOffset, bodyOffset + byteLength);
    }
    if (byteLength > this.source.maxAllocationBytes) {
      this.declineBody();
      throw new TransportError(
        'too-large',
        `a body of ${byteLength} bytes is past maxAllocationBytes (${this.source.maxAllocationBytes}); ` +
          'raise that, or use into()',
      );
    }
    // Zeroed, since a peer could say that it is done without writing anything.
    const bytes = Buffer.alloc(byteLength);
    await this.into(bytes, options);
    return bytes;
  }

  async text(options?: Abortable): Promise<string> {
    return (await this.bytes(options)).toString();
  }

  async json(options?: Abortable): Promise<unknown> {
    const text = await this.text(options);
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new TransportError('protocol-violation', 'the peer sent a body that is not JSON', { cause });
    }
  }

  discard(): void {
    this.declineBody();
    if (!this.awaitsAnswer) return;
    // A program may decline the body first and then reply.
    this.isDiscarded = true;
    this.source.defer(() => this.failIfDiscarded());
  }

  fail(reason?: unknown): void {
    this.declineBody();
    if (!this.awaitsAnswer) return;
    this.replied = true;
    this.source.sendFailure(this.record.id, reason instanceof Error ? reason.message : String(reason ?? 'no reason'));
  }

  /** Runs a listener. If that fails before it has answered a request, only the request does. */
  handle(listener: (message: Message) => unknown): unknown {
    if (!this.expectsReply) return listener(this);
    const onFailure = (error: unknown): void => {
      if (!this.awaitsAnswer) throw error;
      this.fail(error);
    };
    try {
      const outcome = listener(this);
      if (!(outcome instanceof Promise)) return outcome;
      this.isInListener = true;
      return outcome.then(() => {
        this.isInListener = false;
        this.failIfDiscarded();
      }, onFailure);
    } catch (error) {
      return onFailure(error);
    }
  }

  reply(payload: Payload, options?: SendOptions): Promise<void> {
    if (!this.awaitsAnswer) {
      const why = this.replied
        ? 'has been answered, failed or discarded already'
        : 'came from send(), not request(), so nobody awaits a reply';
      return Promise.reject(new TransportError('invalid-state', `this message ${why}`));
    }
    this.declineBody();
    try {
      const sent = this.source.sendReply(this.record.id, payload, options);
      this.replied = true;
      return sent;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private declineBody(): void {
    if (!this.taken && this.record.kind === Kind.offer) this.source.declineBody(this.record.id);
    this.taken = true;
  }

  private failIfDiscarded(): void {
    if (this.isDiscarded && !this.isInListener) this.fail('it was discarded');
  }

  private take(options?: Abortable): void {
    if (this.taken) throw new TransportError('invalid-state', 'the body of this message has been taken already');
    if (options?.signal?.aborted) {
      this.declineBody();
      throw options.signal.reason;
    }
    this.taken = true;
  }
}
