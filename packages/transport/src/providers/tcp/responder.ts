import { violation } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { fetchesData } from '../../verbs/checks.js';
import type { Rows } from '../../verbs/work.js';
import type { Inbound, Refusal, SoftwareQueuePair } from '../software/index.js';
import { FrameType, HAS_IMMEDIATE, HAS_ROWS, Header, LAST, OPCODES, REJECTIONS } from './frames.js';
import type { FrameSource, Outgoing } from './outgoing.js';

const RESPONSE_FRAME_BYTES = 128 * 1024;
/** Past this many unanswered Reads and atomics, a peer is told to try again, as if no receive were posted. */
const MAX_RESPONSES = 4096;

interface Response {
  sequence: number;
  inbound: Inbound;
  sentBytes: number;
}

/** A queue pair's receiving half: admits requests in order, places their bytes, and answers them. */
export class TcpResponder implements FrameSource {
  queued = false;
  private expected = 0;
  private acknowledged = 0;
  /** The request whose bytes are arriving. Those of a refused or out-of-turn request go nowhere. */
  private current: Inbound | undefined;
  private placed = 0;
  private readonly responses = new Fifo<Response>();

  constructor(
    private readonly queuePair: SoftwareQueuePair,
    private readonly peer: number,
    private readonly minRnrTimer: number,
    private readonly out: Outgoing,
    /** Sends a frame even if this queue pair has gone by then. */
    private readonly announce: (header: Header) => void,
  ) {}

  onRequest(header: Header): void {
    const opcode = OPCODES[header.code];
    if (!opcode || this.current) throw violation('a malformed request');
    // It follows one that was refused, and will be sent again.
    if (header.sequence !== this.expected) return;
    const { length, remoteAddress, rkey, compare, operand } = header;
    const immediate = header.flags & HAS_IMMEDIATE ? header.immediate : undefined;
    const rows = header.flags & HAS_ROWS ? rowsOf(header) : undefined;
    const isBusy = this.responses.length >= MAX_RESPONSES;
    const inbound = isBusy
      ? 'not-ready'
      : this.queuePair.admit({ opcode, length, immediate, remoteAddress, rkey, compare, operand, rows });
    this.placed = 0;
    if (typeof inbound === 'string') this.refuse(inbound, header.attempt);
    else this.current = inbound;
  }

  onBytes(bytes: Uint8Array): void {
    const inbound = this.current;
    if (!inbound) return;
    if (fetchesData(inbound.opcode) || this.placed + bytes.length > inbound.length)
      throw violation('more bytes than its request named');
    if (!this.mayTouch(inbound)) return;
    inbound.span.write(this.placed, bytes);
    this.placed += bytes.length;
  }

  onRequestEnd(): void {
    const inbound = this.current;
    if (!inbound) return;
    if (fetchesData(inbound.opcode)) this.responses.push({ sequence: this.expected, inbound, sentBytes: 0 });
    else if (this.placed < inbound.length) throw violation('fewer bytes than its request named');
    this.current = undefined;
    this.expected = (this.expected + 1) >>> 0;
    inbound.commit();
    if (this.responses.length > 0) this.out.wake(this);
    else this.out.enqueue(this);
  }

  fill(out: Outgoing): boolean {
    for (let response = this.responses.peek(); response; response = this.responses.peek()) {
      if (out.isFull) return true;
      if (this.mayTouch(response.inbound)) this.addResponse(response, out);
    }
    if (this.acknowledged !== this.expected) out.add(this.start(out.header, FrameType.acknowledge, this.expected));
    this.acknowledged = this.expected;
    return false;
  }

  /** What was carried out is still acknowledged. */
  close(): void {
    this.announceProgress();
    this.responses.clear();
    this.current = undefined;
    this.acknowledged = this.expected;
  }

  /** Copied rather than borrowed, since a revoked key must stop the reading at once. */
  private addResponse(response: Response, out: Outgoing): void {
    const { inbound, sequence } = response;
    const header = this.start(out.header, FrameType.response, sequence);
    const payload =
      inbound.formerValue ??
      (inbound.length > 0 ? inbound.span.view(response.sentBytes, RESPONSE_FRAME_BYTES) : undefined);
    response.sentBytes += payload?.length ?? 0;
    this.acknowledged = sequence;
    if (response.sentBytes === inbound.length) {
      header.flags = LAST;
      this.responses.shift();
      this.acknowledged = (sequence + 1) >>> 0;
    }
    out.add(header, payload);
  }

  private mayTouch(inbound: Inbound): boolean {
    const refusal = inbound.check();
    if (refusal) this.refuse(refusal, 0);
    return !refusal;
  }

  private refuse(refusal: Refusal, attempt: number): void {
    const header = new Header();
    if (refusal === 'absent') this.start(header, FrameType.absent, 0);
    else if (refusal === 'not-ready') this.start(header, FrameType.notReady, this.expected).code = this.minRnrTimer;
    else this.start(header, FrameType.reject, 0).code = REJECTIONS.indexOf(refusal);
    header.attempt = attempt;
    // First, so that the requester counts its retries against the right request.
    if (refusal === 'not-ready') this.announceProgress();
    this.announce(header);
  }

  private announceProgress(): void {
    const done = this.responses.peek()?.sequence ?? this.expected;
    if (done !== this.acknowledged) this.announce(this.start(new Header(), FrameType.acknowledge, done));
    this.acknowledged = done;
  }

  private start(header: Header, type: number, sequence: number): Header {
    return header.start(type, this.peer, this.queuePair.number, sequence);
  }
}

function rowsOf({ code, length, rowBytes, stride }: Header): Rows {
  if (OPCODES[code] === 'write' && length % rowBytes === 0 && stride >= rowBytes) return { rowBytes, stride };
  throw violation('malformed rows');
}
