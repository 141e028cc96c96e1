import type { FrameBuffer } from './frame-buffers.js';
import type { ReceivePool } from './receive-pool.js';
import type { ParsedFrame } from './wire.js';

/** A frame that occupies a pool buffer for as long as its messages wait, which is what slows its sender down. */
export class ReceivedFrame {
  /** Holders that have yet to call `release`. The link is the first. */
  private holders = 1;
  private copy: Buffer | undefined;

  constructor(
    readonly parsed: ParsedFrame,
    private buffer: FrameBuffer | undefined,
    private readonly length: number,
    private readonly pool: ReceivePool,
    private readonly onConsumed: (frame: ReceivedFrame) => void,
  ) {}

  /** Good until the last `release`. */
  get bytes(): Buffer {
    return this.copy ?? (this.buffer as FrameBuffer).bytes;
  }

  /** The frame in memory of its own, which outlives the pool buffer. Ask before the last `release`. */
  ownBytes(): Buffer {
    this.copy ??= Buffer.from((this.buffer as FrameBuffer).bytes.subarray(0, this.length));
    return this.copy;
  }

  retain(): void {
    this.holders++;
  }

  release(): void {
    if (--this.holders > 0) return;
    this.returnBuffer();
    this.onConsumed(this);
  }

  /** Gives the pool its buffer early, and keeps the messages. */
  detach(): void {
    if (!this.buffer) return;
    this.ownBytes();
    this.returnBuffer();
  }

  private returnBuffer(): void {
    if (this.buffer) this.pool.release(this.buffer);
    this.buffer = undefined;
  }
}
