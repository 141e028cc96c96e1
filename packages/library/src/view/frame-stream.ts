import type { FramesOptions, ViewFrame } from './api.js';

/** A frame in a display's own memory, which is used again once everyone has released it. */
export interface SharedFrame {
  readonly frame: ViewFrame;
  retain(): () => void;
}

/** One iteration over a view's frames. It keeps only the newest that its reader has not taken. */
export class FrameStream {
  private waiting: { frame: ViewFrame; release(): void } | undefined;
  private ending: { error?: unknown } | undefined;
  private wake: (() => void) | undefined;

  constructor(
    private readonly options: FramesOptions,
    private readonly view: { start(): void; stop(): void },
  ) {}

  offer(shared: SharedFrame): void {
    this.dropWaiting();
    this.waiting = { frame: shared.frame, release: shared.retain() };
    this.wake?.();
  }

  dropWaiting(): void {
    this.waiting?.release();
    this.waiting = undefined;
  }

  end(error?: unknown): void {
    this.ending ??= { error };
    this.wake?.();
  }

  async *frames(): AsyncIterableIterator<ViewFrame> {
    const { signal, borrow } = this.options;
    const abort = (): void => this.end();
    if (signal?.aborted) return;
    signal?.addEventListener('abort', abort);
    try {
      this.view.start();
      for (let next = await this.take(); next; next = await this.take()) {
        try {
          yield borrow ? next.frame : { ...next.frame, pixels: copyOf(next.frame.pixels) };
        } finally {
          next.release();
        }
      }
    } finally {
      signal?.removeEventListener('abort', abort);
      this.dropWaiting();
      this.view.stop();
    }
  }

  private async take(): Promise<FrameStream['waiting']> {
    while (!this.waiting && !this.ending) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    if (this.ending?.error) throw this.ending.error;
    if (this.ending) return undefined;
    const taken = this.waiting;
    this.waiting = undefined;
    return taken;
  }
}

/** Memory that is about to be filled need not be cleared first. */
function copyOf(pixels: Uint8Array): Uint8Array {
  const copy = new Uint8Array(Buffer.allocUnsafeSlow(pixels.length).buffer);
  copy.set(pixels);
  return copy;
}
