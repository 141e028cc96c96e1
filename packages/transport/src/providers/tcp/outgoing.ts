import type { Socket } from 'node:net';
import { realClock } from '../../clock.js';
import { copyBytes } from '../../copy-bytes.js';
import { Fifo } from '../../fifo.js';
import { HEADER_BYTES, Header } from './frames.js';

/** Below this, copying a payload costs less than giving the socket one more buffer. */
export const MAX_COPY = 16 * 1024;
const FIRST_SLAB_BYTES = 1024;
/** Sources stop adding once the copied bytes reach this, so that a slow socket holds the rest back. */
const BATCH_BYTES = 128 * 1024;
const NO_BYTES = Buffer.alloc(0);

/** Something with frames to send. It is asked only when the socket can take them, so its state is its queue. */
export interface FrameSource {
  /** Whether it is waiting for a turn. Only `Outgoing` changes this. */
  queued: boolean;
  /** Adds frames until the batch is full. Gives whether it has more. */
  fill(out: Outgoing): boolean;
}

/** Gathers what all of a connection's sources have to say into one system call, with one write in flight. */
export class Outgoing {
  /** For sources to fill in and pass to `add`. */
  readonly header = new Header();
  private readonly socket: Socket;
  private readonly waiting = new Fifo<FrameSource>();
  private slab = Buffer.from(new ArrayBuffer(FIRST_SLAB_BYTES));
  private view = new DataView(this.slab.buffer);
  private used = 0;
  /** The caller's own memory, which follows the slab. */
  private borrowed: Uint8Array | undefined;
  private writing = false;
  private urgent = false;
  private flushSoon = false;
  private flushLater = false;

  constructor(socket: Socket) {
    this.socket = socket;
  }

  get isFull(): boolean {
    return this.borrowed !== undefined || this.used >= BATCH_BYTES;
  }

  /** Asks the source at the end of this burst of work. */
  wake(source: FrameSource): void {
    this.enqueue(source);
    this.urgent = true;
    this.flushAfterBurst();
  }

  /** For an acknowledgement, which waits until the caller has had its turn, so that it can ride on the reply. */
  enqueue(source: FrameSource): void {
    if (source.queued) return;
    source.queued = true;
    this.waiting.push(source);
  }

  /** Must follow `enqueue`, sooner or later. */
  flushAfterBurst(): void {
    if (this.flushSoon || this.waiting.length === 0) return;
    this.flushSoon = true;
    realClock.defer(this.afterBurst);
  }

  add(header: Header, payload?: Uint8Array): void {
    header.payloadBytes = payload?.length ?? 0;
    this.addHeader(header, header.payloadBytes);
    if (payload) copyBytes(payload, this.slab, this.used);
    this.used += header.payloadBytes;
  }

  /** Sends the payload from where it is. That ends the batch, so the source's next turn means that it has been read. */
  addBorrowed(header: Header, payload: Uint8Array): void {
    header.payloadBytes = payload.length;
    this.addHeader(header, 0);
    this.borrowed = payload;
  }

  /** Sends all that `last` has, even behind a write in flight, and then ends the stream. */
  end(last: FrameSource): void {
    this.waiting.clear();
    for (let more = true; more; ) {
      this.replaceSlab(FIRST_SLAB_BYTES, 0);
      more = last.fill(this);
      this.socket.write(this.slab.subarray(0, this.used));
    }
    this.socket.end();
  }

  private addHeader(header: Header, roomAfter: number): void {
    const needed = this.used + HEADER_BYTES + roomAfter;
    if (needed > this.slab.length) this.replaceSlab(2 * needed, this.used);
    header.write(this.view, this.used);
    this.used += HEADER_BYTES;
  }

  private replaceSlab(size: number, kept: number): void {
    const slab = Buffer.from(new ArrayBuffer(size));
    slab.set(this.slab.subarray(0, kept));
    this.slab = slab;
    this.view = new DataView(slab.buffer);
    this.used = kept;
  }

  private readonly afterBurst = (): void => {
    this.flushSoon = false;
    if (this.urgent) this.flush();
    else if (!this.flushLater) {
      this.flushLater = true;
      setImmediate(this.afterTurn);
    }
  };

  private readonly afterTurn = (): void => {
    this.flushLater = false;
    this.flush();
  };

  private readonly afterWrite = (): void => {
    this.writing = false;
    this.flush();
  };

  private flush(): void {
    this.urgent = false;
    while (!this.writing && this.waiting.length > 0 && this.socket.writable) {
      this.gather();
      if (this.used > 0) this.write(this.slab.subarray(0, this.used), this.borrowed);
      this.borrowed = undefined;
    }
  }

  private gather(): void {
    this.used = 0;
    while (this.waiting.length > 0 && !this.isFull) {
      const source = this.waiting.shift() as FrameSource;
      source.queued = false;
      // One with more to send goes to the back, so that a large transfer holds up nobody.
      if (source.fill(this)) this.enqueue(source);
    }
  }

  private write(copied: Buffer, borrowed: Uint8Array | undefined): void {
    const socket = this.socket;
    if (borrowed) {
      socket.cork();
      socket.write(copied);
      socket.write(borrowed);
      socket.uncork();
    } else {
      socket.write(copied);
    }
    // The kernel usually takes it all at once, and a callback for that would cost every message a tick.
    this.writing = socket.writableLength > 0;
    if (this.writing) socket.write(NO_BYTES, this.afterWrite);
  }
}
