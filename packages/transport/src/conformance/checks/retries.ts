import assert from 'node:assert/strict';
import { connectQueuePair } from '../../verbs/queues.js';
import { range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { pause, until } from '../waiting.js';

// The specification's values, written out so that they do not depend on any provider's table.
const RNR_TIMER = { code: 22, ms: 20.48 };
const ACK_TIMEOUT = { code: 12, ms: 16.77 };
/** A kernel's timers fire on a tick, which may be 10 ms early. Only lower bounds are checked: a machine may be slow. */
const TICK_SHARE = 0.5;

export const retries: CheckGroup = {
  async 'with no receive and no retries, the sender fails and the receiver does not'(rig) {
    for (const opcode of ['send', 'write'] as const) {
      const [a, b] = await rig.pair({ rnrRetry: 0 });
      a.queuePair.postSend([a.request(1, opcode, { ...b.at(0), immediate: 1 }), a.request(2, 'write', b.at(100))]);
      await a.sends.expect('rnr-retry-exceeded', 1);
      await a.sends.expect('flushed', 2);
      assert.deepEqual([a.queuePair.state, b.queuePair.state], ['error', 'ready-to-send']);
      b.expectMemory([0, b.memory.subarray(0, 8)]);
    }
  },

  async "each RNR retry waits out the receiver's timer"(rig) {
    const [a] = await rig.pair({ rnrRetry: 3, minRnrTimer: RNR_TIMER.code });
    const startMs = a.device.clock.now();
    a.post(1, 'send');
    await a.sends.expect('rnr-retry-exceeded', 1);
    const waitedMs = a.device.clock.now() - startMs;
    assert(waitedMs >= 3 * RNR_TIMER.ms * TICK_SHARE, `it gave up after ${waitedMs} ms`);
  },

  async 'an rnrRetry of 7 waits as long as it takes, and then delivers once and in order'(rig) {
    const [a, b] = await rig.pair({ rnrRetry: 7, minRnrTimer: 1 });
    const ids = range(3);
    for (const id of ids) a.post(id, 'send', { segments: a.slice(5000 * id, 5000) });
    await pause(a.device.clock, 100);
    await a.expectNoCompletion();
    for (const id of [...ids, ids.length]) b.receive(id, b.slice(5000 * id, 5000));
    await a.sends.expect('success', ...ids);
    await b.receives.expect('success', ...ids);
    await b.expectNoCompletion();
    b.expectMemory([0, a.memory.subarray(0, 5000 * ids.length)]);
  },

  async 'RNR NAKs are counted'(rig) {
    const [a] = await rig.pair({ rnrRetry: 0 });
    assert.equal(a.device.counters().rnrNaks, 0);
    a.post(1, 'send');
    await until(a.device.clock, 'the counter to rise', () => a.device.counters().rnrNaks > 0);
  },

  async 'a peer that has gone or failed is noticed when the retries run out'(rig) {
    for (const fate of ['destroyed', 'failed']) {
      const [a, b] = await rig.pair({ timeout: ACK_TIMEOUT.code, retryCount: 3 });
      if (fate === 'destroyed') b.queuePair.destroy();
      else b.queuePair.modify({ state: 'error' });
      await pause(a.device.clock);
      assert.equal(a.queuePair.state, 'ready-to-send');
      const startMs = a.device.clock.now();
      a.queuePair.postSend([a.request(1, 'write', b.at(0)), a.request(2, 'read', b.at(0))]);
      await a.sends.expect('retry-exceeded', 1);
      const waitedMs = a.device.clock.now() - startMs;
      assert(waitedMs >= 4 * ACK_TIMEOUT.ms * TICK_SHARE, `it gave up after ${waitedMs} ms`);
      await a.sends.expect('flushed', 2);
      b.expectMemory();
    }
  },

  async 'a retry reaches a peer that became ready late'(rig) {
    const [a, b] = rig.sides();
    const [dialled, accepted] = await rig.channels();
    connectQueuePair(a.queuePair, { remote: b.queuePair.address, channel: dialled, timeout: 16 });
    a.post(1, 'write', b.at(0));
    await pause(a.device.clock);
    connectQueuePair(b.queuePair, { remote: a.queuePair.address, channel: accepted });
    await a.sends.expect('success', 1);
    b.expectMemory([0, a.memory.subarray(0, 8)]);
  },
};
