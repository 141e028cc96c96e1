import { expect, test } from 'vitest';
import { measureOn } from '../../src/providers/sim/experiments/flow.js';
import { createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { connectQueuePair } from '../../src/verbs/index.js';
import { connectSides, openSide } from './rig.js';

// Seven hosts make groups of three, three and one.
test.each([
  ['rc', 12, []],
  ['xrc', 6, []],
  ['grouped', 4, [4]],
])('under %s, a process writes to two on every other host through %i connections', (connections, count, relays) =>
  measureOn(createSimulatedFabric({ hosts: 7, connections }), async (fabric) => {
    const device = fabric.openDevice(1);
    const domain = device.allocateProtectionDomain();
    const cq = device.createCompletionQueue({ depth: 16 });
    const region = domain.registerMemory(new Uint8Array(10_000).fill(5));
    const queuePairs = [];
    for (const host of [0, 0, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]) {
      const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 1 });
      const [, peer] = await connectSides({ device, queuePair }, openSide(fabric, host));
      const { address: remoteAddress, rkey } = peer.region;
      const segments = [{ region, offset: 0, length: region.length }];
      peer.receive(0, 0);
      queuePair.postSend([{ id: 0, opcode: 'write', immediate: 1, segments, remoteAddress, rkey }]);
      await peer.take();
      expect(peer.region.bytes.indexOf(0)).toBe(10_000);
      queuePairs.push(queuePair);
    }
    expect(device.connectionMemory().connections).toBe(count);
    const { links, hostCount } = fabric.subnet.topology;
    const dataSenders = fabric
      .portCounters()
      .filter(({ link, bytes }) => links[link].from < hostCount && bytes > 10_000);
    expect(dataSenders.map(({ link }) => links[link].from).sort()).toEqual([1, ...relays]);
    for (const queuePair of queuePairs) queuePair.destroy();
    expect(device.connectionMemory()).toEqual({ connections: 0, connectionBytes: 0, bufferBytes: 10_000 });
  }),
);

test('two processes on one host reach each other', () =>
  measureOn(createSimulatedFabric({ hosts: 16, connections: 'grouped' }), async (fabric) => {
    const [a, b] = await connectSides(openSide(fabric, 5), openSide(fabric, 5));
    a.region.bytes.fill(3);
    b.post('read', 5000);
    await b.take();
    expect(b.region.bytes.indexOf(0)).toBe(5000);
  }));

test('an address from another kind of device is refused', () => {
  const { queuePair } = openSide(createSimulatedFabric(), 0);
  expect(() => connectQueuePair(queuePair, { remote: { queuePairNumber: 2 }, channel: {} })).toThrow(/remote\.lid/);
});
