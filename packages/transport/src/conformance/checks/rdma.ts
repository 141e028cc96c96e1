import assert from 'node:assert/strict';
import { assertBytes, assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { FULL_ACCESS } from '../side.js';
import { SIZES, SIZES_MEMORY_BYTES } from '../sizes.js';
import { until } from '../waiting.js';

const LONG = 100_000;
const ROUNDS = 8;

export const rdma: CheckGroup = {
  async 'a Write of any size lands where it is aimed, and consumes no receive'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: SIZES_MEMORY_BYTES });
    b.receive(1);
    for (const size of SIZES) {
      a.post(2, 'write', { ...b.at(11), segments: a.slice(5, size) });
      const [{ status, opcode, byteLength }] = await a.sends.take();
      assert.deepEqual([status, opcode, byteLength], ['success', 'write', size]);
      b.expectMemory([11, a.memory.subarray(5, 5 + size)]);
    }
    await b.expectNoCompletion();
  },

  async 'a Read of any size fetches what it is aimed at, unnoticed by the peer'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: SIZES_MEMORY_BYTES });
    b.receive(1);
    for (const size of SIZES) {
      a.post(2, 'read', { ...b.at(11), segments: a.slice(5, size) });
      const [{ status, opcode, byteLength }] = await a.sends.take();
      assert.deepEqual([status, opcode, byteLength], ['success', 'read', size]);
      a.expectMemory([5, b.memory.subarray(11, 11 + size)]);
    }
    await b.expectNoCompletion();
    b.expectMemory();
  },

  async 'a Write with immediate consumes a receive, and leaves its buffer alone'(rig) {
    const [a, b] = await rig.pair();
    for (const [size, buffer] of [
      [0, []],
      [9000, b.slice(0, 8)],
    ] as const) {
      b.receive(1, [...buffer]);
      a.post(2, 'write', { ...b.at(100), segments: a.slice(0, size), immediate: 0xfeedface });
      const [{ id, status, opcode, byteLength, immediate }] = await b.receives.take();
      assert.deepEqual([id, status, opcode, byteLength, immediate], [1, 'success', 'receive-write', size, 0xfeedface]);
      b.expectMemory([100, a.memory.subarray(0, size)]);
      assert.equal((await a.sends.take())[0].opcode, 'write');
    }
    assertRefused('invalid-argument', () => a.post(3, 'read', { ...b.at(0), immediate: 1 }));
  },

  async 'a Write has landed by the time that a later Send is received'(rig) {
    const seen: Uint8Array[] = [];
    const onCompletions = (): number => seen.push(b.memory.slice(0, LONG));
    const receiveCq = rig.second.createCompletionQueue({ depth: 4, onCompletions });
    const [a, b] = await rig.connect(...rig.sides({ memoryBytes: 2 * LONG }, { receiveCq }));
    for (const round of range(ROUNDS)) {
      b.receive(round, []);
      a.post(1, 'write', { ...b.at(0), segments: a.slice(round, LONG), signaled: false });
      a.post(2, 'send', { segments: [] });
      await a.sends.expect('success', 2);
      await until(b.device.clock, 'the receive', () => seen.length > round);
      assertBytes(seen[round], a.memory.subarray(round, round + LONG));
    }
  },

  async 'a Read sees the Write posted before it'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: 2 * LONG });
    const copy = a.domain.registerMemory(new Uint8Array(LONG), FULL_ACCESS);
    for (const round of range(ROUNDS)) {
      a.post(1, 'write', { ...b.at(0), segments: a.slice(round, LONG) });
      a.post(2, 'read', { ...b.at(0), segments: [{ region: copy, offset: 0, length: LONG }] });
      await a.sends.expect('success', 1, 2);
      assertBytes(copy.bytes, a.memory.subarray(round, round + LONG));
    }
  },

  async 'of Writes to the same bytes, the last stays'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: 2 * LONG });
    const ids = range(ROUNDS);
    for (const id of ids) a.post(id, 'write', { ...b.at(0), segments: a.slice(id, LONG) });
    await a.sends.expect('success', ...ids);
    b.expectMemory([0, a.memory.subarray(ROUNDS - 1, ROUNDS - 1 + LONG)]);
  },

  async 'a whole send queue of Reads may be outstanding'(rig) {
    const [a, b] = await rig.pair();
    const ids = range(64);
    for (const id of ids) a.post(id, 'read', { ...b.at(500 * id), segments: a.slice(500 * id, 500) });
    await a.sends.expect('success', ...ids);
    a.expectMemory([0, b.memory.subarray(0, 500 * ids.length)]);
  },

  async 'every path and service level leads to the peer'(rig) {
    for (const index of [0, 1, 5, 15]) {
      const [a, b] = await rig.pair({ pathIndex: index, serviceLevel: index });
      a.post(1, 'write', b.at(0));
      await a.sends.expect('success', 1);
      b.expectMemory([0, a.memory.subarray(0, 8)]);
    }
  },
};
