import type { Duplex } from 'node:stream';
import type { Clock } from '../clock.js';
import type { TransportError } from '../errors.js';
import type { Device, DialOptions, Memory, SecurityOptions } from '../verbs/index.js';

/** A string travels as UTF-8. */
export type Payload = Memory | string;

export interface Abortable {
  signal?: AbortSignal;
}

export interface SendOptions extends Abortable {
  /** A JSON value of up to 1 KiB that arrives ahead of the body, so that the receiver can choose where the body lands. */
  header?: unknown;
}

/**
 * A message whose header has arrived. Take its body exactly once, now or later, as with a `fetch` response.
 * A large body stays in the sender's memory, and the sender waits, until it is taken or discarded.
 */
export interface Message {
  /** The sender's header, parsed but not validated; `undefined` if there was none. */
  readonly header: unknown;
  readonly byteLength: number;
  /** Whether the sender used `request`, and so waits for `reply`. */
  readonly expectsReply: boolean;
  /**
   * Puts the body at the start of `memory`; a large one lands there by RDMA Write, with no copy.
   * Once this settles, either way, the peer can no longer touch that memory. Nothing else can stop an RDMA Write,
   * so aborting one that is under way destroys the connection.
   */
  into(memory: Memory, options?: Abortable): Promise<void>;
  /** The body in new memory. Refused past the `maxAllocationBytes` option. */
  bytes(options?: Abortable): Promise<Buffer>;
  text(options?: Abortable): Promise<string>;
  json(options?: Abortable): Promise<unknown>;
  /**
   * Declines the body, unless it has been taken. A request then fails, unless it is answered before this turn of the
   * event loop ends, or the async listener that was given it does.
   */
  discard(): void;
  /** Makes the peer's `request` reject with `request-failed` and this reason. Otherwise it is as `discard`. */
  fail(reason?: unknown): void;
  /** Answers a request, once, and discards its body if that has not been taken. Resolves as `send` does. */
  reply(payload: Payload, options?: SendOptions): Promise<void>;
}

/** Names memory that a peer has lent. Plain JSON: send it in a message. */
export interface RemoteMemory {
  readonly address: number;
  readonly rkey: number;
  readonly byteLength: number;
}

/** Memory that peers may read or write by RDMA, as often as they like, until it is revoked. */
export interface Loan {
  readonly remote: RemoteMemory;
  /** Once this returns no peer touches the memory. A peer that still tries loses its connection. */
  revoke(): void;
}

export interface LoanAccess {
  read?: boolean;
  write?: boolean;
  /** Allows `fetchAdd` and `compareSwap`. */
  atomic?: boolean;
}

/** Memory that stays registered for this endpoint's own use. No peer can reach it through this. */
export interface Registration {
  /** Transfers that are under way finish first. Harmless when repeated. */
  release(): void;
}

/** Where local memory lies in a peer's loan. */
export interface RemotePlace {
  /** Where to start in the remote memory, in bytes. Default 0. */
  offset?: number;
  /** With `stride`: the local memory is whole rows of this many bytes, end to end. */
  rowBytes?: number;
  /** How far apart the rows' starts are in the remote memory, in bytes. */
  stride?: number;
}

export interface RdmaPart extends RemotePlace {
  memory: Memory;
}

/**
 * With a `signal` the bytes are copied on their way, so that an abort gives the memory back at once and spares the
 * connection. Some or all of an aborted Write may still land.
 */
export interface RdmaOptions extends RemotePlace, Abortable {}

export interface WriteOptions extends RdmaOptions {
  /**
   * The header of an empty message that reaches the peer after the bytes of this call, without the round trip that
   * awaiting the Write would cost. Messages that are sent meanwhile may overtake it.
   */
  notice?: unknown;
}

export interface AtomicOptions extends Abortable {
  /** Where the 64-bit word is in the remote memory, in bytes. It must be aligned to 8. Default 0. */
  offset?: number;
}

/** Bytes are those of bodies, headers and RDMA, without framing. */
export interface TrafficCounters {
  messagesSent: number;
  messagesReceived: number;
  bytesSent: number;
  bytesReceived: number;
  /** Times that something was ready to send and had to wait for a credit. */
  creditStalls: number;
}

export interface EndpointCounters extends TrafficCounters {
  connections: number;
  rnrNaks: number;
  retransmittedBytes: number;
  /** The most memory that receive buffers have taken at once. */
  bufferBytes: number;
  /** Times that memory has been registered with the device. */
  registrations: number;
}

/** A reliable, ordered line of messages to one peer. */
export interface Connection extends AsyncIterable<Message> {
  readonly endpoint: Endpoint;
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly encrypted: boolean;
  /** Resolves, never rejects, with why the connection ended: the code is `closed` if either end called `close`. */
  readonly closed: Promise<TransportError>;
  /**
   * Resolves when the payload's memory may be reused, so awaiting it gives back-pressure. Messages arrive in the order
   * of the calls, awaited or not. The promise may be ignored: a lost connection is also told by `closed`.
   */
  send(payload: Payload, options?: SendOptions): Promise<void>;
  /** Sends, and resolves with the peer's reply. Replies may overtake messages that have not been received yet. */
  request(payload: Payload, options?: SendOptions): Promise<Message>;
  /** The next message. Rejects once the connection has ended and none is left; iteration ends quietly on `closed`. */
  receive(options?: Abortable): Promise<Message>;
  /**
   * Hands each message to `listener` as it arrives, in place of `receive`. `undefined` pauses delivery.
   * A listener that fails before it has answered a request fails that request. Otherwise, if an async one fails with
   * a `TransportError`, the connection is destroyed with that reason.
   */
  onMessage(listener: ((message: Message) => void) | undefined): void;
  /** RDMA Write. Resolves once the bytes are in the peer's memory, so a message sent then is a safe notice. */
  write(remote: RemoteMemory, payload: Payload, options?: WriteOptions): Promise<void>;
  /** Many Writes to one loan, in one call. */
  writev(
    remote: RemoteMemory,
    parts: readonly RdmaPart[],
    options?: Pick<WriteOptions, 'signal' | 'notice'>,
  ): Promise<void>;
  /** RDMA Read, filling `memory`. The peer's program takes no part. */
  read(remote: RemoteMemory, memory: Memory, options?: RdmaOptions): Promise<void>;
  /** Many Reads from one loan, in one call. */
  readv(remote: RemoteMemory, parts: readonly RdmaPart[], options?: Abortable): Promise<void>;
  /** Adds to an unsigned 64-bit word of a loan, atomically, and resolves with what it held. */
  fetchAdd(remote: RemoteMemory, addend: bigint, options?: AtomicOptions): Promise<bigint>;
  /** Stores `value` if the word holds `expected`, atomically, and resolves with what it held. */
  compareSwap(remote: RemoteMemory, expected: bigint, value: bigint, options?: AtomicOptions): Promise<bigint>;
  /** The connection as a byte stream. Both ends must use it, and for nothing else. */
  stream(): Duplex;
  counters(): TrafficCounters;
  /** Takes no more from the peer, waits until it has what was already sent, then closes. Never rejects. */
  close(): Promise<void>;
  /** Closes at once, and the peer sees `connection-lost`. It can reach no memory through this connection now. */
  destroy(reason?: TransportError): void;
}

export interface ServerOptions extends SecurityOptions {
  /** `HOST:PORT` or `[IPV6]:PORT`; port 0 picks a free one. Default: a free port on loopback, or on a simulated host. */
  address?: string;
  /** Gets each connection, in place of `accept` and iteration. A `TransportError` from an async one ends that connection. */
  onConnection?: (connection: Connection) => void;
  /** Told of each peer that was turned away, for a wrong token, say. */
  onRefusal?: (error: TransportError, remoteAddress: string) => void;
}

export type ConnectOptions = DialOptions;

export interface Server extends AsyncIterable<Connection> {
  readonly endpoint: Endpoint;
  /** As bound, with the real port: what `connect` takes. */
  readonly address: string;
  accept(options?: Abortable): Promise<Connection>;
  /** Stops accepting. Connections already accepted stay open. */
  close(): void;
}

/** One node's messaging: a device, and the buffers that all of its connections share. */
export interface Endpoint {
  readonly device: Device;
  readonly clock: Clock;
  listen(options?: ServerOptions): Promise<Server>;
  connect(address: string, options?: ConnectOptions): Promise<Connection>;
  /** New, zeroed memory: a Uint8Array, or just a size in a simulation whose `payloads` are `sizes`. */
  allocate(byteLength: number): Memory;
  /** Registers memory once, so that no transfer to or from any part of it has to. */
  register(memory: Memory): Registration;
  /** Lets any connected peer that is told `remote` use this memory. */
  lend(memory: Memory, access: LoanAccess): Loan;
  /** Totals over every connection, past and present. */
  counters(): EndpointCounters;
  /** Destroys every server and connection at once, and closes the device. */
  close(): void;
}
