import { realClock, type Timer } from '../../clock.js';
import { violation } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { fetchesData } from '../../verbs/checks.js';
import { ackTimeoutMs, rnrDelayMs, UNLIMITED_RNR_RETRIES } from '../../verbs/timers.js';
import type { CompletionStatus } from '../../verbs/work.js';
import type { SendWork, SoftwareQueuePair } from '../software/index.js';
import { FrameType, HAS_IMMEDIATE, HAS_ROWS, type Header, LAST, MAX_PAYLOAD_BYTES, OPCODES } from './frames.js';
import { type FrameSource, MAX_COPY, type Outgoing } from './outgoing.js';

const MAX_TIMER_CODE = 31;

/** A queue pair's sending half. TCP loses nothing, so it goes back only when the peer has refused a request. */
export class Requester implements FrameSource {
  queued = false;
  /** Oldest first; the oldest is number `oldest`. */
  private readonly unfinished = new Fifo<SendWork>();
  private oldest = 0;
  /** How many of them have been sent whole. */
  private sent = 0;
  /** How much of the next one's payload has been sent, once its first frame has. */
  private offset: number | undefined;
  /** How much of the oldest one's response has arrived. */
  private fetched = 0;
  private attempt = 0;
  private rnrRetries = 0;
  private retries = 0;
  private pause: Timer | undefined;

  constructor(
    private readonly queuePair: SoftwareQueuePair,
    private readonly peer: number,
    private readonly out: Outgoing,
  ) {}

  transmit(work: SendWork): void {
    this.unfinished.push(work);
    this.out.wake(this);
  }

  fill(out: Outgoing): boolean {
    for (let work = this.next(); work; work = this.next()) {
      if (out.isFull) return true;
      if (!work.span.isUsable(this.queuePair.domain, false)) {
        // Its region has gone since it was posted. It fails once those before it have finished.
        this.queuePair.finishSend(work, 'local-protection-error');
        return false;
      }
      this.addFrame(work, out);
    }
    return false;
  }

  onAcknowledged(sequence: number): void {
    // A later acknowledgement has overtaken it.
    if (((sequence - this.oldest) | 0) < 0) return;
    for (let count = this.countBefore(sequence); count > 0 && this.unfinished.length > 0; count--) {
      const work = this.unfinished.peek() as SendWork;
      if (fetchesData(work.opcode)) throw violation('an acknowledgement in place of the bytes that were asked for');
      this.finishOldest();
    }
  }

  /** A response acknowledges everything before it. */
  onResponseStart({ sequence, payloadBytes }: Header): void {
    this.onAcknowledged(sequence);
    const work = this.unfinished.peek();
    if (!this.queuePair.wire) return;
    if (
      !work ||
      this.sent === 0 ||
      sequence !== this.oldest ||
      !fetchesData(work.opcode) ||
      this.fetched + payloadBytes > work.length
    ) {
      throw violation('bytes that were not asked for');
    }
  }

  onResponseBytes(bytes: Uint8Array): void {
    const work = this.unfinished.peek();
    if (!work) return;
    if (work.span.isUsable(this.queuePair.domain, true)) work.span.write(this.fetched, bytes);
    else this.fail('local-protection-error');
    this.fetched += bytes.length;
  }

  onResponseEnd(): void {
    const work = this.unfinished.peek();
    if (!work) return;
    if (this.fetched < work.length) throw violation('fewer bytes than were asked for');
    this.finishOldest();
  }

  onNotReady({ sequence, attempt, code }: Header): void {
    if (attempt !== this.attempt) return;
    const index = this.countBefore(sequence);
    const work = this.unfinished.at(index);
    if (!work || code > MAX_TIMER_CODE) throw violation('a malformed receiver-not-ready NAK');
    this.queuePair.domain.device.totals.rnrNaks++;
    const { rnrRetry } = this.queuePair.retry;
    if (rnrRetry === UNLIMITED_RNR_RETRIES || this.rnrRetries++ < rnrRetry) this.goBack(index, rnrDelayMs(code));
    else this.queuePair.finishSend(work, 'rnr-retry-exceeded');
  }

  /** Hardware would hear nothing, so this waits out the timeout as it would. */
  onAbsent({ attempt }: Header): void {
    if (attempt !== this.attempt || this.unfinished.length === 0) return;
    const { retryCount, timeout } = this.queuePair.retry;
    this.goBack(0, ackTimeoutMs(timeout), this.retries++ >= retryCount);
  }

  /** The oldest request takes the blame, and the rest are flushed. */
  fail(status: CompletionStatus): void {
    const work = this.unfinished.peek();
    if (work) this.queuePair.finishSend(work, status);
  }

  close(): void {
    this.pause?.cancel();
    this.unfinished.clear();
  }

  private next(): SendWork | undefined {
    return this.pause ? undefined : this.unfinished.at(this.sent);
  }

  private addFrame(work: SendWork, out: Outgoing): void {
    const type = this.offset === undefined ? FrameType.request : FrameType.data;
    const header = out.header.start(type, this.peer, this.queuePair.number, (this.oldest + this.sent) >>> 0);
    if (type === FrameType.request) this.describe(work, header);
    const offset = this.offset ?? 0;
    const total = fetchesData(work.opcode) ? 0 : work.length;
    const payload = offset < total ? work.span.view(offset, MAX_PAYLOAD_BYTES) : undefined;
    this.offset = offset + (payload?.length ?? 0);
    // Borrowed bytes are never a request's last frame. If the work is flushed while the socket is still reading them,
    // and the caller reuses the memory, the peer must not take what it got for a whole message.
    if (payload && payload.length > MAX_COPY) {
      out.addBorrowed(header, payload);
      return;
    }
    if (this.offset === total) {
      header.flags |= LAST;
      this.offset = undefined;
      this.sent++;
    }
    out.add(header, payload);
  }

  private describe(work: SendWork, header: Header): void {
    header.code = OPCODES.indexOf(work.opcode);
    header.flags = work.immediate === undefined ? 0 : HAS_IMMEDIATE;
    header.attempt = this.attempt;
    header.length = work.length;
    header.immediate = work.immediate ?? 0;
    header.rkey = work.rkey;
    header.remoteAddress = work.remoteAddress;
    header.compare = work.compare;
    header.operand = work.operand;
    if (!work.rows) return;
    header.flags |= HAS_ROWS;
    header.rowBytes = work.rows.rowBytes;
    header.stride = work.rows.stride;
  }

  private countBefore(sequence: number): number {
    const count = (sequence - this.oldest) >>> 0;
    if (count > this.sent) throw violation('an answer to a request that was not made');
    return count;
  }

  private finishOldest(): void {
    const work = this.unfinished.shift() as SendWork;
    this.oldest = (this.oldest + 1) >>> 0;
    this.sent--;
    this.fetched = this.rnrRetries = this.retries = 0;
    this.queuePair.finishSend(work, 'success');
  }

  private goBack(index: number, delayMs: number, giveUp = false): void {
    const { totals } = this.queuePair.domain.device;
    totals.retransmittedBytes += this.offset ?? 0;
    for (; this.sent > index; this.sent--) {
      const work = this.unfinished.at(this.sent - 1) as SendWork;
      if (!fetchesData(work.opcode)) totals.retransmittedBytes += work.length;
    }
    this.offset = undefined;
    this.attempt = (this.attempt + 1) & 0xff;
    this.pause?.cancel();
    this.pause = realClock.setTimer(delayMs, () => {
      this.pause = undefined;
      if (giveUp) this.fail('retry-exceeded');
      else this.out.wake(this);
    });
  }
}
