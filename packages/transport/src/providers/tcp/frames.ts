// Everything on a connection, after its handshake, is a frame: a fixed little-endian header, then its payload.
import type { SendOpcode } from '../../verbs/work.js';
import type { Rejection } from '../software/index.js';

export const FrameType = {
  /** A control channel's message, as JSON. */
  control: 1,
  /** The connection is being closed on purpose. */
  goodbye: 2,
  /** Starts a work request. `code` is its opcode, and the payload the first of its bytes. */
  request: 3,
  /** More of the latest request's bytes. */
  data: 4,
  /** Bytes that a Read or an atomic fetched. */
  response: 5,
  /** Every request before `sequence` is done. */
  acknowledge: 6,
  /** Request `sequence` found no receive. `code` is the RNR timer. */
  notReady: 7,
  /** The queue pair is not there, or is not receiving. */
  absent: 8,
  /** The responder has failed. `code` says why. */
  reject: 9,
} as const;

/** The request or response ends with this frame. */
export const LAST = 1;
export const HAS_IMMEDIATE = 2;
export const HAS_ROWS = 4;

export const OPCODES: readonly SendOpcode[] = ['send', 'write', 'read', 'compare-swap', 'fetch-add'];
const FIRST_ATOMIC_CODE = OPCODES.indexOf('compare-swap');
export const REJECTIONS: readonly Rejection[] = [
  'remote-invalid-request',
  'remote-access-error',
  'remote-operation-error',
];

export const MAX_CONTROL_BYTES = 64 * 1024;
export const MAX_PAYLOAD_BYTES = 1024 * 1024;

/** Byte offsets. Only a request has the fields from `length` on. */
const AT = {
  type: 0,
  code: 1,
  flags: 2,
  attempt: 3,
  payloadBytes: 4,
  to: 8,
  from: 12,
  sequence: 16,
  length: 20,
  immediate: 24,
  rkey: 28,
  remoteAddress: 32,
  compare: 40,
  operand: 48,
  /** A Write has these in the place of `compare`. */
  rowBytes: 40,
  stride: 44,
} as const;
export const HEADER_BYTES = 56;

/** One header, whose fields are reused from frame to frame. */
export class Header {
  type = 0;
  code = 0;
  flags = 0;
  /** Counts the requester's retries modulo 256, so that it can tell a stale refusal from a fresh one. */
  attempt = 0;
  payloadBytes = 0;
  /** Queue-pair numbers. */
  to = 0;
  from = 0;
  /** Counts a queue pair's requests, modulo 2^32. */
  sequence = 0;
  length = 0;
  immediate = 0;
  rkey = 0;
  remoteAddress = 0;
  compare = 0n;
  operand = 0n;
  rowBytes = 0;
  stride = 0;

  /** Clears it for another frame. */
  start(type: number, to: number, from: number, sequence: number): this {
    this.type = type;
    this.to = to;
    this.from = from;
    this.sequence = sequence;
    this.code = this.flags = this.attempt = this.payloadBytes = 0;
    this.length = this.immediate = this.rkey = this.remoteAddress = this.rowBytes = this.stride = 0;
    this.compare = this.operand = 0n;
    return this;
  }

  write(view: DataView, at: number): void {
    view.setUint8(at + AT.type, this.type);
    view.setUint8(at + AT.code, this.code);
    view.setUint8(at + AT.flags, this.flags);
    view.setUint8(at + AT.attempt, this.attempt);
    view.setUint32(at + AT.payloadBytes, this.payloadBytes, true);
    view.setUint32(at + AT.to, this.to, true);
    view.setUint32(at + AT.from, this.from, true);
    view.setUint32(at + AT.sequence, this.sequence, true);
    view.setUint32(at + AT.length, this.length, true);
    view.setUint32(at + AT.immediate, this.immediate, true);
    view.setUint32(at + AT.rkey, this.rkey, true);
    view.setFloat64(at + AT.remoteAddress, this.remoteAddress, true);
    view.setBigUint64(at + AT.compare, this.compare, true);
    view.setBigUint64(at + AT.operand, this.operand, true);
    if (!(this.flags & HAS_ROWS)) return;
    view.setUint32(at + AT.rowBytes, this.rowBytes, true);
    view.setUint32(at + AT.stride, this.stride, true);
  }

  read(view: DataView, at: number): void {
    this.type = view.getUint8(at + AT.type);
    this.code = view.getUint8(at + AT.code);
    this.flags = view.getUint8(at + AT.flags);
    this.attempt = view.getUint8(at + AT.attempt);
    this.payloadBytes = view.getUint32(at + AT.payloadBytes, true);
    this.to = view.getUint32(at + AT.to, true);
    this.from = view.getUint32(at + AT.from, true);
    this.sequence = view.getUint32(at + AT.sequence, true);
    this.length = view.getUint32(at + AT.length, true);
    this.immediate = view.getUint32(at + AT.immediate, true);
    this.rkey = view.getUint32(at + AT.rkey, true);
    this.remoteAddress = view.getFloat64(at + AT.remoteAddress, true);
    this.rowBytes = view.getUint32(at + AT.rowBytes, true);
    this.stride = view.getUint32(at + AT.stride, true);
    // A bigint is an allocation, so only atomics pay for theirs.
    const isAtomic = this.type === FrameType.request && this.code >= FIRST_ATOMIC_CODE;
    this.compare = isAtomic ? view.getBigUint64(at + AT.compare, true) : 0n;
    this.operand = isAtomic ? view.getBigUint64(at + AT.operand, true) : 0n;
  }
}
