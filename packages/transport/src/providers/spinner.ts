import { ignore } from '../promises.js';

/** Traffic this close together is likely to go on, and waking from sleep would be a large part of its time. */
const BURST_GAP_MS = 0.25;

/** Busy polling: keeps the event loop from sleeping, since waking costs more than a message does. */
export class Spinner {
  private users = 0;
  private spinning = false;
  private lastTrafficMs = -Infinity;
  private untilMs = -Infinity;

  /** Sockets need no `poll`: the event loop reads them on every turn. */
  constructor(private readonly poll: () => void = ignore) {}

  /** It spins for as long as it has users. */
  count(change: 1 | -1): void {
    this.users += change;
    this.start();
  }

  /** Spins for a moment if this follows other traffic closely. So sparse traffic, like none, costs no polling. */
  noteTraffic(): void {
    const nowMs = performance.now();
    if (nowMs - this.lastTrafficMs < BURST_GAP_MS) {
      this.untilMs = nowMs + BURST_GAP_MS;
      this.start();
    }
    this.lastTrafficMs = nowMs;
  }

  private start(): void {
    if (!this.spinning) setImmediate(this.spin);
    this.spinning = true;
  }

  private readonly spin = (): void => {
    this.spinning = this.users > 0 || performance.now() < this.untilMs;
    if (this.spinning) setImmediate(this.spin);
    this.poll();
  };
}
