import type { TimelineEvent } from '../../../fabric/network/event-heap.js';
import { Packet } from '../../../fabric/network/packet.js';
import type { Inbound, SendWork } from '../../software/index.js';
import { type AnswerFrame, packetsFor, type ReadRequest, type WriteBack } from '../reads/requests.js';
import type { DataFrame, ProbeFrame, ReportFrame } from '../reliability/frames.js';
import type { Settings } from '../settings.js';
import type { SimulatedWire } from './wire.js';

/**
 * A work request on its way. Packets name it instead of holding copies of its bytes, which move straight from one
 * region to the other as each packet is placed. Both ends see this object, so it also stands for the packets' headers.
 */
export interface Operation {
  readonly kind: 'operation';
  readonly work: SendWork;
  /** The first of those posted together, which on TCP share a system call at each end. */
  readonly startsBurst: boolean;
  /** The responder's side of it, once admitted. */
  inbound: Inbound | undefined;
}

/** What a queue pair's reliable stream carries. */
export type Body = Operation | ReadRequest<Operation> | WriteBack<Operation>;

export type Frame = DataFrame<Body> | ProbeFrame | ReportFrame | AnswerFrame<Operation>;

/** One leg of a frame's journey. It is also the event of its engine having made it. */
export class WirePacket extends Packet implements TimelineEvent {
  constructor(
    source: number,
    destination: number,
    destinationLid: number,
    bytes: number,
    readonly origin: SimulatedWire,
    readonly frame: Frame,
    /** Whether it holds one of its queue pair's places at the port. */
    readonly paced: boolean,
  ) {
    super(source, destination, destinationLid, bytes, origin.virtualLane);
  }

  fire(): void {
    this.origin.fabric.network.send(this, this.frame.kind === 'report');
  }
}

// InfiniBand's extended headers.
const RDMA_BYTES = 16;
const ACKNOWLEDGE_BYTES = 4;
const ATOMIC_BYTES = 28;
const IMMEDIATE_BYTES = 4;
const XRC_BYTES = 4;
/** A message's number and length, by which a packet is placed out of order. */
const PLACEMENT_BYTES = 8;
/** Ethernet, IP and TCP. A long message's further frames are in the link's payload rate. */
const TCP_FRAME_BYTES = 90;

export function payloadBytes(frame: Frame): number {
  return frame.kind === 'data' || frame.kind === 'answer' ? frame.bytes : 0;
}

export function startsMessage(frame: Frame): boolean {
  return (frame.kind === 'data' || frame.kind === 'answer') && frame.offset === 0;
}

export function wireBytes(frame: Frame, settings: Settings): number {
  const payload = payloadBytes(frame);
  if (settings.tcp) return payload + (payload === 0 || startsMessage(frame) ? TCP_FRAME_BYTES : 0);
  const padded = (payload + 3) & ~3;
  const firstHeaders = settings.link.headerBytes + extendedHeaderBytes(frame, settings, startsMessage(frame));
  if (payload <= settings.mtu) return firstHeaders + padded;
  const laterHeaders = settings.link.headerBytes + extendedHeaderBytes(frame, settings, false);
  return firstHeaders + (packetsFor(payload, settings.mtu) - 1) * laterHeaders + padded;
}

function extendedHeaderBytes(frame: Frame, { recovery, connections }: Settings, isFirst: boolean): number {
  if (frame.kind === 'probe') return 0;
  if (frame.kind === 'answer') return ACKNOWLEDGE_BYTES;
  if (frame.kind === 'report') return ACKNOWLEDGE_BYTES + bitmapBytes(frame);
  const sharing = connections === 'xrc' || connections === 'grouped' ? XRC_BYTES : 0;
  const target = targetBytes(frame.message.body);
  if (recovery === 'go-back-n') return sharing + (isFirst ? target : 0);
  return sharing + target + PLACEMENT_BYTES;
}

function targetBytes(body: Body): number {
  if (body.kind !== 'operation') return RDMA_BYTES;
  const { opcode, immediate } = body.work;
  const extra = immediate === undefined ? 0 : IMMEDIATE_BYTES;
  if (opcode === 'send') return extra;
  return opcode === 'write' ? RDMA_BYTES + extra : ATOMIC_BYTES;
}

function bitmapBytes({ missing, settledPsn }: ReportFrame): number {
  const span = missing.reduce((widest, psn) => Math.max(widest, settledPsn - psn), 0);
  return 4 * Math.ceil(span / 32);
}
