import type { Duplex } from 'node:stream';
import { inspect } from 'node:util';
import { TransportError } from '../errors.js';
import { showOnly } from '../show-only.js';
import type { ControlChannel } from '../verbs/index.js';
import { checkMemory, type Memory } from '../verbs/memory.js';
import type {
  Abortable,
  Connection,
  Endpoint,
  Message,
  Payload,
  RdmaOptions,
  RemoteMemory,
  SendOptions,
  TrafficCounters,
} from './api.js';
import { memoryOf } from './encode.js';
import { superviseListener } from './listener.js';
import type { Session } from './session.js';
import { ConnectionStream } from './stream.js';

/** A session's public interface. */
export class SessionConnection implements Connection {
  static {
    showOnly(SessionConnection, ['localAddress', 'remoteAddress', 'encrypted']);
  }

  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly encrypted: boolean;
  readonly closed: Promise<TransportError>;
  private readonly session: Session;
  private duplex: Duplex | undefined;

  constructor(
    readonly endpoint: Endpoint,
    channel: ControlChannel,
    session: Session,
  ) {
    this.localAddress = channel.localAddress;
    this.remoteAddress = channel.remoteAddress;
    this.encrypted = channel.encrypted;
    this.closed = session.closed;
    this.session = session;
  }

  /** Gives this package's own protocols the service messages that callers never see. */
  static sessionOf(connection: Connection): Session {
    if (connection instanceof SessionConnection) return connection.session;
    throw new TransportError('invalid-argument', 'expected a connection from connect() or accept()');
  }

  send(payload: Payload, options?: SendOptions): Promise<void> {
    return this.session.send(0, 0, payload, options);
  }

  request(payload: Payload, options?: SendOptions): Promise<Message> {
    return this.session.request(0, payload, options);
  }

  receive(options?: Abortable): Promise<Message> {
    return this.session.messages.take(options?.signal);
  }

  onMessage(listener: ((message: Message) => void) | undefined): void {
    this.session.messages.listen(listener && ((message) => superviseListener(listener(message), this)));
  }

  [Symbol.asyncIterator](): AsyncIterator<Message> {
    return this.session.messages.iterator();
  }

  async write(remote: RemoteMemory, payload: Payload, options?: RdmaOptions): Promise<void> {
    const memory = memoryOf(payload, this.endpoint.device);
    await this.session.perform('write', memory, addressWithin(remote, memory, options), remote.rkey);
  }

  async read(remote: RemoteMemory, memory: Memory, options?: RdmaOptions): Promise<void> {
    await this.session.perform('read', memory, addressWithin(remote, checkMemory(memory), options), remote.rkey);
  }

  stream(): Duplex {
    this.duplex ??= new ConnectionStream(this);
    return this.duplex;
  }

  counters(): TrafficCounters {
    return { ...this.session.counters };
  }

  async close(): Promise<void> {
    this.session.close();
    await this.closed;
  }

  destroy(reason = new TransportError('closed', 'the connection was destroyed')): void {
    this.session.destroy(reason);
  }
}

/** The peer's adapter would catch these mistakes too, but by failing the connection. */
function addressWithin(remote: RemoteMemory, { byteLength }: Memory, { offset = 0 }: RdmaOptions = {}): number {
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;
  if (
    !remote ||
    ![remote.address, remote.byteLength, remote.address + remote.byteLength].every(isCount) ||
    remote.rkey >>> 0 !== remote.rkey
  ) {
    throw new TransportError('invalid-argument', `expected the "remote" of a peer's loan, and got ${inspect(remote)}`);
  }
  if (!isCount(offset) || offset + byteLength > remote.byteLength) {
    throw new TransportError(
      'invalid-argument',
      `${byteLength} bytes at offset ${offset} do not lie within the ${remote.byteLength} that the peer has lent`,
    );
  }
  return remote.address + offset;
}
