import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../src/fabric/network/random.js';
import { measureOn } from '../../src/providers/sim/experiments/flow.js';
import { createFabricWith, createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { CONNECTION_SCHEMES, READ_MODES, RECOVERY_MODES } from '../../src/providers/sim/types.js';
import { connectPair, sleep } from './rig.js';

// Each side's region: what the peer works on, then a slot for each of its own requests, then one for each receive.
const SLOT = 2048;
const MAX_STEPS = 12;
const TARGET_BYTES = 2 * SLOT;
const ownSlot = (step) => TARGET_BYTES + step * SLOT;
const receiveSlot = (step) => ownSlot(MAX_STEPS + step);

const step = fc.record({
  opcode: fc.constantFrom('send', 'write', 'read', 'fetch-add'),
  length: fc.oneof(fc.constantFrom(0, 256, SLOT), fc.nat(SLOT)),
  remoteOffset: fc.nat(SLOT / 8).map((word) => 8 * word),
});
const script = fc.array(step, { maxLength: MAX_STEPS, size: 'max' });
const conditions = fc.record({
  seed: fc.nat(),
  read: fc.constantFrom(...READ_MODES),
  connections: fc.constantFrom(...CONNECTION_SCHEMES),
  routing: fc.constantFrom('mlid', 'adaptive'),
  loss: fc.constantFrom(0, 0.01, 0.05),
  reordering: fc.constantFrom(0, 0.2),
  lateReceives: fc.boolean(),
  trains: fc.boolean(),
  adapter: fc.constantFrom({}, { bitmaps: 1, windowBytes: 1024, outstandingReads: 2, readSegmentBytes: 1024 }),
});

/** The same requests, carried out one after another on plain arrays. */
function runInOrder(steps, own, peers) {
  for (const [index, { opcode, length, remoteOffset }] of steps.entries()) {
    const source = own.subarray(ownSlot(index), ownSlot(index) + length);
    if (opcode === 'send') peers.set(source, receiveSlot(index));
    else if (opcode === 'write') peers.set(source, remoteOffset);
    else own.set(peers.subarray(remoteOffset, remoteOffset + (opcode === 'read' ? length : 8)), ownSlot(index));
    if (opcode === 'fetch-add') new BigUint64Array(peers.buffer, remoteOffset, 1)[0] += 3n;
  }
}

async function play(side, steps, lateReceives) {
  for (const [id, { opcode, length, remoteOffset }] of steps.entries()) {
    side.post(opcode, opcode === 'fetch-add' ? 8 : length, { id, offset: ownSlot(id), remoteOffset, operand: 3n });
  }
  for (const [id, { opcode }] of steps.entries()) {
    if (opcode !== 'send') continue;
    if (lateReceives) await sleep(side.device.clock, 0.02);
    side.peer.receive(receiveSlot(id), SLOT, id);
  }
}

const sendsOf = (steps) => [...steps.keys()].filter((id) => steps[id].opcode === 'send');

describe.each(RECOVERY_MODES)('%s recovery', (recovery) => {
  test('both ends see each request take effect once and in order, whatever is lost, reordered or refused', async () => {
    const check = ({ reordering, lateReceives, adapter, ...chosen }, scripts) => {
      const options = { ...chosen, recovery, mtu: 256, hosts: 8, topology: 'fat-tree:4,2' };
      return measureOn(createFabricWith(adapter, options), async (fabric) => {
        const random = seededRandom(options.seed);
        const noise = () => new Uint8Array(new Uint32Array(16_384).map(() => random() * 2 ** 32).buffer);
        const sides = await connectPair(fabric, { minRnrTimer: 1 }, noise);
        const expected = sides.map(({ region }) => region.bytes.slice());
        for (const side of [0, 1]) runInOrder(scripts[side], expected[side], expected[1 - side]);
        fabric.faults.reorderPackets(reordering, 0.03);
        await Promise.all(sides.map((side, index) => play(side, scripts[index], lateReceives)));
        for (const [index, side] of sides.entries()) {
          const completions = await side.take(scripts[index].length + sendsOf(scripts[1 - index]).length);
          const ids = (isReceive) => completions.filter((c) => (c.opcode === 'receive') === isReceive).map((c) => c.id);
          expect(completions.filter(({ status }) => status !== 'success')).toEqual([]);
          expect([ids(false), ids(true)]).toEqual([[...scripts[index].keys()], sendsOf(scripts[1 - index])]);
        }
        await sleep(fabric.clock, 1000);
        for (const [index, side] of sides.entries()) {
          expect(side.completions).toEqual([]);
          expect(Buffer.compare(side.region.bytes, expected[index])).toBe(0);
        }
      });
    };
    await fc.assert(fc.asyncProperty(conditions, fc.tuple(script, script), check), { seed: 1, numRuns: 60 });
  });

  test.each(['write', 'read'])('a late duplicate of a %s never writes to a buffer that has been reused', (opcode) =>
    measureOn(createSimulatedFabric({ recovery, mtu: 1024 }), async (fabric) => {
      const [a, b] = await connectPair(fabric);
      const [source, target] = opcode === 'write' ? [a, b] : [b, a];
      source.region.bytes.fill(1);
      const stopDelaying = fabric.faults.reorderPackets(0.3, 5000);
      fabric.clock.setTimer(0.004, stopDelaying);
      a.post(opcode, 65_536);
      await a.take();
      expect(target.region.bytes.every((byte) => byte === 1)).toBe(true);
      const arrivedBefore = fabric.clock.now();
      target.region.bytes.fill(2);
      await sleep(fabric.clock, 5000);
      expect(arrivedBefore).toBeLessThan(200);
      expect(target.counters().duplicatePackets).toBeGreaterThan(0);
      expect(target.region.bytes.every((byte) => byte === 2)).toBe(true);
      expect(a.completions).toEqual([]);
    }),
  );

  test('a partition that heals within the retries is survived, and one that does not fails the work', () =>
    measureOn(createSimulatedFabric({ recovery }), async (fabric) => {
      const [a] = await connectPair(fabric, { timeout: 10, retryCount: 3 });
      const timeoutMs = 4.096e-3 * 2 ** 10;
      fabric.clock.setTimer(2.5 * timeoutMs, fabric.faults.partition([0]));
      a.post('write', 20_000);
      expect(await a.take()).toMatchObject([{ status: 'success' }]);
      fabric.faults.partition([1]);
      const startMs = fabric.clock.now();
      a.post('write', 20_000);
      expect(await a.take()).toMatchObject([{ status: 'retry-exceeded' }]);
      expect(fabric.clock.now() - startMs).toBeCloseTo(4 * timeoutMs, 2);
    }));
});

test('selective recovery places packets around a gap, and sends again exactly what was lost', () =>
  measureOn(createSimulatedFabric({ mtu: 256, link: 'SDR' }), async (fabric) => {
    const [a, b] = await connectPair(fabric);
    a.region.bytes.fill(1);
    fabric.clock.setTimer(0.01, () => fabric.clock.setTimer(0.002, fabric.faults.dropPackets(1, 1)));
    a.post('write', 65_536);
    let sawGap = false;
    for (; a.completions.length === 0; await sleep(fabric.clock, 0.0005)) {
      sawGap ||= b.region.bytes.lastIndexOf(1) > b.region.bytes.indexOf(0) && b.region.bytes.includes(0);
    }
    const dropped = fabric.portCounters().reduce((sum, port) => sum + port.droppedPackets, 0);
    expect(sawGap).toBe(true);
    expect(dropped).toBeGreaterThan(3);
    expect(a.counters()).toMatchObject({ retransmittedBytes: 256 * dropped, timeouts: 0 });
  }));

test('a message too long ever to arrive whole fails instead of being sent for ever', () =>
  measureOn(createSimulatedFabric({ recovery: 'whole-message', mtu: 256 }), async (fabric) => {
    const [a] = await connectPair(fabric);
    fabric.faults.dropPackets(0.5, 1);
    a.post('write', 8192);
    expect(await a.take()).toMatchObject([{ status: 'retry-exceeded' }]);
  }));

test.each(READ_MODES)('under %s, a Read whose responder dies in the middle of answering fails', (read) =>
  measureOn(createSimulatedFabric({ read, link: 'SDR' }), async (fabric) => {
    const [a] = await connectPair(fabric);
    fabric.clock.setTimer(0.02, () => fabric.faults.crash(1));
    a.post('read', 65_536);
    expect(await a.take()).toMatchObject([{ status: 'retry-exceeded' }]);
  }),
);
