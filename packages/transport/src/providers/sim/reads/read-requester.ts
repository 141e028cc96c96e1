import { Alarm, type Timeline } from '../../../fabric/network/timeline.js';
import type { ReorderingAllowance } from '../reliability/allowance.js';
import { Watchdog } from '../reliability/watchdog.js';
import type { Settings } from '../settings.js';
import { type AnswerFrame, packetsFor, type Read, type ReadRequest } from './requests.js';

export interface ReadRequesterOptions<Work> {
  readonly timeline: Timeline;
  readonly settings: Settings;
  readonly allowance: ReorderingAllowance;
  readonly timeoutNs: number;
  readonly counters: { peakReadsAsRequester: number; duplicatePackets: number; retransmittedBytes: number };
  readonly send: (request: ReadRequest<Work>) => void;
  /** Whether requests are still on their way, in which case the stream is watching the peer already. */
  readonly isSending: () => boolean;
  /** A request is finished with, which makes room for another. `finished` is the Read that it completed, if any. */
  readonly onAnswered: (finished: Work | undefined) => void;
}

/**
 * Turns Reads into requests: one for each packet (`ra`), for each large segment (`hybrid`) or for the whole (`r2w`).
 * The first two limit how many are outstanding, and ask again for whatever an answer lacks.
 */
export class ReadRequester<Work> {
  private readonly watchdog: Watchdog;
  private readonly requestBytes: number;
  private readonly maxRequests: number;
  /** In the order of their numbers. */
  private readonly outstanding = new Set<ReadRequest<Work>>();
  private readonly lossTimer: Alarm;
  private requestsMade = 0;
  /** The responder has sent all of its answer to each request below this number. */
  private answeredBelow = 0;
  private settlingBelow = 0;

  constructor(private readonly options: ReadRequesterOptions<Work>) {
    const { read, unitBytes, adapter } = options.settings;
    const segmentBytes = packetsFor(adapter.readSegmentBytes, unitBytes) * unitBytes;
    this.requestBytes = { ra: unitBytes, hybrid: segmentBytes, r2w: Infinity }[read];
    this.maxRequests = read === 'r2w' ? Infinity : adapter.outstandingReads;
    this.lossTimer = new Alarm(options.timeline, () => this.detectLosses());
    const askForNothing = (): void => {
      if (!options.isSending()) this.request(undefined, 0, 0);
    };
    this.watchdog = new Watchdog(options.timeline, { onQuiet: askForNothing, onTimeout: askForNothing });
    this.watchdog.timeoutNs = options.timeoutNs;
  }

  begin(work: Work, bytes: number): Read<Work> {
    return { work, bytes, askedBytes: -1, packetsToCome: packetsFor(bytes, this.options.settings.unitBytes) };
  }

  /** Makes as many of a Read's requests as there is room for, and says whether that was all of them. */
  ask(read: Read<Work>): boolean {
    while (read.askedBytes < read.bytes) {
      if (this.outstanding.size >= this.maxRequests) return false;
      const offset = Math.max(0, read.askedBytes);
      read.askedBytes = Math.min(read.bytes, offset + this.requestBytes);
      this.request(read, offset, read.askedBytes - offset);
    }
    return true;
  }

  /** Whether a packet may be written. Once its request is finished or given up, the buffer may be in other use. */
  wants({ request, offset }: AnswerFrame<Work>): boolean {
    const isOutstanding = this.outstanding.has(request);
    if (isOutstanding && !request.arrived[offset / this.options.settings.unitBytes]) return true;
    this.options.counters.duplicatePackets++;
    this.options.allowance.widen(this.options.timeline.nowNs);
    return false;
  }

  /** A packet that `wants` approved has been written. */
  take({ request, offset, bytes }: AnswerFrame<Work>): void {
    request.arrived[offset / this.options.settings.unitBytes] = 1;
    this.answeredBelow = Math.max(this.answeredBelow, request.number + (offset + bytes === request.bytes ? 1 : 0));
    this.count(request, 1);
    if (!this.lossTimer.isSet) this.startLossTimer();
  }

  takeWhole(request: ReadRequest<Work>): void {
    this.count(request, request.packetsToCome);
  }

  /** The responder is alive, so there is no need to ask for a while. */
  private hear(): void {
    this.watchdog.disarm();
    if (this.outstanding.size > 0) this.watchdog.expect();
  }

  stop(): void {
    this.outstanding.clear();
    this.watchdog.disarm();
    this.lossTimer.cancel();
  }

  private request(read: Read<Work> | undefined, offset: number, bytes: number): void {
    const { settings, counters } = this.options;
    const packetsToCome = packetsFor(bytes, settings.unitBytes);
    const arrived = new Uint8Array(settings.read === 'r2w' ? 0 : packetsToCome);
    const number = this.requestsMade++;
    const request: ReadRequest<Work> = { kind: 'read-request', read, number, offset, bytes, arrived, packetsToCome };
    this.outstanding.add(request);
    if (read) counters.peakReadsAsRequester = Math.max(counters.peakReadsAsRequester, this.outstanding.size);
    if (this.outstanding.size === 1) this.watchdog.expect();
    this.options.send(request);
  }

  private count(request: ReadRequest<Work>, packets: number): void {
    const { read } = request;
    request.packetsToCome -= packets;
    if (read) read.packetsToCome -= packets;
    if (request.packetsToCome === 0) this.outstanding.delete(request);
    this.hear();
    if (request.packetsToCome === 0) this.options.onAnswered(read?.packetsToCome === 0 ? read.work : undefined);
  }

  private startLossTimer(): void {
    const [oldest] = this.outstanding;
    if (!oldest || oldest.number >= this.answeredBelow) return;
    this.settlingBelow = this.answeredBelow;
    this.lossTimer.set(this.options.timeline.nowNs + this.options.allowance.ns);
  }

  /** Whatever these answers still lack has had the reordering allowance to arrive in, and is lost. */
  private detectLosses(): void {
    for (const request of this.outstanding) {
      if (request.number >= this.settlingBelow) break;
      this.outstanding.delete(request);
      if (request.read) this.askAgain(request.read, request);
    }
    this.hear();
    this.startLossTimer();
    this.options.onAnswered(undefined);
  }

  private askAgain(read: Read<Work>, { offset, bytes, arrived }: ReadRequest<Work>): void {
    const { settings, counters } = this.options;
    for (let first = arrived.indexOf(0); first >= 0; ) {
      const next = arrived.indexOf(1, first);
      const gapBytes = (next < 0 ? bytes : next * settings.unitBytes) - first * settings.unitBytes;
      counters.retransmittedBytes += gapBytes;
      this.request(read, offset + first * settings.unitBytes, gapBytes);
      first = next < 0 ? -1 : arrived.indexOf(0, next);
    }
  }
}
