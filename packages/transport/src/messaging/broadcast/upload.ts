import { Fifo } from '../../fifo.js';
import { deferred } from '../../promises.js';
import { type Memory, sliceMemory } from '../../verbs/memory.js';
import type { Message } from '../api.js';
import { type HeaderOf, MIN_CHUNK_BYTES, type ServiceChannel } from './protocol.js';

/** Enough to keep a link busy until the oldest is acknowledged. */
const CHUNKS_IN_FLIGHT = 4;

/** A blob that may still be arriving. */
export interface PartialBlob {
  readonly memory: Memory;
  /** How many bytes, from the start, can be passed on. */
  readonly arrived: number;
}

/** Answers one pull: writes the blob into the member's memory as fast as it arrives here, and says how far it has got. */
export class Upload {
  private readonly ended = deferred();
  /** Those that have been written and not announced. Over several queues they land in any order. */
  private readonly chunks = new Fifo<{ end: number; landed: boolean }>();
  private posted: number;
  private writesInFlight = 0;
  private stopped = false;
  private answered = false;

  constructor(
    private readonly blob: PartialBlob,
    readonly channel: ServiceChannel,
    private readonly pull: HeaderOf<'pull'>,
    private readonly request: Message,
  ) {
    this.posted = pull.offset;
  }

  /** Resolves when the blob's memory is no longer read. */
  get finished(): Promise<void> {
    return this.ended.promise;
  }

  /** Call whenever more of the blob has arrived. */
  pump(): void {
    const { blob, pull } = this;
    while (!this.stopped && this.writesInFlight < CHUNKS_IN_FLIGHT) {
      const end = Math.min(pull.end, this.posted + Math.max(MIN_CHUNK_BYTES, pull.chunkBytes));
      if (end > blob.arrived) return;
      this.stopped = end === pull.end;
      this.write(end);
    }
    if (!this.stopped || this.writesInFlight > 0) return;
    this.answer(false);
    this.ended.resolve();
  }

  stop(): void {
    this.stopped = true;
    this.pump();
  }

  private write(end: number): void {
    const { posted: start, pull } = this;
    const chunk = { end, landed: false };
    const onLanded = (): void => {
      chunk.landed = true;
      this.announce();
    };
    const onSettled = (failure: unknown): void => {
      this.writesInFlight--;
      this.stopped ||= failure !== undefined;
      this.pump();
    };
    this.chunks.push(chunk);
    this.posted = end;
    this.writesInFlight++;
    const bytes = sliceMemory(this.blob.memory, start, end - start);
    this.channel.write(bytes, pull.address + start - pull.offset, pull.rkey, onLanded).then(onSettled, onSettled);
  }

  private announce(): void {
    let arrived = 0;
    for (let chunk = this.chunks.peek(); chunk?.landed; chunk = this.chunks.peek()) {
      arrived = chunk.end;
      this.chunks.shift();
    }
    if (arrived === this.pull.end) this.answer(true);
    else if (arrived > 0) this.channel.send({ type: 'progress', name: this.pull.name, id: this.pull.id, arrived });
  }

  private answer(isComplete: boolean): void {
    if (!this.answered) this.request.reply('', { header: isComplete });
    this.answered = true;
  }
}
