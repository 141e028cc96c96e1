import assert from 'node:assert/strict';
import type { CheckGroup } from '../rig.js';
import { pause } from '../waiting.js';

export const flushing: CheckGroup = {
  async 'error flushes all work in order, unsignaled too, and says what each was'(rig) {
    const [a, b] = await rig.pair();
    a.receive(1);
    a.receive(2);
    // The peer has no receive for the first, so all three wait.
    a.post(3, 'send', { signaled: false });
    a.post(4, 'write', { ...b.at(0), immediate: 1 });
    a.post(5, 'read', b.at(0));
    a.queuePair.modify({ state: 'error' });
    const flushed = { status: 'flushed', queuePairNumber: a.queuePair.number, byteLength: 0, immediate: undefined };
    assert.deepEqual(
      [...(await a.receives.take(2)), ...(await a.sends.take(3))].map((completion) => ({ ...completion })),
      ['receive', 'receive', 'send', 'write', 'read'].map((opcode, index) => ({ ...flushed, id: index + 1, opcode })),
    );
    await a.expectNoCompletion();
  },

  async 'work posted in error is flushed, and never carried out'(rig) {
    const [a, b] = await rig.pair();
    a.queuePair.modify({ state: 'error' });
    for (const id of [1, 2]) {
      a.post(id, 'write', { ...b.at(0), signaled: false });
      await a.sends.expect('flushed', id);
      a.receive(id);
      await a.receives.expect('flushed', id);
    }
    b.expectMemory();
  },

  async 'a receive posted after a failure that nobody has noticed is flushed'(rig) {
    const [a, b] = await rig.pair();
    a.post(1, 'write', b.at(-8));
    await a.sends.expect('remote-access-error', 1);
    await pause(b.device.clock);
    b.receive(2);
    await b.receives.expect('flushed', 2);
  },

  async 'work before a failure succeeds, and the failure flushes the receives too'(rig) {
    const [a, b] = await rig.pair();
    a.receive(1);
    a.queuePair.postSend([a.request(2, 'write', b.at(0)), a.request(3, 'write', b.at(-8)), a.request(4, 'send')]);
    await a.sends.expect('success', 2);
    await a.sends.expect('remote-access-error', 3);
    await a.sends.expect('flushed', 4);
    await a.receives.expect('flushed', 1);
    b.expectMemory([0, a.memory.subarray(0, 8)]);
  },

  async 'a failure leaves the other connections between the same devices alone'(rig) {
    const [a, b] = await rig.pair();
    const [other, otherPeer] = await rig.connect(...rig.sides({}, { domain: b.domain }));
    otherPeer.receive(1);
    a.post(2, 'write', b.at(-8));
    await a.sends.expect('remote-access-error', 2);
    other.post(3, 'send');
    await other.sends.expect('success', 3);
    await otherPeer.receives.expect('success', 1);
  },
};
