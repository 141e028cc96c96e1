import { type Deferred, deferred, RESOLVED } from '../promises.js';

/** Counts events for one waiter, who may ask before or after they happen. */
export class EventCounter {
  private count = 0;
  private awaited = 0;
  private waiter: Deferred<void> | undefined;
  private failure: Error | undefined;

  readonly add = (): void => {
    if (++this.count === this.awaited) this.waiter?.resolve();
  };

  readonly fail = (error: Error): void => {
    this.failure ??= error;
    this.waiter?.reject(error);
  };

  /** Resolves after `more` events beyond those already waited for. */
  next(more: number): Promise<void> {
    if (this.failure) return Promise.reject(this.failure);
    this.awaited += more;
    if (this.count >= this.awaited) return RESOLVED;
    this.waiter = deferred();
    return this.waiter.promise;
  }
}
