import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from '../../src/messaging/link/budget.js';
import { Credits } from '../../src/messaging/link/credits.js';
import { Lane } from '../../src/messaging/link/wire.js';

/** Counts posted receives on its own, apart from the budget's sums. */
class Pool {
  inService = 0;
  occupied = 0;

  constructor(capacity) {
    this.budget = new Budget(capacity, 1, (promised) => {
      assert(promised <= capacity, 'promised past the budget');
      this.inService = Math.max(this.inService, promised);
    });
  }
}

function assert(condition, message) {
  if (!condition) throw new Error(message);
}

/** One end of a connection. Each method is a step that a schedule may take at any time, and says if it did anything. */
class End {
  wire = [];
  toSend = { messages: 0, urgent: 0 };
  delivered = { messages: 0, urgent: 0 };
  unconsumed = 0;

  constructor(pool, window) {
    this.pool = pool;
    this.window = window;
    this.credits = new Credits(pool.budget, pool.budget.open(), { window, peerGuarantee: 1 });
  }

  emit(lane, cargo) {
    if (lane === undefined) return false;
    if (cargo) this.toSend[cargo]--;
    this.wire.push({ header: this.credits.stamp(lane, 0), cargo });
    // A frame may land at once, so it takes its buffer now: the worst case.
    assert(++this.peer.pool.occupied <= this.peer.pool.inService, 'a frame met no posted receive');
    return true;
  }

  sendMessage = () => this.toSend.messages > 0 && this.emit(this.credits.claim(false), 'messages');
  sendUrgent = () => this.toSend.urgent > 0 && this.emit(this.credits.claim(true), 'urgent');
  sendNews = () => this.emit(this.credits.claimForUpdate(false));
  heartbeat = () => this.emit(this.credits.claimForUpdate(true));
  surrender = () => this.credits.surrenderSurplus();

  receive = () => {
    const frame = this.peer.wire.shift();
    if (!frame) return false;
    assert(!this.credits.receive(frame.header), 'an honest peer was accused');
    if (frame.cargo === 'messages') {
      assert(++this.unconsumed <= this.window, 'the window was overrun');
      return true;
    }
    if (frame.cargo) this.delivered.urgent++;
    if (frame.header.lane === Lane.data) this.credits.consumed();
    this.pool.occupied--;
    return true;
  };

  consume = () => {
    if (this.unconsumed === 0) return false;
    this.unconsumed--;
    this.delivered.messages++;
    this.credits.consumed();
    this.pool.occupied--;
    return true;
  };
}

const STEPS = ['sendMessage', 'sendUrgent', 'sendNews', 'receive', 'receive', 'consume', 'heartbeat', 'surrender'];
const [MESSAGES, URGENT] = [40, 10];

function star(peers, spare, window) {
  const hub = new Pool(3 * peers + spare);
  return Array.from({ length: peers }, () => {
    const [inner, outer] = [new End(hub, window), new End(new Pool(3 + spare), window)];
    [inner.peer, outer.peer] = [outer, inner];
    for (const end of [inner, outer]) end.toSend = { messages: MESSAGES, urgent: URGENT };
    return [inner, outer];
  }).flat();
}

/** Takes every step that does something until none does. Ends that never fell silent would be a livelock. */
function settle(ends, consumers) {
  for (let turn = 0; turn < 10_000; turn++) {
    const moved = ends.flatMap((end) => [
      end.receive(),
      consumers.includes(end) && end.consume(),
      end.sendUrgent(),
      end.sendMessage(),
      end.sendNews(),
    ]);
    if (!moved.includes(true)) return;
  }
  throw new Error('the ends never fell silent');
}

test('under any schedule a receive is posted for every frame, and a peer that stops reading stalls only itself', () => {
  const schedules = fc.array(fc.tuple(fc.nat(7), fc.constantFrom(...STEPS)), { maxLength: 1500, size: 'max' });
  const windows = fc.integer({ min: 1, max: 20 });
  const property = fc.property(
    fc.integer({ min: 1, max: 4 }),
    fc.nat(40),
    windows,
    schedules,
    (peers, spare, window, schedule) => {
      const ends = star(peers, spare, window);
      for (const [index, step] of schedule) ends[index % ends.length][step]();
      const [deaf, ...others] = ends;
      settle(ends, others);
      expect(deaf.delivered.urgent).toBe(URGENT);
      for (const end of others) expect(end.delivered).toEqual({ messages: MESSAGES, urgent: URGENT });
      settle(ends, ends);
      expect(deaf.delivered.messages).toBe(MESSAGES);

      // Two idle ticks, since the first one's frames may carry grants that were too small to send on their own.
      for (const step of ['heartbeat', 'surrender']) {
        for (const end of ends) end[step]();
        settle(ends, ends);
      }
      expect(deaf.pool.occupied).toBe(0);
      expect(deaf.pool.budget.promised).toBe(3 * peers);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test('the model catches a sender that ignores its credits', () => {
  const [end] = star(1, 0, 1);
  expect(() => [1, 2, 3, 4].map(() => end.emit(Lane.data, 'messages'))).toThrow('no posted receive');
});

test('busy peers borrow equal shares, and leave room for a newcomer', () => {
  const budget = new Budget(106, 1, () => {});
  const [first, second] = [budget.open(), budget.open()];
  const borrow = (account) => {
    budget.want(account, 1000);
    budget.setQuota(account, budget.allowance(account));
    return account.quota;
  };
  expect([first, second, first, second].map(borrow)).toEqual([51, 1, 26, 26]);
  expect(budget.open()).toBeDefined();
});
