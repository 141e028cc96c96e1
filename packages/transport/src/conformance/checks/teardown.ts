import assert from 'node:assert/strict';
import { connectQueuePair } from '../../verbs/queues.js';
import { assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { Side } from '../side.js';
import { pause, until } from '../waiting.js';

function permutations<T>(items: readonly T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
}

export const teardown: CheckGroup = {
  async 'objects with work under way can be destroyed in any order, and twice'(rig) {
    const a = new Side(rig.first);
    for (const order of permutations(['domain', 'region', 'cq', 'srq', 'queuePair'] as const)) {
      const domain = rig.second.allocateProtectionDomain();
      const region = domain.registerMemory(new Uint8Array(8), { localWrite: true });
      const cq = rig.second.createCompletionQueue({ depth: 4 });
      const srq = domain.createSharedReceiveQueue({ depth: 1 });
      const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 1, srq });
      const segments = [{ region, offset: 0, length: 8 }];
      connectQueuePair(queuePair, { remote: a.queuePair.address, channel: (await rig.channels())[1] });
      srq.postReceive([{ id: 1, segments }]);
      queuePair.postSend([{ id: 2, opcode: 'send', segments }]);
      const objects = { domain, cq, srq, queuePair, region: { destroy: () => region.deregister() } };
      for (const name of [...order, ...order]) objects[name].destroy();
    }
    const [survivor, peer] = await rig.pair();
    survivor.post(3, 'write', peer.at(0));
    await survivor.sends.expect('success', 3);
  },

  async 'destroying an object destroys what was made from it'(rig) {
    const [a, b] = await rig.pair();
    a.domain.destroy();
    b.receives.cq.destroy();
    for (const side of [a, b]) {
      assertRefused('invalid-state', () => side.post(1, 'send'));
      assertRefused('invalid-state', () => side.receive(1));
      assertRefused('invalid-state', () => side.queuePair.modify({ state: 'reset' }));
    }
    assertRefused('invalid-state', () => a.domain.registerMemory(a.memory));
    assertRefused('invalid-state', () => new Side(b.device, { receiveCq: b.receives.cq }));
  },

  async "a destroyed queue pair's completions vanish, and its neighbour's do not"(rig) {
    const [a] = await rig.pair();
    const [neighbour] = await rig.connect(new Side(rig.first, { receiveCq: a.receives.cq }), new Side(rig.second));
    for (const [id, side] of [a, neighbour].entries()) {
      side.receive(id);
      side.queuePair.modify({ state: 'error' });
    }
    a.queuePair.destroy();
    await a.receives.expect('flushed', 1);
    await a.expectNoCompletion();
  },

  async 'once a queue pair is destroyed, its Reads write nothing more'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: 256 * 1024 });
    for (const id of range(8)) a.post(id, 'read', { ...b.at(0), segments: a.slice(0, a.region.length) });
    await pause(a.device.clock, 0);
    a.queuePair.destroy();
    a.memory.set(a.original);
    await pause(a.device.clock);
    a.expectMemory();
  },

  async 'a device can be closed from its own listener, and closes its channels'(rig) {
    const { first } = rig;
    let calls = 0;
    const onCompletions = (): void => {
      calls++;
      first.close();
    };
    const sendCq = first.createCompletionQueue({ depth: 8, onCompletions });
    const [a, b] = await rig.connect(new Side(first, { sendCq }), new Side(rig.second));
    a.queuePair.postSend(range(8).map((id) => a.request(id, 'write', b.at(0))));
    await until(b.device.clock, 'a completion', () => calls > 0);
    for (const channel of await rig.channels()) await channel.closed;
    await pause(b.device.clock);
    assert.equal(calls, 1);
    assertRefused('invalid-state', () => first.allocateProtectionDomain());
    assertRefused('invalid-state', () => first.createCompletionQueue({ depth: 1 }));
  },
};
