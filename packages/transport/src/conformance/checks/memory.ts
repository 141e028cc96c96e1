import assert from 'node:assert/strict';
import { assertBytes, assertRefused, range } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import { FULL_ACCESS } from '../side.js';

export const memory: CheckGroup = {
  async "a region is the caller's own memory, whatever the view"(rig) {
    const [a, b] = await rig.pair();
    const views = [
      new Float32Array(new ArrayBuffer(64), 20, 4),
      new DataView(new ArrayBuffer(64), 3, 16),
      new Uint8Array(new SharedArrayBuffer(64), 48),
    ];
    for (const view of views) {
      const region = b.domain.registerMemory(view, { remoteWrite: true });
      assert.equal(region.length, 16);
      assert.equal(region.bytes.buffer, view.buffer);
      assert.equal((region.address - view.byteOffset) % 8, 0, 'the address is not aligned as the memory is');
      a.post(1, 'write', { segments: a.slice(0, 16), remoteAddress: region.address, rkey: region.rkey });
      await a.sends.expect('success', 1);
      const expected = new Uint8Array(64);
      expected.set(a.memory.subarray(0, 16), view.byteOffset);
      assertBytes(new Uint8Array(view.buffer), expected);
    }
  },

  async 'each registration has its own key, even of the same memory'(rig) {
    const [a, b] = await rig.pair();
    const others = range(20).map(() => b.domain.registerMemory(b.memory, FULL_ACCESS));
    assert.equal(new Set([b.region, ...others].map((region) => region.rkey)).size, 21);
    for (const region of others) region.deregister();
    a.post(1, 'write', b.at(0));
    await a.sends.expect('success', 1);
  },

  async 'empty memory, or what is not a view, is refused'({ first }) {
    const domain = first.allocateProtectionDomain();
    for (const mistake of [new Uint8Array(0), new ArrayBuffer(8), 'text', undefined]) {
      assertRefused('invalid-argument', () => domain.registerMemory(mistake as Uint8Array));
    }
  },

  async 'a segment must lie inside its region'(rig) {
    const [a, b] = await rig.pair();
    const end = a.region.length;
    for (const segments of [a.slice(-1, 8), a.slice(end - 7, 8), a.slice(0.5, 8), a.slice(0, Number.NaN)]) {
      assertRefused('invalid-argument', () => a.post(1, 'write', { ...b.at(0), segments }));
      assertRefused('invalid-argument', () => a.receive(1, segments));
    }
    a.post(2, 'write', { ...b.at(end - 8), segments: a.slice(end - 8, 8) });
    await a.sends.expect('success', 2);
    b.expectMemory([end - 8, a.memory.subarray(end - 8)]);
  },

  async 'size-only memory works if it is claimed, and is refused if not'(rig) {
    const [a, b] = await rig.pair();
    const size = { sizeOnly: true, byteLength: 2 ** 40 } as const;
    if (!rig.capabilities.sizeOnlyMemory) return assertRefused('unsupported', () => b.domain.registerMemory(size));
    const region = b.domain.registerMemory(size, { localWrite: true });
    b.receive(1, [{ region, offset: 2 ** 39, length: 10_000 }]);
    a.post(2, 'send', { segments: a.slice(0, 9000) });
    assert.equal((await b.receives.take())[0].byteLength, 9000);
  },
};
