import type { DataFrame, Message, ProbeFrame, Refusal, ReportFrame } from './frames.js';

/** Where a stream's messages go. They are opened and closed once each, in order; a refused one is opened again. */
export interface MessageSink<Body> {
  open(body: Body): Refusal | undefined;
  /** In any order. */
  place(body: Body, offset: number, bytes: number): Refusal | undefined;
  close(body: Body): void;
}

export interface ReceiverOptions<Body> {
  readonly sink: MessageSink<Body>;
  readonly counters: { duplicatePackets: number };
  readonly sendReport: (report: ReportFrame) => void;
}

export type Gaps = Pick<ReportFrame, 'settledSerial' | 'settledPsn' | 'missing'>;

export const NO_GAPS: Gaps = { settledSerial: 0, settledPsn: 0, missing: [] };

/** The receiving end of a stream: what every way of recovering from loss has in common. */
export abstract class StreamReceiver<Body> {
  protected completed = 0;
  protected nextPsn = 0;
  protected serial = 0;
  private pass = 0;
  /** Stands until the sender starts a new pass or, if it is a failure, for good. */
  private refusal: Refusal | undefined = undefined;

  constructor(protected readonly options: ReceiverOptions<Body>) {}

  receive(frame: DataFrame<Body> | ProbeFrame): void {
    const { hasFailed } = this;
    if (frame.pass > this.pass && !hasFailed) {
      this.pass = frame.pass;
      this.refusal = undefined;
    }
    if (this.refusal) {
      // The NAK may have been lost.
      if (frame.kind === 'probe' || (hasFailed && frame.wantsReport)) this.report();
    } else if (frame.pass === this.pass) {
      this.serial = Math.max(this.serial, frame.serial);
      const hasNews = this.take(frame);
      if (hasNews || this.refusal || frame.kind === 'probe' || frame.wantsReport) this.report();
    }
  }

  /** Whether the sender has been told of a failure, which is worth repeating if it asks. */
  get hasFailed(): boolean {
    return this.refusal?.cause === 'failed';
  }

  /** Lets go of whatever is held for unfinished messages. */
  abandon(): void {}

  /** Returns whether the sender should be told at once. */
  protected abstract take(frame: DataFrame<Body> | ProbeFrame): boolean;

  protected gaps(): Gaps {
    return NO_GAPS;
  }

  /** Refuses the oldest unfinished message, if there is a reason, and says whether there was. */
  protected refuses(message: Message<Body>, refusal: Refusal | undefined): boolean {
    if (!refusal) return false;
    this.refusal = refusal;
    if (refusal.cause !== 'out-of-sequence') {
      this.abandon();
      this.nextPsn = message.firstPsn;
    }
    return true;
  }

  protected report(): void {
    const { pass, serial, completed, nextPsn, refusal } = this;
    const { settledSerial, settledPsn, missing } = this.gaps();
    this.options.sendReport({
      kind: 'report',
      pass,
      serial,
      completed,
      nextPsn,
      settledSerial,
      settledPsn,
      missing,
      refusal,
    });
  }
}

const OUT_OF_SEQUENCE: Refusal = { cause: 'out-of-sequence' };

/** Go-back-N, as InfiniBand's reliable connection has it: only the packet expected is taken, and a gap gets one NAK. */
export class InOrderReceiver<Body> extends StreamReceiver<Body> {
  protected take(frame: DataFrame<Body> | ProbeFrame): boolean {
    if (frame.kind === 'probe') return false;
    const { sink, counters } = this.options;
    const { message, psn } = frame;
    if (psn < this.nextPsn) {
      counters.duplicatePackets++;
      return false;
    }
    if (psn > this.nextPsn) return this.refuses(message, OUT_OF_SEQUENCE);
    if (psn === message.firstPsn && this.refuses(message, sink.open(message.body))) return true;
    if (this.refuses(message, sink.place(message.body, frame.offset, frame.bytes))) return true;
    this.nextPsn++;
    if (psn === message.lastPsn) {
      this.completed++;
      sink.close(message.body);
    }
    return false;
  }
}
