import { TransportError } from '../errors.js';
import type { Connection, Loan, RemoteMemory } from '../messaging/api.js';
import { ignorable } from '../promises.js';
import { EventCounter } from './event-counter.js';
import { exchange } from './exchange.js';
import type { Driver, Side } from './types.js';

const WINDOW_BYTES = 8 << 20;
const MAX_WINDOW = 64;

/** `data` is a second connection to the peer, which carries nothing but the measured messages. */
export async function openMessagingDriver(side: Side, data: Connection): Promise<Driver> {
  const { plan, control, source, target } = side;
  const loan = data.endpoint.lend(plan.op === 'read' ? source : target, { read: true, write: true });
  return new MessagingDriver(side, data, loan, await exchange(control, loan.remote));
}

class MessagingDriver implements Driver {
  private readonly arrivals = new EventCounter();

  constructor(
    private readonly side: Side,
    private readonly data: Connection,
    private readonly loan: Loan,
    private readonly remote: RemoteMemory,
  ) {
    const { arrivals } = this;
    const expectedBytes = side.plan.op === 'send' ? side.plan.bytes : 0;
    data.closed.then(arrivals.fail);
    data.onMessage((message) => {
      if (message.byteLength === expectedBytes) message.into(side.target).then(arrivals.add, arrivals.fail);
      else arrivals.fail(new TransportError('corrupted', `${message.byteLength} bytes came for ${expectedBytes}`));
    });
  }

  move(): Promise<void> {
    const moved = this.start();
    // A Write is silent, so the peer needs a notice before it can answer.
    return this.side.plan.op === 'write' ? moved.then(() => this.data.send('')) : moved;
  }

  async stream(count: number): Promise<void> {
    const size = Math.max(2, Math.min(MAX_WINDOW, Math.floor(WINDOW_BYTES / this.side.plan.bytes)));
    const window: Promise<void>[] = [];
    for (let index = 0; index < count; index++) {
      await window[index % size];
      window[index % size] = this.side.plan.op === 'send' ? this.start() : ignorable(this.start());
    }
    await Promise.all(window);
  }

  expect(count: number): Promise<void> {
    return this.arrivals.next(count);
  }

  close(): void {
    this.data.destroy();
    this.loan.revoke();
  }

  private start(): Promise<void> {
    const { plan, source, target } = this.side;
    if (plan.op === 'send') return this.data.send(source);
    return plan.op === 'write' ? this.data.write(this.remote, source) : this.data.read(this.remote, target);
  }
}
