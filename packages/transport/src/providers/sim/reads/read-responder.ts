import type { TimelineEvent } from '../../../fabric/network/event-heap.js';
import type { Timeline } from '../../../fabric/network/timeline.js';
import { Fifo } from '../../../fifo.js';
import type { Settings } from '../settings.js';
import type { AnswerFrame, ReadRequest, WriteBack } from './requests.js';

export interface ReadResponderOptions<Work> {
  readonly timeline: Timeline;
  readonly settings: Settings;
  readonly counters: { peakReadsAsResponder: number };
  /** Sends one packet now, outside the queue pair's own flow. */
  readonly launch: (frame: AnswerFrame<Work>) => void;
  /** Adds a message to the queue pair's reliable stream. */
  readonly writeBack: (body: WriteBack<Work>) => void;
  /** `nextFrame` has something new. */
  readonly pump: () => void;
}

/**
 * Answers read requests: at once and keeping nothing (`ra`), from a queue kept for Reads (`hybrid`), or by a Write
 * that waits behind this end's own work (`r2w`).
 */
export class ReadResponder<Work> implements TimelineEvent {
  /** Requests whose first bytes are coming from memory. */
  private readonly fetching = new Fifo<ReadRequest<Work>>();
  private readonly streaming = new Fifo<ReadRequest<Work>>();
  private streamedBytes = 0;
  private entries = 0;

  constructor(private readonly options: ReadResponderOptions<Work>) {}

  accept(request: ReadRequest<Work>): void {
    const { timeline, settings, counters } = this.options;
    const { readFetchNs, readConvertNs } = settings.adapter;
    const keepsState = settings.read !== 'ra';
    if (keepsState) this.entries++;
    if (request.read) counters.peakReadsAsResponder = Math.max(counters.peakReadsAsResponder, this.entries);
    this.fetching.push(request);
    timeline.at(timeline.nowNs + readFetchNs + (keepsState ? readConvertNs : 0), this);
  }

  /** The oldest fetch is done. */
  fire(): void {
    const { settings, launch, writeBack, pump } = this.options;
    const request = this.fetching.shift();
    if (!request) return;
    if (settings.read === 'ra') launch({ kind: 'answer', request, offset: 0, bytes: request.bytes });
    else if (settings.read === 'r2w') writeBack({ kind: 'write-back', request });
    else this.streaming.push(request);
    pump();
  }

  nextFrame(): AnswerFrame<Work> | undefined {
    const request = this.streaming.peek();
    if (!request) return undefined;
    const offset = this.streamedBytes;
    const bytes = Math.min(this.options.settings.unitBytes, request.bytes - offset);
    this.streamedBytes += bytes;
    if (this.streamedBytes === request.bytes) {
      this.streaming.shift();
      this.streamedBytes = 0;
      this.release();
    }
    return { kind: 'answer', request, offset, bytes };
  }

  /** A request has been streamed, or its Write acknowledged. */
  release(): void {
    this.entries--;
  }

  stop(): void {
    this.fetching.clear();
    this.streaming.clear();
  }
}
