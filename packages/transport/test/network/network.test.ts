import { expect, test } from 'vitest';
import { buildSubnet } from '../../src/fabric/build-subnet.js';
import { INFINIBAND_LINKS } from '../../src/fabric/network/link-models.js';
import { Network } from '../../src/fabric/network/network.js';
import { Packet } from '../../src/fabric/network/packet.js';
import { Timeline } from '../../src/fabric/network/timeline.js';
import { traceRoute } from '../../src/fabric/routes.js';

/** One byte a nanosecond, so that times can be worked out by hand. */
const LINK = { ...INFINIBAND_LINKS.SDR, hostCeiling: 1, switchNs: 100, cableNs: 10, bufferBytes: 8192 };
const TREE = { hosts: 16, topology: 'fat-tree:4,3' };

function rig(options) {
  const timeline = new Timeline();
  const subnet = buildSubnet(options);
  const departures = [];
  const deliveries = [];
  const network = new Network(timeline, {
    subnet,
    link: LINK,
    seed: 1,
    onDeparture: (packet) => departures.push(packet),
    onDelivery: (packet) => deliveries.push({ packet, timeNs: timeline.nowNs }),
  });
  const send = (from, to, { count = 1, bytes = 1024, lane = 0, urgent = false } = {}) => {
    const packets = Array.from(
      { length: count },
      () => new Packet(from, to, subnet.destinationLid(from, to), bytes, lane),
    );
    for (const packet of packets) network.send(packet, urgent);
    return packets;
  };
  return { timeline, subnet, network, departures, deliveries, send };
}

test('a lone packet is serialised once, however many switches it cuts through, and crosses the routed links', () => {
  const { timeline, subnet, network, deliveries, send } = rig(TREE);
  send(0, 15);
  timeline.runUntilIdle();
  expect(deliveries.map(({ timeNs }) => timeNs)).toEqual([1024 + 6 * 10 + 5 * 100]);
  const used = network.counters().filter(({ packets }) => packets > 0);
  expect(new Set(used.map(({ link }) => link))).toEqual(new Set(traceRoute(subnet, 0, 15).map(({ id }) => id)));
  for (const port of used) expect(port).toMatchObject({ bytes: 1024, busyMs: 1024e-6, creditWaitMs: 0 });
});

test('an oversubscribed uplink sets the rate, and packets stay in order', () => {
  const { timeline, deliveries, send } = rig({ ...TREE, oversubscription: 4 });
  const packets = send(0, 15, { count: 100 });
  timeline.runUntilIdle();
  expect(deliveries.map(({ packet }) => packets.indexOf(packet))).toEqual([...packets.keys()]);
  expect(deliveries[99].timeNs - deliveries[49].timeNs).toBe(50 * 4 * 1024);
});

test('an incast loses nothing: credits hold each sender to its buffer and to an equal share', () => {
  const { timeline, network, departures, deliveries, send } = rig({ hosts: 5, topology: 'switch' });
  for (const sender of [1, 2, 3, 4]) send(sender, 0, { count: 100 });
  timeline.runUntil(200 * 1024);
  expect(departures.length - deliveries.length).toBeLessThanOrEqual((4 * LINK.bufferBytes) / 1024);
  for (const sender of [1, 2, 3, 4]) {
    expect(Math.abs(deliveries.filter(({ packet }) => packet.source === sender).length - 50)).toBeLessThanOrEqual(1);
  }
  timeline.runUntilIdle();
  expect(deliveries.at(-1).timeNs).toBe(400 * 1024 + 2 * 10 + 100);
  expect(network.counters().filter(({ creditWaitMs }) => creditWaitMs > 0.2)).toHaveLength(4);
});

test('lanes take turns, and an urgent packet overtakes the data waiting in its own', () => {
  const { timeline, departures, send } = rig({ hosts: 2 });
  send(0, 1, { count: 3 });
  send(0, 1, { count: 2, lane: 5 });
  const [urgent] = send(0, 1, { urgent: true });
  timeline.runUntilIdle();
  expect(departures.map((packet) => (packet === urgent ? 'urgent' : packet.virtualLane))).toEqual([
    0,
    5,
    'urgent',
    5,
    0,
    0,
  ]);
});

test.each([
  ['mlid', 0],
  ['adaptive', 50],
])('with %s routing, %i of 50 packets get round a cut uplink, and all once it is mended', (routing, expected) => {
  const { timeline, subnet, network, deliveries, send } = rig({ ...TREE, routing });
  const mend = network.cut(traceRoute(subnet, 0, 15)[1].id);
  send(0, 15, { count: 50 });
  timeline.runUntilIdle();
  expect(deliveries).toHaveLength(expected);
  expect(network.counters().reduce((sum, port) => sum + port.droppedPackets, 0)).toBe(50 - expected);
  mend();
  send(0, 15, { count: 50 });
  timeline.runUntilIdle();
  expect(deliveries).toHaveLength(expected + 50);
});

test('loss is end to end, whatever the length of the path', () => {
  for (const destination of [1, 15]) {
    const { timeline, network, deliveries, send } = rig(TREE);
    network.impairments.losses.add({ probability: 0.1 });
    send(0, destination, { count: 10_000 });
    timeline.runUntilIdle();
    expect(Math.abs(deliveries.length - 9000)).toBeLessThan(4 * Math.sqrt(10_000 * 0.1 * 0.9));
  }
});
