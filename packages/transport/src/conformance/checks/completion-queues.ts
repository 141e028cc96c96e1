import assert from 'node:assert/strict';
import type { WorkCompletion } from '../../verbs/work.js';
import { range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { Side } from '../side.js';
import { pause, until } from '../waiting.js';

const idsOf = (completions: WorkCompletion[]): number[] => completions.map(({ id }) => id);

export const completionQueues: CheckGroup = {
  async 'poll takes the oldest completions, once, and no more than it is asked for'(rig) {
    const sendCq = rig.first.createCompletionQueue({ depth: 100 });
    assert(sendCq.depth >= 100);
    const [a, b] = await rig.connect(new Side(rig.first, { sendCq, sendDepth: 100 }), new Side(rig.second));
    assert.deepEqual(sendCq.poll(), []);
    for (const id of range(100)) a.post(id, 'write', b.at(0));
    const polled: WorkCompletion[] = [];
    await until(a.device.clock, '100 completions', () => {
      const most = polled.length === 0 ? 3 : undefined;
      const batch = sendCq.poll(most);
      assert(batch.length <= (most ?? 100));
      return polled.push(...batch) >= 100;
    });
    assert.deepEqual(idsOf([...polled, ...sendCq.poll()]), range(100));
  },

  async 'a listener is never called from inside a post or a transition'(rig) {
    const [a] = await rig.pair();
    a.receive(1);
    a.queuePair.modify({ state: 'error' });
    a.post(2, 'send');
    assert.deepEqual([...a.sends.waiting, ...a.receives.waiting], []);
    await a.receives.expect('flushed', 1);
    await a.sends.expect('flushed', 2);
  },

  async 'a listener may post more work, and misses no completion'(rig) {
    const seen: WorkCompletion[] = [];
    const onCompletions = (batch: WorkCompletion[]): void => {
      if (seen.push(...batch) < 50) a.post(seen.length, 'write', b.at(0));
    };
    const sendCq = rig.first.createCompletionQueue({ depth: 1, onCompletions });
    const [a, b] = await rig.connect(new Side(rig.first, { sendCq, sendDepth: 1 }), new Side(rig.second));
    a.post(0, 'write', b.at(0));
    await until(a.device.clock, '50 completions', () => seen.length >= 50);
    assert.deepEqual(idsOf(seen), range(50));
  },

  async 'one queue serves the sends and receives of several queue pairs'(rig) {
    const [a, b] = await rig.pair();
    const shared = { sendCq: a.sends.cq, receiveCq: a.sends.cq };
    const [other, otherPeer] = await rig.connect(new Side(rig.first, shared), new Side(rig.second));
    other.receive(7);
    otherPeer.post(7, 'send');
    other.post(7, 'write', otherPeer.at(100));
    a.post(7, 'read', b.at(0));
    const seen = (await a.sends.take(3)).map(({ opcode, queuePairNumber }) => `${opcode} ${queuePairNumber}`);
    const [first, second] = [a.queuePair.number, other.queuePair.number];
    assert.notEqual(first, second);
    assert.deepEqual(seen.sort(), [`read ${first}`, `receive ${second}`, `write ${second}`]);
  },

  async 'overflow raises an event'(rig) {
    const sendCq = rig.first.createCompletionQueue({ depth: 4 });
    const sendDepth = sendCq.depth + 2;
    const [a, b] = await rig.connect(new Side(rig.first, { sendCq, sendDepth }), new Side(rig.second));
    a.queuePair.postSend(range(sendDepth).map((id) => a.request(id, 'write', b.at(0))));
    await a.expectEvent('cq-overflow', sendCq);
    if (rig.capabilities.fatalCqOverflow) return a.expectEvent('qp-fatal', a.queuePair);
    await pause(a.device.clock);
    assert.equal(a.queuePair.state, 'ready-to-send');
  },
};
