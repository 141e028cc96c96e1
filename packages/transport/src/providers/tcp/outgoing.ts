import type { Socket } from 'node:net';
import { realClock } from '../../clock.js';
import { HEADER_BYTES, Header } from './frames.js';

/** Below this, copying a payload costs less than giving the socket one more buffer. */
export const LARGEST_COPY = 16 * 1024;
const FIRST_SLAB_BYTES = 1024;
/** Sources stop adding once the copied bytes reach this, so that a slow socket holds the rest back. */
const BATCH_BYTES = 128 * 1024;

/** Something with frames to send. It is asked only when the socket can take them, so its state is its queue. */
export interface FrameSource {
  /** Adds frames until the batch is full. Gives whether it has more. */
  fill(out: Outgoing): boolean;
}

/** Gathers what all of a connection's sources have to say into one system call, with one write in flight. */
export class Outgoing {
  /** For sources to fill in and pass to `add`. */
  readonly header = new Header();
  readonly #socket: Socket;
  readonly #waiting = new Set<FrameSource>();
  #slab = new Uint8Array(FIRST_SLAB_BYTES);
  #view = new DataView(this.#slab.buffer);
  #used = 0;
  /** The caller's own memory, which follows the slab. */
  #borrowed: Uint8Array | undefined;
  #writing = false;
  #flushSoon = false;
  #flushLater = false;

  constructor(socket: Socket) {
    this.#socket = socket;
  }

  get isFull(): boolean {
    return this.#borrowed !== undefined || this.#used >= BATCH_BYTES;
  }

  /** Asks the source at the end of this burst of work. */
  wake(source: FrameSource): void {
    this.#waiting.add(source);
    if (this.#flushSoon) return;
    this.#flushSoon = true;
    realClock.defer(this.#afterBurst);
  }

  /** Asks the source after the caller has had its turn, so that an acknowledgement can ride on the reply. */
  wakeLater(source: FrameSource): void {
    this.#waiting.add(source);
    if (this.#flushLater) return;
    this.#flushLater = true;
    setImmediate(this.#afterTurn);
  }

  add(header: Header, payload?: Uint8Array): void {
    header.payloadBytes = payload?.length ?? 0;
    this.#addHeader(header, header.payloadBytes);
    if (payload) this.#slab.set(payload, this.#used);
    this.#used += header.payloadBytes;
  }

  /** Sends the payload from where it is. That ends the batch, so the source's next turn means that it has been read. */
  addBorrowed(header: Header, payload: Uint8Array): void {
    header.payloadBytes = payload.length;
    this.#addHeader(header, 0);
    this.#borrowed = payload;
  }

  /** Sends all that `last` has, even behind a write in flight, and then ends the stream. */
  end(last: FrameSource): void {
    this.#waiting.clear();
    for (let more = true; more; ) {
      this.#replaceSlab(FIRST_SLAB_BYTES, 0);
      more = last.fill(this);
      this.#socket.write(this.#slab.subarray(0, this.#used));
    }
    this.#socket.end();
  }

  #addHeader(header: Header, roomAfter: number): void {
    const needed = this.#used + HEADER_BYTES + roomAfter;
    if (needed > this.#slab.length) this.#replaceSlab(2 * needed, this.#used);
    header.write(this.#view, this.#used);
    this.#used += HEADER_BYTES;
  }

  #replaceSlab(size: number, kept: number): void {
    const slab = new Uint8Array(size);
    slab.set(this.#slab.subarray(0, kept));
    this.#slab = slab;
    this.#view = new DataView(slab.buffer);
    this.#used = kept;
  }

  readonly #afterBurst = (): void => {
    this.#flushSoon = false;
    this.#flush();
  };

  readonly #afterTurn = (): void => {
    this.#flushLater = false;
    this.#flush();
  };

  readonly #afterWrite = (): void => {
    this.#writing = false;
    this.#flush();
  };

  #flush(): void {
    if (this.#writing || this.#waiting.size === 0 || !this.#socket.writable) return;
    this.#used = 0;
    for (const source of this.#waiting) {
      if (this.isFull) break;
      // One with more to send goes to the back, so that a large transfer holds up nobody.
      this.#waiting.delete(source);
      if (source.fill(this)) this.#waiting.add(source);
    }
    if (this.#used > 0) this.#write(this.#slab.subarray(0, this.#used), this.#borrowed);
    this.#borrowed = undefined;
  }

  #write(copied: Uint8Array, borrowed: Uint8Array | undefined): void {
    this.#writing = true;
    if (!borrowed) {
      this.#socket.write(copied, this.#afterWrite);
      return;
    }
    this.#socket.cork();
    this.#socket.write(copied);
    this.#socket.write(borrowed, this.#afterWrite);
    this.#socket.uncork();
  }
}
