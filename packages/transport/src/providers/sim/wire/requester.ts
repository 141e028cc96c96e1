import type { TimelineEvent } from '../../../fabric/network/event-heap.js';
import { Fifo } from '../../../fifo.js';
import { isAtomic } from '../../../verbs/checks.js';
import type { CompletionStatus } from '../../../verbs/index.js';
import type { SendWork } from '../../software/index.js';
import { ReadRequester } from '../reads/read-requester.js';
import type { AnswerFrame, Read, ReadRequest } from '../reads/requests.js';
import type { Operation } from './packets.js';
import type { SimulatedWire } from './wire.js';

/** A queue pair's own work, from the doorbell to the completion. It is also the event of a doorbell being heard. */
export class Requester implements TimelineEvent {
  private readonly posted = new Fifo<Operation>();
  /** How many of those the adapter has heard of. */
  private rung = 0;
  private lastPostNs = -1;
  private readonly unfinishedReads = new Set<SendWork>();
  /** The oldest posted, if it is a Read whose requests have not all been made. */
  private asking: Read<Operation> | undefined = undefined;
  private madeReads: ReadRequester<Operation> | undefined = undefined;

  constructor(private readonly wire: SimulatedWire) {}

  post(work: SendWork): void {
    const { timeline, settings, clock } = this.wire.fabric;
    const { processor } = this.wire.device;
    const startsBurst = timeline.nowNs !== this.lastPostNs;
    this.lastPostNs = timeline.nowNs;
    this.posted.push({ kind: 'operation', work, startsBurst, inbound: undefined });
    timeline.at(processor.occupy(startsBurst ? settings.adapter.postNs : 0) + settings.adapter.doorbellNs, this);
    clock.wake();
  }

  fire(): void {
    this.rung++;
    this.dispatch();
  }

  /** The peer has acknowledged a Send, a Write or an atomic. */
  finish({ work, inbound }: Operation): void {
    const { queuePair } = this.wire;
    const isLost = inbound?.formerValue && !work.span.isUsable(queuePair.domain, true);
    if (inbound?.formerValue && !isLost) work.span.write(0, inbound.formerValue);
    queuePair.finishSend(work, isLost ? 'local-protection-error' : 'success');
  }

  /** Fails the queue pair. A Read that is still owed an answer will get none, so it is the first to fail. */
  fail(status: CompletionStatus, operation: Operation | undefined): void {
    const { queuePair } = this.wire;
    const [oldestRead] = this.unfinishedReads;
    if (operation) queuePair.finishSend(operation.work, status);
    if (oldestRead) queuePair.finishSend(oldestRead, status);
    queuePair.fail('qp-fatal');
  }

  takeAnswer(frame: AnswerFrame<Operation>): void {
    if (this.reads.wants(frame) && this.placeAnswer(frame.request, frame.offset, frame.bytes)) this.reads.take(frame);
  }

  /** Moves one packet of an answer, and says whether it could. */
  placeAnswer({ read, offset: start }: ReadRequest<Operation>, offset: number, bytes: number): boolean {
    if (!read) return true;
    const { work, inbound } = read.work;
    const problem = work.span.isUsable(this.wire.queuePair.domain, true) ? inbound?.check() : 'local-protection-error';
    if (problem === 'absent') return false;
    if (problem) this.fail(problem, read.work);
    else inbound?.span.copyTo(work.span, start + offset, bytes);
    return !problem;
  }

  /** Most queue pairs never read, so this is made on first use. */
  get reads(): ReadRequester<Operation> {
    const { fabric, sender, counters, allowance } = this.wire;
    this.madeReads ??= new ReadRequester({
      timeline: fabric.timeline,
      settings: fabric.settings,
      allowance,
      counters,
      timeoutNs: this.wire.retryLimits.timeoutNs,
      send: (request) => this.wire.send(request, 0),
      isSending: () => !sender.idle,
      onAnswered: (finished) => this.onAnswered(finished),
    });
    return this.madeReads;
  }

  stop(): void {
    this.posted.clear();
    this.unfinishedReads.clear();
    this.madeReads?.stop();
  }

  private onAnswered(finished: Operation | undefined): void {
    if (finished) {
      this.unfinishedReads.delete(finished.work);
      this.wire.queuePair.finishSend(finished.work, 'success');
    }
    this.dispatch();
  }

  private dispatch(): void {
    for (let next = this.posted.peek(); next && this.rung > 0 && this.start(next); next = this.posted.peek()) {
      this.posted.shift();
      this.rung--;
    }
  }

  /** Says whether all of the operation is now in the stream. */
  private start(operation: Operation): boolean {
    const { work } = operation;
    if (work.opcode === 'read') {
      this.unfinishedReads.add(work);
      this.asking ??= this.reads.begin(operation, work.length);
      if (!this.reads.ask(this.asking)) return false;
      this.asking = undefined;
    } else if (this.conflictsWithRead(work)) return false;
    else this.wire.send(operation, isAtomic(work.opcode) ? 0 : work.length);
    return true;
  }

  /** An earlier Read may yet fetch, or ask again for, the bytes that this would change. */
  private conflictsWithRead({ opcode, remoteAddress, length }: SendWork): boolean {
    if (opcode === 'send' || this.unfinishedReads.size === 0) return false;
    for (const read of this.unfinishedReads) {
      if (remoteAddress < read.remoteAddress + read.length && read.remoteAddress < remoteAddress + length) return true;
    }
    return false;
  }
}
