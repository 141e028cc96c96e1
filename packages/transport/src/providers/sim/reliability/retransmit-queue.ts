import { Fifo } from '../../../fifo.js';
import type { Message, ReportFrame } from './frames.js';

/** A message so long that hardly any attempt survives whole would otherwise be sent for ever. */
const MAX_ATTEMPTS = 1000;

interface Outgoing<Body> extends Message<Body> {
  attempt: number;
  /** The serial with which each repair last ended, by its last PSN; Infinity while it is still to be sent. */
  repairs: Map<number, number> | undefined;
}

/** A packet to send. */
interface NextPacket<Body> {
  readonly message: Outgoing<Body>;
  readonly psn: number;
  readonly isRepeat: boolean;
}

/** A sender's unacknowledged messages, and which packet of them goes next: repairs first, and then new ones. */
export class RetransmitQueue<Body> {
  /** The next PSN to send, repairs aside. */
  nextPsn = 0;
  private readonly messages = new Fifo<Outgoing<Body>>();
  private readonly repairs = new Fifo<NextPacket<Body>>();
  private pushed = 0;
  private endPsn = 0;
  private neverSentPsn = 0;
  /** The sequence number of the message that holds `nextPsn`. */
  private current = 0;

  constructor(private readonly mtu: number) {}

  get oldest(): Message<Body> | undefined {
    return this.messages.peek();
  }

  get hasPacket(): boolean {
    return this.nextPsn < this.endPsn || this.repairs.length > 0;
  }

  push(body: Body, bytes: number): void {
    const firstPsn = this.endPsn;
    this.endPsn += Math.max(1, Math.ceil(bytes / this.mtu));
    const lastPsn = this.endPsn - 1;
    this.messages.push({ body, bytes, sequence: this.pushed++, firstPsn, lastPsn, attempt: 0, repairs: undefined });
  }

  /** The oldest message has been delivered, so nothing more of it need be sent. */
  shift(): Body {
    const message = this.messages.shift() as Outgoing<Body>;
    if (this.nextPsn <= message.lastPsn) {
      this.nextPsn = message.lastPsn + 1;
      this.current = message.sequence + 1;
    }
    this.dropNeedlessRepairs();
    return message.body;
  }

  clear(): void {
    while (this.messages.length > 0) this.shift();
  }

  takePacket(serial: number): NextPacket<Body> {
    const repair = this.repairs.shift();
    if (repair) {
      if (repair.message.repairs?.has(repair.psn)) repair.message.repairs.set(repair.psn, serial);
      this.dropNeedlessRepairs();
      return repair;
    }
    const message = this.messages.at(this.current - this.oldestSequence) as Outgoing<Body>;
    const psn = this.nextPsn++;
    const isRepeat = psn < this.neverSentPsn;
    if (!isRepeat) this.neverSentPsn = this.nextPsn;
    if (psn === message.lastPsn) this.current++;
    return { message, psn, isRepeat };
  }

  /** Sends everything again from `psn`, or from the oldest message if that is later. */
  rewind(psn: number): void {
    for (let index = 0; index < this.messages.length && index <= this.current - this.oldestSequence; index++) {
      (this.messages.at(index) as Outgoing<Body>).repairs = undefined;
    }
    while (this.repairs.length > 0) this.repairs.shift();
    this.nextPsn = Math.max(psn, this.oldest?.firstPsn ?? this.endPsn);
    this.current = this.holderOf(this.nextPsn)?.sequence ?? this.pushed;
  }

  /**
   * Queues a repair for each gap, or for each whole message that has one, unless the receiver has yet to see the end of
   * its last sending. Returns false if a message has run out of attempts.
   */
  resendLosses({ missing, settledPsn, settledSerial }: ReportFrame, wholeMessages: boolean): boolean {
    for (const gap of missing) {
      const message = this.holderOf(gap);
      if (!message) continue;
      const [first, last] = wholeMessages ? [message.firstPsn, message.lastPsn] : [gap, gap];
      message.repairs ??= new Map();
      if (last >= settledPsn || (message.repairs.get(last) ?? 0) > settledSerial) continue;
      if (wholeMessages && ++message.attempt >= MAX_ATTEMPTS) return false;
      message.repairs.set(last, Infinity);
      for (let psn = first; psn <= last; psn++) this.repairs.push({ message, psn, isRepeat: true });
    }
    return true;
  }

  private get oldestSequence(): number {
    return this.pushed - this.messages.length;
  }

  private dropNeedlessRepairs(): void {
    while ((this.repairs.peek()?.message.sequence ?? Infinity) < this.oldestSequence) this.repairs.shift();
  }

  private holderOf(psn: number): Outgoing<Body> | undefined {
    for (let low = 0, high = this.messages.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const message = this.messages.at(middle) as Outgoing<Body>;
      if (psn < message.firstPsn) high = middle;
      else if (psn > message.lastPsn) low = middle + 1;
      else return message;
    }
    return undefined;
  }
}
