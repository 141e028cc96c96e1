import assert from 'node:assert/strict';
import { assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import type { Side } from '../side.js';

const wordsOf = (side: Side): BigUint64Array => new BigUint64Array(side.memory.buffer);

export const atomics: CheckGroup = {
  async 'fetch-and-add gives the former value, and wraps at 64 bits'(rig) {
    rig.need('atomics');
    const [a, b] = await rig.pair();
    wordsOf(b)[2] = 0xfedcba9876543210n;
    a.post(1, 'fetch-add', { ...b.at(16), operand: 0x0123456789abcdf5n });
    const [{ status, opcode, byteLength }] = await a.sends.take();
    assert.deepEqual([status, opcode, byteLength], ['success', 'fetch-add', 8]);
    assert.deepEqual([wordsOf(a)[0], wordsOf(b)[2]], [0xfedcba9876543210n, 5n]);
    b.expectMemory([16, b.memory.subarray(16, 24)]);
  },

  async 'compare-and-swap stores only on a match of all 64 bits'(rig) {
    rig.need('atomics');
    const [a, b] = await rig.pair();
    const [former, operand] = [0x8000000000000001n, 0x7ff8dead0000beefn];
    wordsOf(b)[0] = former;
    for (const [compare, after] of [
      [former ^ 1n, former],
      [1n, former],
      [former, operand],
    ]) {
      wordsOf(a)[0] = 0n;
      a.post(1, 'compare-swap', { ...b.at(0), compare, operand });
      await a.sends.expect('success', 1);
      assert.deepEqual([wordsOf(a)[0], wordsOf(b)[0]], [former, after]);
    }
  },

  async 'additions through several queue pairs each happen exactly once'(rig) {
    rig.need('atomics');
    const [a, b] = await rig.pair();
    const [other] = await rig.connect(...rig.sides({}, { domain: b.domain }));
    const ids = range(60);
    wordsOf(b)[0] = 0n;
    for (const id of ids) {
      for (const side of [a, other])
        side.post(id, 'fetch-add', { ...b.at(0), segments: side.slice(8 * id, 8), operand: 1n });
    }
    for (const side of [a, other]) await side.sends.expect('success', ...ids);
    const tickets = [a, other].flatMap((side) => ids.map((id) => Number(wordsOf(side)[id])));
    assert.deepEqual(
      tickets.sort((x, y) => x - y),
      range(2 * ids.length),
    );
    assert.equal(wordsOf(b)[0], BigInt(tickets.length));
  },

  async 'an atomic sees the Write posted before it'(rig) {
    rig.need('atomics');
    const [a, b] = await rig.pair();
    for (const round of range(20, 1)) {
      a.post(1, 'write', { ...b.at(0), segments: a.slice(8 * round, 20_000) });
      a.post(2, 'fetch-add', { ...b.at(0), operand: 1n });
      await a.sends.expect('success', 1, 2);
      assert.deepEqual([wordsOf(a)[0], wordsOf(b)[0]], [wordsOf(a)[round], wordsOf(a)[round] + 1n]);
    }
  },

  async 'one that is misaligned, the wrong size or unsupported is refused, and does no harm'(rig) {
    const [a, b] = await rig.pair();
    const code = rig.capabilities.atomics ? 'invalid-argument' : 'unsupported';
    for (const mistake of [b.at(4), { segments: a.slice(0, 4) }, { operand: undefined }, { compare: undefined }]) {
      assertRefused(code, () => a.post(1, 'compare-swap', { ...b.at(0), compare: 0n, operand: 1n, ...mistake }));
    }
    a.post(2, 'read', b.at(0));
    await a.sends.expect('success', 2);
  },
};
