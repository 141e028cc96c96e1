import assert from 'node:assert/strict';
import type { MemoryRegion, Segment } from '../../verbs/memory.js';
import type { SendOpcode } from '../../verbs/work.js';
import type { CheckGroup, Rig } from '../rig.js';
import { FULL_ACCESS, type Side } from '../side.js';

const startOf = (region: MemoryRegion): Segment[] => [{ region, offset: 0, length: 8 }];
const foreign = (side: Side): MemoryRegion =>
  side.device.allocateProtectionDomain().registerMemory(side.memory, FULL_ACCESS);
const readOnly = (side: Side): MemoryRegion => side.domain.registerMemory(side.memory);

function revoked(side: Side): MemoryRegion {
  const region = side.domain.registerMemory(side.memory, FULL_ACCESS);
  region.deregister();
  return region;
}

/** The request fails in its turn: the work before it is done, and the peer is none the worse. */
async function expectRequestFails(rig: Rig, opcode: SendOpcode, regionOf: (a: Side) => MemoryRegion): Promise<void> {
  const [a, b] = await rig.pair();
  a.post(1, 'write', b.at(100));
  await a.sends.expect('success', 1);
  a.queuePair.postSend([
    a.request(2, opcode, { ...b.at(0), segments: startOf(regionOf(a)) }),
    a.request(3, 'read', b.at(0)),
  ]);
  await a.sends.expect('local-protection-error', 2);
  await a.sends.expect('flushed', 3);
  await a.expectFailure();
  a.expectMemory();
  b.expectMemory([100, a.memory.subarray(0, 8)]);
  assert.equal(b.queuePair.state, 'ready-to-send');
}

export const localKeys: CheckGroup = {
  "another protection domain's region cannot be sent": (rig) => expectRequestFails(rig, 'write', foreign),
  'a deregistered region cannot be sent': (rig) => expectRequestFails(rig, 'write', revoked),
  'a Read needs local write access': (rig) => expectRequestFails(rig, 'read', readOnly),

  async 'a region with no access flags can be sent'(rig) {
    const [a, b] = await rig.pair();
    a.post(1, 'write', { ...b.at(0), segments: startOf(readOnly(a)) });
    await a.sends.expect('success', 1);
  },

  async 'a Send into a receive that may not be written fails both ends'(rig) {
    for (const regionOf of [foreign, revoked, readOnly]) {
      const [a, b] = await rig.pair();
      b.receive(1, startOf(regionOf(b)));
      a.post(2, 'send');
      await a.sends.expect('remote-operation-error', 2);
      await b.receives.expect('local-protection-error', 1);
      b.expectMemory();
    }
  },

  async 'a bad key that is never used is not blamed for a flush'(rig) {
    const [a, b] = await rig.pair();
    b.receive(1, startOf(revoked(b)));
    a.post(2, 'write', b.at(-8));
    await b.receives.expect('flushed', 1);
  },
};
