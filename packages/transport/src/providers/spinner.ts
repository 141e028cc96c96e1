import { ignore } from '../promises.js';

/** Busy polling: keeps the event loop from sleeping while it has users, since waking costs more than a message does. */
export class Spinner {
  private users = 0;
  private spinning = false;

  /** Sockets need no `poll`: the event loop reads them on every turn. */
  constructor(private readonly poll: () => void = ignore) {}

  count(change: 1 | -1): void {
    this.users += change;
    if (!this.spinning) setImmediate(this.spin);
    this.spinning = true;
  }

  private readonly spin = (): void => {
    this.spinning = this.users > 0;
    if (this.spinning) setImmediate(this.spin);
    this.poll();
  };
}
