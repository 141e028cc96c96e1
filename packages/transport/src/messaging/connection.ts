import type { Duplex } from 'node:stream';
import { inspect } from 'node:util';
import { TransportError } from '../errors.js';
import { showOnly } from '../show-only.js';
import { ATOMIC_BYTES, checkAtomicOperands, checkRows, invalidArgument } from '../verbs/checks.js';
import type { ControlChannel } from '../verbs/index.js';
import { checkMemory, type Memory } from '../verbs/memory.js';
import { extentOf } from '../verbs/work.js';
import type {
  Abortable,
  AtomicOptions,
  Connection,
  Endpoint,
  Message,
  Payload,
  RdmaOptions,
  RdmaPart,
  RemoteMemory,
  RemotePlace,
  SendOptions,
  TrafficCounters,
  WriteOptions,
} from './api.js';
import { memoryOf } from './encode.js';
import { contiguousPart, type RemotePart } from './link/rdma-queue.js';
import { superviseListener } from './listener.js';
import type { Session } from './session.js';
import { ConnectionStream } from './stream.js';
import type { OneSidedOperation } from './transfers.js';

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
    this.session.messages.listen(listener && ((message) => superviseListener(message.handle(listener), this)));
  }

  [Symbol.asyncIterator](): AsyncIterator<Message> {
    return this.session.messages.iterator();
  }

  async write(remote: RemoteMemory, payload: Payload, options?: WriteOptions): Promise<void> {
    const part = { ...options, memory: memoryOf(payload, this.endpoint.device) };
    await this.session.perform(this.locate('write', remote, [part]), options);
  }

  async writev(remote: RemoteMemory, parts: readonly RdmaPart[], options?: WriteOptions): Promise<void> {
    await this.session.perform(this.locate('write', remote, parts), options);
  }

  read(remote: RemoteMemory, memory: Memory, options?: RdmaOptions): Promise<void> {
    return this.readv(remote, [{ ...options, memory }], options);
  }

  async readv(remote: RemoteMemory, parts: readonly RdmaPart[], { signal }: Abortable = {}): Promise<void> {
    await this.session.perform(this.locate('read', remote, parts), { signal });
  }

  fetchAdd(remote: RemoteMemory, addend: bigint, options?: AtomicOptions): Promise<bigint> {
    return this.atomic('fetch-add', remote, 0n, addend, options);
  }

  compareSwap(remote: RemoteMemory, expected: bigint, value: bigint, options?: AtomicOptions): Promise<bigint> {
    return this.atomic('compare-swap', remote, expected, value, options);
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

  private async atomic(
    opcode: 'fetch-add' | 'compare-swap',
    remote: RemoteMemory,
    compare: bigint,
    operand: bigint,
    { offset = 0, signal }: AtomicOptions = {},
  ): Promise<bigint> {
    const former = new BigUint64Array(new ArrayBuffer(ATOMIC_BYTES));
    const operation = { ...this.locate(opcode, remote, [{ memory: former, offset }]), compare, operand };
    checkAtomicOperands(operation, remote.address + offset, this.endpoint.device.capabilities);
    await this.session.perform(operation, { signal });
    return former[0];
  }

  /** The peer's adapter would catch these mistakes too, but by failing the connection. */
  private locate(
    opcode: OneSidedOperation['opcode'],
    remote: RemoteMemory,
    parts: readonly RdmaPart[],
  ): OneSidedOperation {
    if (
      !remote ||
      ![remote.address, remote.byteLength, remote.address + remote.byteLength].every(isCount) ||
      remote.rkey >>> 0 !== remote.rkey
    ) {
      throw invalidArgument(`expected the "remote" of a peer's loan, and got ${inspect(remote)}`);
    }
    if (!Array.isArray(parts)) throw invalidArgument('expected an array of { memory, offset }');
    const located = parts.map((part) => locatePart(remote, checkMemory(part?.memory, this.endpoint.device), part));
    return { opcode, parts: located.filter(({ byteLength }) => byteLength > 0), rkey: remote.rkey };
  }
}

const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;

function locatePart(remote: RemoteMemory, memory: Memory, place: RemotePlace): RemotePart {
  const { offset = 0 } = place;
  const part = contiguousPart(memory, remote.address + offset);
  const rows = place.rowBytes === undefined && place.stride === undefined ? part : checkRows(place, part.byteLength);
  const extent = extentOf(part.byteLength, rows);
  if (!isCount(offset) || offset + extent > remote.byteLength) {
    throw invalidArgument(
      `${extent} bytes at offset ${offset} do not lie within the ${remote.byteLength} that the peer has lent`,
    );
  }
  return rows.stride === rows.rowBytes ? part : { ...part, ...rows };
}
