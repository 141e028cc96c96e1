import { TransportError, violation } from '../../errors.js';
import type { Memory } from '../../verbs/memory.js';
import type { Connection, Message } from '../api.js';
import { SessionConnection } from '../connection.js';
import { contiguousPart } from '../link/rdma-queue.js';
import { MessageFlag } from '../link/wire.js';
import type { Session } from '../session.js';
import type { PieceGrant } from '../transfers.js';

/** The headers of a broadcast's service messages. Members talk to the root, and pull from the root or each other. */
export type ServiceHeader =
  /** A member's first message to the root or a relay, as a request: where other members can reach it. */
  | { type: 'join'; address: string }
  /** Member to root: I need this blob, I have all of it, or I no longer offer it. */
  | { type: 'want' | 'have'; name: string; byteLength: number }
  | { type: 'drop'; name: string }
  /** Member to root: the relay at this address has failed me. */
  | { type: 'lost'; name: string; address: string }
  /** Root to member: pull the rest from this address, or from me if it is empty. */
  | { type: 'source'; name: string; address: string }
  /** Root to member: give up. */
  | { type: 'missing'; name: string; reason: string }
  /** Member to root, as a request, for a small blob. The reply's body is the blob, or its header says why not. */
  | { type: 'get'; name: string; byteLength: number }
  /** Member to root, as a request. The reply's header is the blob's size, if it is published. */
  | { type: 'size'; name: string }
  /** Member to source, as a request. The reply's header is `true` once it is all written, and `false` if it will not be. */
  | ({ type: 'pull'; name: string; byteLength: number } & PullTerms)
  /** Source to member: pull `id` has written the blob up to here. */
  | { type: 'progress'; name: string; id: number; arrived: number }
  /** Member to source: write no more. */
  | { type: 'cancel'; name: string };

/** Write the blob from `offset` up to `end` to `address`, with this key, in chunks of this size. */
interface PullTerms {
  id: number;
  offset: number;
  end: number;
  address: number;
  rkey: number;
  chunkBytes: number;
}

/** Placing a member in a tree costs the root more than sending it a blob of up to this size. */
export const SMALL_BLOB_BYTES = 2048;
export const MIN_CHUNK_BYTES = 32 << 10;

export type HeaderOf<T extends ServiceHeader['type']> = ServiceHeader & { type: T };

const isText = (value: unknown): boolean => typeof value === 'string';
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const isAddress = (value: unknown): boolean => isCount(value) && (value as number) < 2 ** 52;
const isKey = (value: unknown): boolean => isCount(value) && (value as number) < 2 ** 32;

const FIELDS = new Map<unknown, Record<string, (value: unknown) => boolean>>([
  ['join', { address: isText }],
  ['want', { name: isText, byteLength: isCount }],
  ['have', { name: isText, byteLength: isCount }],
  ['drop', { name: isText }],
  ['lost', { name: isText, address: isText }],
  ['source', { name: isText, address: isText }],
  ['missing', { name: isText, reason: isText }],
  ['get', { name: isText, byteLength: isCount }],
  [
    'pull',
    {
      name: isText,
      byteLength: isCount,
      id: isCount,
      offset: isCount,
      end: isCount,
      address: isAddress,
      rkey: isKey,
      chunkBytes: isCount,
    },
  ],
  ['progress', { name: isText, id: isCount, arrived: isCount }],
  ['size', { name: isText }],
  ['cancel', { name: isText }],
]);
const REQUESTS: readonly ServiceHeader['type'][] = ['join', 'get', 'size', 'pull'];

function headerOf(message: Message): ServiceHeader | undefined {
  const header = Object(message.header);
  const fields = FIELDS.get(header.type);
  if (!fields || message.expectsReply !== REQUESTS.includes(header.type)) return undefined;
  for (const key in fields) if (!fields[key](header[key])) return undefined;
  return header;
}

/** Leaves room in a header for the other fields, even if every character needs escaping. */
const MAX_NAME_LENGTH = 128;

export function checkName(name: string): void {
  if (typeof name === 'string' && name.length <= MAX_NAME_LENGTH) return;
  throw new TransportError('invalid-argument', `a blob's name is a string of up to ${MAX_NAME_LENGTH} characters`);
}

/** Carries messages over a connection, beside the caller's own messages. */
export class ServiceChannel {
  private readonly session: Session;

  constructor(readonly connection: Connection) {
    this.session = SessionConnection.sessionOf(connection);
  }

  listen(onMessage: (header: ServiceHeader, message: Message) => void): void {
    this.session.serviceMessages.listen((message) => {
      const header = headerOf(message);
      if (header) onMessage(header, message);
      else this.connection.destroy(violation('a malformed broadcast message'));
    });
  }

  send(header: ServiceHeader): void {
    this.session.send(MessageFlag.service, 0, '', { header });
  }

  request(header: ServiceHeader, signal?: AbortSignal): Promise<Message> {
    return this.session.request(MessageFlag.service, '', { header, signal });
  }

  /** An RDMA Write. A message that is sent from `onLanded` arrives after the bytes. */
  async write(memory: Memory, address: number, rkey: number, onLanded: () => void): Promise<void> {
    await this.session.perform({
      opcode: 'write',
      parts: [contiguousPart(memory, address)],
      rkey,
      onOrdered: onLanded,
    });
  }

  /** Lets the peer write to the start of `memory`: to as much of it as may be pinned at once. */
  grant(memory: Memory, signal?: AbortSignal): Promise<PieceGrant> {
    return this.session.transfers.grantPiece(memory, signal);
  }

  /** Counts bytes that the peer has written here, which this end knows of only from messages. */
  countWritten(byteLength: number): void {
    this.session.counters.bytesReceived += byteLength;
  }
}
