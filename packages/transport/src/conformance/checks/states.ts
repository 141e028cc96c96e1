import assert from 'node:assert/strict';
import type { QueuePairState, QueuePairTransition } from '../../verbs/queues.js';
import { assertRefused } from '../expect.js';
import type { CheckGroup } from '../rig.js';

const FORWARD = ['init', 'ready-to-receive', 'ready-to-send', 'error'] as const;
const NEXT: Record<QueuePairState, QueuePairState[]> = {
  reset: ['reset', 'init', 'error'],
  init: ['reset', 'init', 'ready-to-receive', 'error'],
  'ready-to-receive': ['reset', 'ready-to-send', 'error'],
  'ready-to-send': ['reset', 'error'],
  error: ['reset', 'error'],
};
const STATES = Object.keys(NEXT) as QueuePairState[];

export const states: CheckGroup = {
  async 'a queue pair goes forward one state at a time, or to error or reset'(rig) {
    const [{ queuePair }, b] = rig.sides();
    const [channel] = await rig.channels();
    const enter = (state: QueuePairState): void =>
      queuePair.modify({ state, remote: b.queuePair.address, channel } as QueuePairTransition);
    assert.equal(queuePair.state, 'reset');
    for (const [steps, from] of STATES.entries()) {
      for (const to of STATES) {
        enter('reset');
        FORWARD.slice(0, steps).forEach(enter);
        const allowed = NEXT[from].includes(to);
        if (allowed) enter(to);
        else assertRefused('invalid-state', () => enter(to));
        assert.equal(queuePair.state, allowed ? to : from);
      }
    }
  },

  async 'receives are taken from init on, and a send refused before ready-to-send never goes out'(rig) {
    const [a, b] = rig.sides();
    assertRefused('invalid-state', () => b.receive(1));
    assertRefused('invalid-state', () => a.post(2, 'send'));
    for (const side of [a, b]) side.queuePair.modify({ state: 'init' });
    b.receive(3);
    assertRefused('invalid-state', () => a.post(4, 'send', { immediate: 4 }));
    await rig.connect(a, b);
    a.post(5, 'send', { immediate: 5 });
    await a.sends.expect('success', 5);
    const [{ id, immediate }] = await b.receives.take();
    assert.deepEqual({ id, immediate }, { id: 3, immediate: 5 });
  },

  async 'ready-to-receive responds, but does not send'(rig) {
    const [a, b] = await rig.pair();
    const [, channel] = await rig.channels();
    b.queuePair.modify({ state: 'reset' });
    b.queuePair.modify({ state: 'init' });
    b.queuePair.modify({ state: 'ready-to-receive', remote: a.queuePair.address, channel });
    b.receive(1);
    a.post(2, 'send');
    await b.receives.expect('success', 1);
    await a.sends.expect('success', 2);
    assertRefused('invalid-state', () => b.post(3, 'send'));
  },

  async 'an attribute out of range is refused, and the state stays'(rig) {
    const [{ queuePair }, b] = rig.sides();
    const [channel] = await rig.channels();
    const path = { state: 'ready-to-receive', remote: b.queuePair.address, channel } as const;
    queuePair.modify({ state: 'init' });
    for (const mistake of [{ serviceLevel: 16 }, { minRnrTimer: 32 }, { pathIndex: -1 }]) {
      assertRefused('invalid-argument', () => queuePair.modify({ ...path, ...mistake }));
    }
    queuePair.modify(path);
    for (const mistake of [{ timeout: 32 }, { retryCount: 8 }, { rnrRetry: 8 }]) {
      assertRefused('invalid-argument', () => queuePair.modify({ state: 'ready-to-send', ...mistake }));
    }
    assert.equal(queuePair.state, 'ready-to-receive');
  },

  async 'reset drops work silently'(rig) {
    const [a] = await rig.pair();
    a.receive(1);
    a.post(2, 'send');
    a.queuePair.modify({ state: 'reset' });
    await a.expectNoCompletion();
    assert.equal(a.queuePair.state, 'reset');
  },

  async 'a failed queue pair can be reset and connected again, with its queues empty'(rig) {
    const [a, b] = await rig.pair({ sendDepth: 2, receiveDepth: 1 });
    b.receive(1);
    a.post(2, 'write', { ...b.at(0), signaled: false });
    a.post(3, 'write', b.at(-8));
    await a.sends.expect('remote-access-error', 3);
    await b.receives.expect('flushed', 1);
    for (const side of [a, b]) side.queuePair.modify({ state: 'reset' });
    await rig.connect(a, b);
    b.receive(4);
    a.queuePair.postSend([a.request(5, 'write', b.at(0)), a.request(6, 'send')]);
    await a.sends.expect('success', 5, 6);
    await b.receives.expect('success', 4);
  },
};
