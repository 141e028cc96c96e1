import { Alarm, type Timeline } from '../../../fabric/network/timeline.js';
import type { ReorderingAllowance } from './allowance.js';
import type { DataFrame, Message, ProbeFrame } from './frames.js';
import { type Gaps, NO_GAPS, type ReceiverOptions, StreamReceiver } from './receiver.js';

export interface AnyOrderOptions<Body> extends ReceiverOptions<Body> {
  readonly timeline: Timeline;
  readonly mtu: number;
  readonly allowance: ReorderingAllowance;
  /** Shared by all of an adapter's receivers. */
  readonly pool: { freeBitmaps: number };
}

/** A message of which something has arrived. The first packet to come, whichever it is, makes it. */
interface Reassembly<Body> {
  readonly message: Message<Body>;
  attempt: number;
  packetsToCome: number;
  /** Verbs takes effect in order, so a message waits in the adapter, on a pooled bitmap, until it is the oldest. */
  waiting: boolean;
}

/** Takes packets in any order and reports the gaps, for selective and whole-message recovery. */
export class AnyOrderReceiver<Body> extends StreamReceiver<Body> {
  private readonly assemblies = new Map<number, Reassembly<Body>>();
  private readonly missing = new Set<number>();
  private settled = { serial: 0, psn: 0 };
  private settling = { serial: 0, psn: 0 };
  private readonly lossTimer: Alarm;

  constructor(protected override readonly options: AnyOrderOptions<Body>) {
    super(options);
    this.lossTimer = new Alarm(options.timeline, () => this.detectLosses());
  }

  override abandon(): void {
    for (const { waiting } of this.assemblies.values()) if (waiting) this.options.pool.freeBitmaps++;
    this.assemblies.clear();
    this.missing.clear();
    this.lossTimer.cancel();
    this.settled = { serial: 0, psn: 0 };
  }

  protected take(frame: DataFrame<Body> | ProbeFrame): boolean {
    const { allowance, timeline } = this.options;
    const gapsBefore = this.missing.size;
    const completedBefore = this.completed;
    if (frame.serial < this.settled.serial) allowance.widen(timeline.nowNs);
    this.expectUpTo(frame.kind === 'probe' ? frame.nextPsn : frame.psn);
    if (frame.kind === 'data') this.assemble(frame);
    if (this.missing.size > 0) {
      if (allowance.ns === 0) this.settled = { serial: this.serial, psn: this.nextPsn };
      else if (!this.lossTimer.isSet) this.startLossTimer();
    }
    return this.completed > completedBefore || (allowance.ns === 0 && this.missing.size > gapsBefore);
  }

  protected override gaps(): Gaps {
    if (this.missing.size === 0) return NO_GAPS;
    const { serial, psn } = this.settled;
    return { settledSerial: serial, settledPsn: psn, missing: [...this.missing].filter((gap) => gap < psn) };
  }

  private expectUpTo(psn: number): void {
    while (this.nextPsn < psn) this.missing.add(this.nextPsn++);
  }

  private startLossTimer(): void {
    this.settling = { serial: this.serial, psn: this.nextPsn };
    this.lossTimer.set(this.options.timeline.nowNs + this.options.allowance.ns);
  }

  private detectLosses(): void {
    this.settled = this.settling;
    if (this.gaps().missing.length > 0) this.report();
    if (this.missing.size > 0 && this.serial > this.settled.serial) this.startLossTimer();
  }

  private assemble(frame: DataFrame<Body>): void {
    const { message, psn } = frame;
    const { sink, counters } = this.options;
    // The buffer of a finished message may be in other use by now, so a late duplicate must never be written.
    const isFinished = message.sequence < this.completed;
    const assembly = isFinished ? undefined : (this.assemblies.get(message.sequence) ?? this.begin(frame));
    if (assembly && assembly.packetsToCome > 0 && frame.attempt > assembly.attempt) this.restart(assembly, frame);
    if (!assembly || frame.attempt < assembly.attempt || this.has(psn)) {
      if (assembly || isFinished) counters.duplicatePackets++;
      return;
    }
    if (psn === this.nextPsn) this.nextPsn++;
    else this.missing.delete(psn);
    assembly.packetsToCome--;
    if (assembly.waiting || this.refuses(message, sink.place(message.body, frame.offset, frame.bytes))) return;
    if (assembly.packetsToCome === 0) this.finish(assembly);
  }

  private has(psn: number): boolean {
    return psn < this.nextPsn && !this.missing.has(psn);
  }

  private begin({ message, psn, attempt }: DataFrame<Body>): Reassembly<Body> | undefined {
    const { sink, pool } = this.options;
    const waiting = message.sequence > this.completed;
    if (waiting && pool.freeBitmaps === 0) {
      this.expectUpTo(psn + 1); // The adapter is busy: the packet is reported as lost, and so comes again.
      return undefined;
    }
    if (waiting) pool.freeBitmaps--;
    else if (this.refuses(message, sink.open(message.body))) return undefined;
    const assembly = { message, attempt, packetsToCome: message.lastPsn - message.firstPsn + 1, waiting };
    this.assemblies.set(message.sequence, assembly);
    return assembly;
  }

  /** Whole-message recovery keeps nothing of an attempt that fell short. */
  private restart(assembly: Reassembly<Body>, { attempt }: DataFrame<Body>): void {
    const { firstPsn, lastPsn } = assembly.message;
    assembly.attempt = attempt;
    assembly.packetsToCome = lastPsn - firstPsn + 1;
    for (let psn = firstPsn; psn <= lastPsn; psn++) this.missing.add(psn);
  }

  /** Completes the oldest message, and those after it that were only waiting their turn. */
  private finish(oldest: Reassembly<Body>): void {
    for (let next: Reassembly<Body> | undefined = oldest; next?.packetsToCome === 0; next = this.promote()) {
      this.assemblies.delete(this.completed++);
      this.options.sink.close(next.message.body);
    }
  }

  private promote(): Reassembly<Body> | undefined {
    const assembly = this.assemblies.get(this.completed);
    if (!assembly) return undefined;
    const { sink, pool, mtu } = this.options;
    const { message } = assembly;
    assembly.waiting = false;
    pool.freeBitmaps++;
    if (this.refuses(message, sink.open(message.body))) return undefined;
    for (let psn = message.firstPsn, offset = 0; psn <= message.lastPsn; psn++, offset += mtu) {
      const bytes = Math.min(mtu, message.bytes - offset);
      if (this.has(psn) && this.refuses(message, sink.place(message.body, offset, bytes))) return undefined;
    }
    return assembly;
  }
}
