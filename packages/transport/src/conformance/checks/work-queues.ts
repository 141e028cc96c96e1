import { assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { Side } from '../side.js';

export const workQueues: CheckGroup = {
  async 'unsignaled work is done, and gives no completion'(rig) {
    const [a, b] = await rig.pair();
    b.receive(1, b.slice(200, 8));
    a.post(2, 'write', { ...b.at(100), signaled: false });
    a.post(3, 'send', { signaled: false });
    a.post(4, 'read', { ...b.at(300), segments: a.slice(50, 8), signaled: false });
    a.post(5, 'write', { ...b.at(0), segments: [] });
    await a.sends.expect('success', 5);
    await b.receives.expect('success', 1);
    await a.expectNoCompletion();
    a.expectMemory([50, b.memory.subarray(300, 308)]);
    b.expectMemory([100, a.memory.subarray(0, 8)], [200, a.memory.subarray(0, 8)]);
  },

  async 'unsignaled work keeps its place until a later completion is collected'(rig) {
    const [a, b] = await rig.pair({ sendDepth: 3 });
    for (const round of range(4)) {
      b.receive(round);
      a.post(1, 'write', { ...b.at(0), signaled: false });
      a.post(2, 'send', { signaled: false });
      await b.receives.expect('success', round);
      await a.expectNoCompletion();
      a.post(3, 'write', b.at(0));
      assertRefused('queue-full', () => a.post(4, 'write', b.at(0)));
      await a.sends.expect('success', 3);
    }
  },

  async 'a send queue holds exactly its depth, and takes all of a batch or none'(rig) {
    const [a, b] = await rig.pair({ sendDepth: 5 });
    const writes = range(6).map((id) => a.request(id, 'write', b.at(0)));
    assertRefused('queue-full', () => a.queuePair.postSend(writes));
    assertRefused('invalid-argument', () => a.queuePair.postSend([writes[5], a.request(6, 'write')]));
    a.queuePair.postSend([]);
    a.queuePair.postSend(writes.slice(0, 5));
    assertRefused('queue-full', () => a.queuePair.postSend([writes[5]]));
    await a.sends.expect('success', ...range(5));
    await a.expectNoCompletion();
  },

  async 'a receive queue holds exactly its depth, and takes all of a batch or none'(rig) {
    const [a, b] = await rig.pair({ receiveDepth: 5 });
    const receives = range(6).map((id) => ({ id, segments: b.slice(0, 8) }));
    assertRefused('queue-full', () => b.queuePair.postReceive(receives));
    assertRefused('invalid-argument', () => b.queuePair.postReceive([receives[5], { id: -1, segments: [] }]));
    b.queuePair.postReceive(receives.slice(0, 5));
    assertRefused('queue-full', () => b.receive(5));
    a.post(9, 'send');
    await b.receives.expect('success', 0);
    b.receive(5);
  },

  async 'a queue pair that never receives needs no receive queue'(rig) {
    const [a, b] = await rig.pair({ receiveDepth: undefined });
    assertRefused('queue-full', () => a.receive(1));
    a.post(2, 'write', b.at(0));
    await a.sends.expect('success', 2);
  },

  async "a size past the device's limits, or another device's queue, is refused"(rig) {
    const { maxQueueDepth, maxCompletionQueueDepth } = rig.capabilities;
    const foreignCq = rig.second.createCompletionQueue({ depth: 1 });
    const foreignSrq = rig.second.allocateProtectionDomain().createSharedReceiveQueue({ depth: 1 });
    for (const mistake of [
      { sendDepth: 0 },
      { sendDepth: maxQueueDepth + 1 },
      { receiveDepth: maxQueueDepth + 1 },
      { sendCq: foreignCq },
      { receiveCq: foreignCq },
      { srq: foreignSrq },
    ]) {
      assertRefused('invalid-argument', () => new Side(rig.first, mistake));
    }
    assertRefused('invalid-argument', () => rig.first.createCompletionQueue({ depth: maxCompletionQueueDepth + 1 }));
  },
};
