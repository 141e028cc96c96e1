import { expect, test } from 'vitest';
import { traceRoute } from '../../src/fabric/routes.js';
import { measureOn, openFlow } from '../../src/providers/sim/experiments/flow.js';
import { measureQueueCycling } from '../../src/providers/sim/experiments/queue-cycling.js';
import { createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { pingPongMicroseconds, relativeError } from './rig.js';

const STREAM = { bytes: 65_536, count: 100, depth: 16, endless: true };
const gigabitsPerSecond = async (flow) => (8 * STREAM.bytes * STREAM.count) / (await flow.stream(STREAM)) / 1e9;

// Microsoft's figures for Azure's HC and HBv3 machines.
test.each([
  ['EDR', 96.8, 1.05],
  ['HDR', 192, 1.2],
])('%s comes near the published %d Gb/s and %d µs', async (link, gigabits, microseconds) => {
  await measureOn(createSimulatedFabric({ link }), async (fabric) => {
    expect(relativeError(await pingPongMicroseconds(fabric, 8), microseconds)).toBeLessThan(0.15);
    expect(relativeError(await gigabitsPerSecond(await openFlow(fabric, 0, 1)), gigabits)).toBeLessThan(0.05);
  });
});

test('a smaller MTU spends more of the link on headers', async () => {
  const [small, large] = await Promise.all(
    [256, 4096].map((mtu) =>
      measureOn(createSimulatedFabric({ mtu, link: 'QDR', recovery: 'go-back-n' }), async (fabric) =>
        gigabitsPerSecond(await openFlow(fabric, 0, 1)),
      ),
    ),
  );
  expect(relativeError(small / large, 256 / (256 + 28) / (4096 / (4096 + 28)))).toBeLessThan(0.01);
});

/** Host 1 streams to host 13. Host 0 shares only switch-to-switch links with it, and joins an incast on host 12. */
function victimRate({ incast, serviceLevel }) {
  const options = { hosts: 16, topology: 'fat-tree:8,2', routing: 'mlid' };
  return measureOn(createSimulatedFabric(options), async (fabric) => {
    const { subnet } = fabric;
    const uplink = traceRoute(subnet, 1, 13)[1];
    const pathIndex = [0, 1, 2, 3].find((path) => traceRoute(subnet, 0, 12, path)[1] === uplink);
    const victim = await openFlow(fabric, 1, 13, { serviceLevel });
    const sharer = await openFlow(fabric, 0, 12, { firstPath: pathIndex });
    const others = await Promise.all([4, 6, 7, 8, 10, 11, 14, 15].map((host) => openFlow(fabric, host, 12)));
    if (incast) for (const flow of [sharer, ...others]) flow.stream({ ...STREAM, count: Infinity });
    const rate = await gigabitsPerSecond(victim);
    expect(victim.device.counters().retransmittedBytes).toBe(0);
    return rate;
  });
}

test('an incast slows an unrelated flow that shares a link with it, and another virtual lane restores it', async () => {
  const alone = await victimRate({ incast: false });
  expect((await victimRate({ incast: true })) / alone).toBeLessThan(0.25);
  // The incast still has its small share of the links.
  expect((await victimRate({ incast: true, serviceLevel: 1 })) / alone).toBeGreaterThan(0.8);
});

test('cycling queues raises throughput when a window, an engine or a path is the limit, and not otherwise', async () => {
  const rows = await measureQueueCycling([1, 4]);
  const gain = (limit) => {
    const [one, four] = rows.filter((row) => row.limit === limit);
    return four.bytesPerSecond / one.bytesPerSecond;
  };
  expect(gain('window')).toBeGreaterThan(2);
  expect(gain('engine')).toBeGreaterThan(2);
  expect(gain('path')).toBeGreaterThan(3.5);
  expect(gain('link')).toBeCloseTo(1, 2);
  expect(gain('only path')).toBeCloseTo(1, 2);
});

test('more queue pairs than the context cache holds lower the message rate', async () => {
  const [cached, thrashing] = await Promise.all(
    [512, 1100].map((queues) =>
      measureOn(createSimulatedFabric(), async (fabric) => {
        const flow = await openFlow(fabric, 0, 1, { queues });
        return flow.stream({ bytes: 8, count: 3000, depth: 1100, endless: true });
      }),
    ),
  );
  expect(thrashing / cached).toBeGreaterThan(1.3);
});

test.each([
  [{}, 'write'],
  [{ mtu: 1024, recovery: 'go-back-n', oversubscription: 2 }, 'read'],
  [{ link: '25GbE' }, 'write'],
])('with %o, trains keep the time of a congested exchange of %ss and cut the events', async (options, opcode) => {
  const [packets, trains] = await Promise.all(
    [false, true].map((trains) =>
      measureOn(createSimulatedFabric({ hosts: 16, topology: 'fat-tree:8,2', trains, ...options }), async (fabric) => {
        const flows = await Promise.all(
          [...Array(16).keys()].map((host) => openFlow(fabric, host, (host * host + 1) % 16)),
        );
        const seconds = await Promise.all(
          flows.map((flow) => flow.stream({ opcode, bytes: 200_000, count: 3, depth: 2 })),
        );
        const traversals = fabric.portCounters().reduce((sum, port) => sum + port.packets, 0);
        return { seconds: Math.max(...seconds), traversals };
      }),
    ),
  );
  expect(relativeError(trains.seconds, packets.seconds)).toBeLessThan(0.03);
  expect(trains.traversals).toBeLessThan(packets.traversals / 3);
});
