import type { Clock } from '../../clock.js';

/** Bytes that transfers may pin at once. Those that have to wait are served in turn. */
export class PinBudget {
  private readonly waiters = new Map<() => void, number>();
  private isServing = false;

  constructor(
    private readonly clock: Clock,
    private freeBytes: number,
  ) {}

  /** Takes the bytes, or gives false and calls `retry` when they can be had. */
  take(bytes: number, retry: () => void): boolean {
    const granted = bytes <= this.freeBytes && (this.isServing || this.waiters.size === 0);
    if (granted) this.freeBytes -= bytes;
    else this.waiters.set(retry, bytes);
    return granted;
  }

  giveBack(bytes: number): void {
    this.freeBytes += bytes;
    if (this.waiters.size > 0) this.clock.defer(this.serve);
  }

  private readonly serve = (): void => {
    this.isServing = true;
    for (const [retry, bytes] of this.waiters) {
      if (bytes > this.freeBytes) break;
      this.waiters.delete(retry);
      retry();
    }
    this.isServing = false;
  };
}
