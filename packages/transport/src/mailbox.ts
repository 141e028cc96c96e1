import { TransportError } from './errors.js';
import { Fifo } from './fifo.js';
import { type Deferred, deferred, ignore, onAbort } from './promises.js';

/** Things that arrive, for a caller who awaits them one by one, iterates over them, or listens. */
export class Mailbox<T> {
  readonly waiting = new Fifo<T>();
  private readonly takers = new Fifo<Deferred<T>>();
  private listener: ((item: T) => void) | undefined;
  private reason: TransportError | undefined;

  /** `onTaken` sees each item just before a caller who awaits it does, and just after a listener. */
  constructor(private readonly onTaken: (item: T) => void = ignore) {}

  put(item: T): void {
    const taker = this.takers.shift();
    if (taker) {
      this.onTaken(item);
      taker.resolve(item);
      return;
    }
    this.waiting.push(item);
    this.notify();
  }

  take(signal?: AbortSignal): Promise<T> {
    if (signal?.aborted) return Promise.reject(signal.reason);
    if (this.waiting.length > 0) return Promise.resolve(this.shift());
    if (this.reason) return Promise.reject(this.reason);
    const taker = deferred<T>();
    this.takers.push(taker);
    onAbort(signal, taker.promise, (reason) => {
      this.takers.remove(taker);
      taker.reject(reason);
    });
    return taker.promise;
  }

  listen(listener: ((item: T) => void) | undefined): void {
    this.listener = listener;
    this.notify();
  }

  /** Nothing more will come. What is waiting can still be taken. */
  end(reason: TransportError): void {
    this.reason = reason;
    for (const taker of this.takers.clear()) taker.reject(reason);
  }

  /** Ends quietly after a deliberate close, and throws after a failure. */
  iterator(): AsyncIterator<T> {
    return {
      next: () =>
        this.waiting.length > 0
          ? Promise.resolve({ value: this.shift(), done: false })
          : this.take().then((value) => ({ value, done: false }), finishIfClosed),
    };
  }

  private shift(): T {
    const item = this.waiting.shift() as T;
    this.onTaken(item);
    return item;
  }

  private notify(): void {
    while (this.listener && this.waiting.length > 0) {
      const item = this.waiting.shift() as T;
      try {
        this.listener(item);
      } catch (error) {
        // Unwinding from here would lose other peers' frames, so the listener's error surfaces on its own.
        queueMicrotask(() => {
          throw error;
        });
      }
      this.onTaken(item);
    }
  }
}

function finishIfClosed(reason: unknown): IteratorReturnResult<undefined> {
  if (reason instanceof TransportError && reason.code === 'closed') return { value: undefined, done: true };
  throw reason;
}
