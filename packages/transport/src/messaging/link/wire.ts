import { violation } from '../../errors.js';

/** Covers the handshake, frames and broadcast messages. docs/protocol.md describes them. */
export const WIRE_VERSION = 2;

/**
 * A frame is one verbs Send: this header, then records. Numbers are little-endian.
 *
 *     0 u8 lane    1 u8 flags    2 u16 sequence    4 u16 credits granted    6 u16 credits surrendered
 */
export const FRAME_HEADER_BYTES = 8;

/**
 * A record is this header, its inline bytes, a JSON header, and padding to a multiple of 8.
 *
 *     0 u8 kind    1 u8 flags    2 u16 JSON bytes    4 u32 id    8 u32 reference    12 u32 body bytes
 */
const RECORD_HEADER_BYTES = 16;
const ADDRESS_BYTES = 8;

export const MAX_HEADER_BYTES = 1024;
export const MAX_BODY_BYTES = 2 ** 32 - 1;
export const SEQUENCE_MASK = 0xffff;

/** Which of the receiver's buffers a frame was promised; see credits.ts. */
export const Lane = { data: 0, control: 1, acknowledgement: 2 } as const;
export type Lane = (typeof Lane)[keyof typeof Lane];

const FrameFlag = { acknowledges: 1, lastCredit: 2 } as const;

export interface FrameHeader {
  lane: Lane;
  sequence: number;
  /** Further data frames that the receiver of this frame may send. */
  granted: number;
  /** Credits that the sender of this frame gives back unused. */
  surrendered: number;
  /** The peer's control frame has been handled, and its buffer is posted again. */
  acknowledges: boolean;
  /** The sender has no credit left: it asks for a larger window. */
  lastCredit: boolean;
}

export const Kind = {
  /** A message with its body inline. */
  eager: 1,
  /** A message whose body waits for `accept` or `decline`. */
  offer: 2,
  /** Write the next `byteLength` bytes of offer `id` to the inline address, with `reference` as the key. */
  accept: 3,
  decline: 4,
  /** The bytes of offer `id` that were last accepted are in place. */
  done: 5,
  /** Answers the acceptance of offer `id`, which the sender has withdrawn. */
  cancel: 6,
  /** The sender will take no more messages. */
  stop: 7,
  /** The sender's last record. */
  close: 8,
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

/**
 * A reply names its request in `reference`; if it is a failure, its header says why. Service messages are for the
 * broadcast, not for the caller.
 */
export const MessageFlag = { request: 1, reply: 2, service: 4, failure: 8 } as const;

interface RecordFields {
  kind: Kind;
  flags: number;
  id: number;
  reference: number;
  byteLength: number;
  address: number;
  jsonBytes: number;
}

export interface OutgoingRecord extends RecordFields {
  json: string;
  /** An eager body. One that is only a size travels as zeros. */
  body: Uint8Array | undefined;
}

export interface IncomingRecord extends RecordFields {
  header: unknown;
  /** Where an eager body starts in its frame. */
  bodyOffset: number;
}

/** A record that steers a transfer or the connection. */
export function signalRecord(kind: Kind, id = 0, reference = 0, address = 0, byteLength = 0): OutgoingRecord {
  return { kind, flags: 0, id, reference, byteLength, address, json: '', jsonBytes: 0, body: undefined };
}

/** Only the caller's own messages wait for the receiving program. Every other record is handled on arrival. */
export function awaitsReceiver({ kind, flags }: RecordFields): boolean {
  return kind <= Kind.offer && (flags & (MessageFlag.reply | MessageFlag.service)) === 0;
}

const padded = (bytes: number): number => Math.ceil(bytes / 8) * 8;

function inlineBytes(kind: Kind, byteLength: number): number {
  if (kind === Kind.eager) return byteLength;
  return kind === Kind.accept ? ADDRESS_BYTES : 0;
}

export function recordBytes(record: OutgoingRecord): number {
  return padded(RECORD_HEADER_BYTES + inlineBytes(record.kind, record.byteLength) + record.jsonBytes);
}

/** The size of buffer that any one eager message fits in. */
export function frameBytesFor(eagerThreshold: number): number {
  return FRAME_HEADER_BYTES + padded(RECORD_HEADER_BYTES + eagerThreshold + MAX_HEADER_BYTES);
}

/** Two views of the same bytes. */
export interface FrameMemory {
  readonly bytes: Buffer;
  readonly view: DataView;
}

export function writeFrameHeader({ view }: FrameMemory, header: FrameHeader): void {
  view.setUint8(0, header.lane);
  view.setUint8(1, (header.acknowledges ? FrameFlag.acknowledges : 0) | (header.lastCredit ? FrameFlag.lastCredit : 0));
  view.setUint16(2, header.sequence, true);
  view.setUint16(4, header.granted, true);
  view.setUint16(6, header.surrendered, true);
}

/** Returns the offset of the next record. */
export function writeRecord({ bytes, view }: FrameMemory, offset: number, record: OutgoingRecord): number {
  view.setUint8(offset, record.kind);
  view.setUint8(offset + 1, record.flags);
  view.setUint16(offset + 2, record.jsonBytes, true);
  view.setUint32(offset + 4, record.id, true);
  view.setUint32(offset + 8, record.reference, true);
  view.setUint32(offset + 12, record.byteLength, true);
  const inlineStart = offset + RECORD_HEADER_BYTES;
  const jsonStart = inlineStart + inlineBytes(record.kind, record.byteLength);
  if (record.body) bytes.set(record.body, inlineStart);
  else if (record.kind === Kind.accept) view.setBigUint64(inlineStart, BigInt(record.address), true);
  else if (jsonStart > inlineStart) bytes.fill(0, inlineStart, jsonStart);
  if (record.jsonBytes > 0) bytes.write(record.json, jsonStart, record.jsonBytes);
  // Send buffers serve every peer, so padding must not show what another was sent.
  const end = offset + recordBytes(record);
  for (let at = jsonStart + record.jsonBytes; at < end; at++) bytes[at] = 0;
  return end;
}

export interface ParsedFrame extends FrameHeader {
  records: IncomingRecord[];
}

/** Reads the first `length` bytes, and nothing past them. Throws `protocol-violation` unless all are well formed. */
export function parseFrame(memory: FrameMemory, length: number): ParsedFrame {
  if (length < FRAME_HEADER_BYTES || length % 8 !== 0) throw violation(`a frame of ${length} bytes`);
  const { view } = memory;
  const lane = view.getUint8(0) as Lane;
  if (lane > Lane.acknowledgement) throw violation(`a frame on unknown lane ${lane}`);
  const records: IncomingRecord[] = [];
  for (let offset = FRAME_HEADER_BYTES; offset < length; ) offset = parseRecord(memory, offset, length, records);
  if (lane !== Lane.data && records.some(awaitsReceiver)) throw violation('a message outside the data lane');
  const flags = view.getUint8(1);
  return {
    lane,
    sequence: view.getUint16(2, true),
    granted: view.getUint16(4, true),
    surrendered: view.getUint16(6, true),
    acknowledges: (flags & FrameFlag.acknowledges) !== 0,
    lastCredit: (flags & FrameFlag.lastCredit) !== 0,
    records,
  };
}

function parseRecord({ bytes, view }: FrameMemory, offset: number, length: number, records: IncomingRecord[]): number {
  const bodyOffset = offset + RECORD_HEADER_BYTES;
  if (bodyOffset > length) throw violation('a truncated record');
  const kind = view.getUint8(offset) as Kind;
  if (kind < Kind.eager || kind > Kind.close) throw violation(`a record of unknown kind ${kind}`);
  const jsonBytes = view.getUint16(offset + 2, true);
  if (jsonBytes > MAX_HEADER_BYTES) throw violation(`a header of ${jsonBytes} bytes`);
  const byteLength = view.getUint32(offset + 12, true);
  if (kind === Kind.offer && byteLength === 0) throw violation('an offer of nothing');
  const jsonStart = bodyOffset + inlineBytes(kind, byteLength);
  const end = jsonStart + jsonBytes;
  if (end > length) throw violation('a record longer than its frame');
  const address = kind === Kind.accept ? Number(view.getBigUint64(bodyOffset, true)) : 0;
  if (!Number.isSafeInteger(address + MAX_BODY_BYTES)) throw violation('an address out of range');
  records.push({
    kind,
    flags: view.getUint8(offset + 1),
    id: view.getUint32(offset + 4, true),
    reference: view.getUint32(offset + 8, true),
    byteLength,
    address,
    jsonBytes,
    header: jsonBytes === 0 ? undefined : parseHeader(bytes.toString('utf8', jsonStart, end)),
    bodyOffset,
  });
  return padded(end);
}

function parseHeader(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw violation('a header that is not JSON');
  }
}
