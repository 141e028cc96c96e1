import type { MemoryRegion } from '../../verbs/memory.js';
import type { SendRequest } from '../../verbs/work.js';
import type { CheckGroup, Rig } from '../rig.js';
import { FULL_ACCESS, type Side } from '../side.js';
import { until } from '../waiting.js';

type Target = Pick<SendRequest, 'remoteAddress' | 'rkey'>;
type Permission = keyof typeof FULL_ACCESS;

const PERMISSIONS = {
  write: 'remoteWrite',
  read: 'remoteRead',
  'fetch-add': 'remoteAtomic',
  'compare-swap': 'remoteAtomic',
} as const;

const startOf = ({ address, rkey }: MemoryRegion): Target => ({ remoteAddress: address, rkey });

/** Each operation on 8 bytes at the target fails both ends, touches no memory, and stops the work behind it. */
async function expectDenied(rig: Rig, aim: (b: Side, needed: Permission) => Target): Promise<void> {
  for (const [opcode, needed] of Object.entries(PERMISSIONS) as [keyof typeof PERMISSIONS, Permission][]) {
    if (needed === 'remoteAtomic' && !rig.capabilities.atomics) continue;
    const [a, b] = await rig.pair();
    const compare = new BigUint64Array(b.memory.buffer)[0];
    b.receive(1);
    a.queuePair.postSend([
      a.request(2, opcode, { ...aim(b, needed), compare, operand: 1n, signaled: false }),
      a.request(3, 'write', b.at(100)),
    ]);
    await a.sends.expect('remote-access-error', 2);
    await a.sends.expect('flushed', 3);
    await b.receives.expect('flushed', 1);
    if (rig.capabilities.responderErrorEvents) await b.expectEvent('qp-access-error', b.queuePair);
    for (const side of [a, b]) {
      await side.expectFailure();
      side.expectMemory();
    }
  }
}

export const remoteKeys: CheckGroup = {
  'a wrong key opens nothing': (rig) => expectDenied(rig, (b) => ({ ...b.at(0), rkey: (b.region.rkey ^ 1) >>> 0 })),

  'a key opens nothing before its region': (rig) =>
    expectDenied(rig, (b) => ({ ...b.at(0), rkey: b.domain.registerMemory(b.memory.subarray(1), FULL_ACCESS).rkey })),

  'a request that runs one byte past the region moves nothing': (rig) =>
    expectDenied(rig, (b) => startOf(b.domain.registerMemory(b.memory.subarray(0, 7), FULL_ACCESS))),

  'each operation needs its own access flag': (rig) =>
    expectDenied(rig, (b, needed) => startOf(b.domain.registerMemory(b.memory, { ...FULL_ACCESS, [needed]: false }))),

  "another protection domain's key opens nothing": (rig) =>
    expectDenied(rig, (b) => startOf(b.device.allocateProtectionDomain().registerMemory(b.memory, FULL_ACCESS))),

  'a revoked key opens nothing': (rig) =>
    expectDenied(rig, (b) => {
      const region = b.domain.registerMemory(b.memory, FULL_ACCESS);
      region.deregister();
      return startOf(region);
    }),

  async 'a key revoked while a Write is on its way stops it at once'(rig) {
    const [a, b] = await rig.pair({ memoryBytes: 1024 * 1024 });
    a.post(1, 'write', { ...b.at(0), segments: a.slice(0, a.region.length) });
    await until(
      b.device.clock,
      'the first bytes',
      () => Buffer.compare(a.memory.subarray(0, 8), b.memory.subarray(0, 8)) === 0,
    );
    b.region.deregister();
    const atRevocation = b.memory.slice();
    // It may have finished by then, so either status will do.
    await a.sends.take();
    b.expectMemory([0, atRevocation]);
  },

  async 'a Write of no bytes needs no key'(rig) {
    const [a] = await rig.pair();
    a.post(1, 'write', { segments: [], remoteAddress: 0, rkey: 0 });
    await a.sends.expect('success', 1);
  },
};
