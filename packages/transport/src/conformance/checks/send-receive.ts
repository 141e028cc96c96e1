import assert from 'node:assert/strict';
import { assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { SIZES, SIZES_MEMORY_BYTES } from '../sizes.js';

export const sendReceive: CheckGroup = {
  async 'a Send of any size arrives whole, and both completions describe it'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: SIZES_MEMORY_BYTES });
    for (const byteLength of SIZES) {
      b.receive(1, b.slice(3, byteLength + 10));
      a.post(2, 'send', { segments: a.slice(5, byteLength) });
      const both = { status: 'success', byteLength, immediate: undefined };
      const [[sent], [received]] = [await a.sends.take(), await b.receives.take()];
      assert.deepEqual({ ...sent }, { ...both, id: 2, opcode: 'send', queuePairNumber: a.queuePair.number });
      assert.deepEqual({ ...received }, { ...both, id: 1, opcode: 'receive', queuePairNumber: b.queuePair.number });
      b.expectMemory([3, a.memory.subarray(5, 5 + byteLength)]);
    }
  },

  async 'an immediate keeps its 32 bits, and an id its 53'(rig) {
    const [a, b] = await rig.pair();
    const id = Number.MAX_SAFE_INTEGER;
    for (const immediate of [0, 0x01020304, 0xffffffff]) {
      b.receive(id - 1, []);
      a.post(id, 'send', { segments: [], immediate });
      await a.sends.expect('success', id);
      const [received] = await b.receives.take();
      assert.deepEqual([received.id, received.opcode, received.immediate], [id - 1, 'receive', immediate]);
    }
    for (const immediate of [-1, 2 ** 32]) assertRefused('invalid-argument', () => a.post(1, 'send', { immediate }));
  },

  async 'messages fill receives in the order posted, both ways at once'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: 256 * 1024 });
    const ids = range(24);
    const inbox = 128 * 1024;
    // Short messages follow long ones, which they could overtake.
    const lengthOf = (id: number): number => (id % 3 === 0 ? 5000 : id);
    for (const side of [a, b]) for (const id of ids) side.receive(id, side.slice(inbox + 5000 * id, 5000));
    for (const side of [a, b]) {
      side.queuePair.postSend(ids.map((id) => side.request(id, 'send', { segments: side.slice(id, lengthOf(id)) })));
    }
    for (const [side, peer] of [
      [a, b],
      [b, a],
    ]) {
      await side.sends.expect('success', ...ids);
      await side.receives.expect('success', ...ids);
      const sent = (id: number): Uint8Array => peer.original.subarray(id, id + lengthOf(id));
      side.expectMemory(...ids.map((id): [number, Uint8Array] => [inbox + 5000 * id, sent(id)]));
    }
  },

  async 'a request object may be reused as soon as it is posted'(rig) {
    const [a, b] = await rig.pair();
    const receive = { id: 1, segments: b.slice(100, 8) };
    const send = a.request(2, 'send');
    b.queuePair.postReceive([receive]);
    a.queuePair.postSend([send]);
    for (const request of [receive, send]) {
      request.id = 99;
      request.segments[0].offset = 200;
    }
    await a.sends.expect('success', 2);
    await b.receives.expect('success', 1);
    b.expectMemory([100, a.memory.subarray(0, 8)]);
  },

  async 'a Send too long for its receive fails both ends, and writes nothing beyond it'(rig) {
    const [a, b] = await rig.pair();
    const { lengthErrors } = rig.capabilities;
    b.receive(1, b.slice(0, 64));
    b.receive(2, b.slice(1000, 1000));
    a.queuePair.postSend([a.request(3, 'send', { segments: a.slice(0, 65) }), a.request(4, 'send')]);
    await a.sends.expect(lengthErrors ? 'remote-invalid-request' : 'remote-operation-error', 3);
    await a.sends.expect('flushed', 4);
    await b.receives.expect(lengthErrors ? 'local-length-error' : 'local-operation-error', 1);
    await b.receives.expect('flushed', 2);
    for (const side of [a, b]) await side.expectFailure();
    b.expectMemory([0, b.memory.subarray(0, 64)]);
  },
};
