import { Alarm, type Timeline } from '../../../fabric/network/timeline.js';
import type { CompletionStatus } from '../../../verbs/index.js';
import type { RecoveryMode } from '../types.js';
import type { DataFrame, ProbeFrame, Refusal, ReportFrame } from './frames.js';
import { RetransmitQueue } from './retransmit-queue.js';
import { Watchdog } from './watchdog.js';

/** A long message asks for a report this often, so that the window keeps moving. */
const PACKETS_PER_REPORT = 16;

export interface SenderCounters {
  retransmittedBytes: number;
  rnrNaks: number;
  timeouts: number;
}

/** Whoever gives a sender its messages and carries its packets. */
export interface SenderOwner<Body> {
  /** `nextFrame` may have something new. */
  pump(): void;
  delivered(body: Body): void;
  /** The stream is over. `body` is its oldest unfinished message. */
  failed(status: CompletionStatus, body: Body | undefined): void;
  /** The oldest message has been turned away for want of a receive, for this long in all. */
  starved(waitedNs: number): void;
}

export interface SenderOptions<Body> {
  readonly timeline: Timeline;
  readonly recovery: RecoveryMode;
  readonly mtu: number;
  readonly windowPackets: number;
  readonly counters: SenderCounters;
  readonly owner: SenderOwner<Body>;
}

export interface RetryLimits {
  readonly timeoutNs: number;
  readonly retries: number;
  readonly rnrRetries: number;
}

/** The sending end of a stream of messages, each of which is delivered once and in order, or fails the stream. */
export class StreamSender<Body> {
  private limits: RetryLimits = { timeoutNs: Infinity, retries: 0, rnrRetries: 0 };
  private readonly queue: RetransmitQueue<Body>;
  private readonly watchdog: Watchdog;
  private readonly rnrWait: Alarm;
  private readonly reportEvery: number;
  private serial = 0;
  private reportedSerial = 0;
  private reportedPsn = 0;
  private pass = 0;
  private probeDue = false;
  private rnrNaksInARow = 0;
  /** One packet at a time is timed. */
  private timedSerial = 0;
  private timedAtNs = 0;

  constructor(private readonly options: SenderOptions<Body>) {
    const { timeline, recovery, owner } = options;
    this.queue = new RetransmitQueue(options.mtu);
    this.reportEvery = Math.min(PACKETS_PER_REPORT, Math.ceil(options.windowPackets / 4));
    this.rnrWait = new Alarm(timeline, () => owner.pump());
    this.watchdog = new Watchdog(timeline, {
      onQuiet: recovery === 'go-back-n' ? undefined : () => this.probe(),
      onTimeout: (timeoutsInARow) => this.onTimeout(timeoutsInARow),
    });
  }

  get idle(): boolean {
    return this.queue.oldest === undefined;
  }

  limit(limits: RetryLimits): void {
    this.limits = limits;
    this.watchdog.timeoutNs = limits.timeoutNs;
  }

  push(body: Body, bytes: number): void {
    this.queue.push(body, bytes);
  }

  stop(): void {
    this.queue.clear();
    this.watchdog.disarm();
    this.rnrWait.cancel();
    this.probeDue = false;
  }

  nextFrame(): DataFrame<Body> | ProbeFrame | undefined {
    const { queue, pass } = this;
    const { mtu, windowPackets, counters, timeline } = this.options;
    if (this.probeDue) {
      this.probeDue = false;
      return { kind: 'probe', serial: ++this.serial, pass, nextPsn: queue.nextPsn };
    }
    if (!queue.hasPacket || this.rnrWait.isSet || this.serial - this.reportedSerial >= windowPackets) return undefined;
    const serial = ++this.serial;
    const { message, psn, isRepeat } = queue.takePacket(serial);
    const offset = (psn - message.firstPsn) * mtu;
    const bytes = Math.min(mtu, message.bytes - offset);
    const wantsReport = psn === message.lastPsn || serial % this.reportEvery === 0 || !queue.hasPacket;
    if (isRepeat) counters.retransmittedBytes += bytes;
    if (wantsReport && this.timedSerial === 0) {
      this.timedSerial = serial;
      this.timedAtNs = timeline.nowNs;
    }
    this.watchdog.expect();
    return { kind: 'data', serial, pass, message, psn, offset, bytes, attempt: message.attempt, wantsReport };
  }

  receive(report: ReportFrame): void {
    const { queue, watchdog, options } = this;
    if (this.timedSerial !== 0 && report.serial >= this.timedSerial) {
      if (report.serial === this.timedSerial) watchdog.measure(options.timeline.nowNs - this.timedAtNs);
      this.timedSerial = 0;
    }
    this.reportedSerial = Math.max(this.reportedSerial, report.serial);
    while (queue.oldest && queue.oldest.sequence < report.completed) {
      this.rnrNaksInARow = 0;
      options.owner.delivered(queue.shift());
    }
    const isCurrent = report.pass === this.pass;
    if (isCurrent || this.idle) watchdog.disarm();
    if (report.refusal?.cause === 'failed') this.fail(report.refusal.status);
    else if (isCurrent && !this.idle) this.act(report);
    options.owner.pump();
  }

  private act(report: ReportFrame): void {
    this.reportedPsn = Math.max(this.reportedPsn, report.nextPsn);
    if (report.refusal) {
      this.rewind(report.nextPsn);
      this.backOff(report.refusal);
    } else if (this.queue.resendLosses(report, this.options.recovery === 'whole-message')) this.watchdog.expect();
    else this.fail('retry-exceeded');
  }

  private backOff(refusal: Refusal): void {
    if (refusal.cause !== 'not-ready') return;
    const { counters, timeline, owner } = this.options;
    counters.rnrNaks++;
    if (++this.rnrNaksInARow > this.limits.rnrRetries) this.fail('rnr-retry-exceeded');
    else {
      this.rnrWait.set(timeline.nowNs + refusal.waitNs);
      owner.starved(this.rnrNaksInARow * refusal.waitNs);
    }
  }

  private onTimeout(timeoutsInARow: number): void {
    this.options.counters.timeouts++;
    if (timeoutsInARow > this.limits.retries) this.fail('retry-exceeded');
    else if (this.options.recovery !== 'go-back-n') this.probe();
    else {
      this.rewind(this.reportedPsn);
      this.options.owner.pump();
    }
  }

  /** Asking costs a header, where sending data again on a hunch would add to the congestion that caused the wait. */
  private probe(): void {
    this.probeDue = true;
    this.options.owner.pump();
  }

  private rewind(psn: number): void {
    this.pass++;
    this.probeDue = false;
    this.reportedSerial = this.serial;
    this.queue.rewind(psn);
  }

  private fail(status: CompletionStatus): void {
    const body = this.queue.oldest?.body;
    this.stop();
    this.options.owner.failed(status, body);
  }
}
