import { expect, test } from 'vitest';
import { buildSubnet, linkLoads, PATTERNS, simulateTraffic, traceRoute } from '../../src/fabric/index.js';
import { makePattern } from '../../src/fabric/patterns.js';

/** The payload share of an EDR link that a host sustains. */
const PEAK = (0.975 * 4096) / (4096 + 28);
const tree = (options = {}) => buildSubnet({ topology: 'fat-tree:4,3', ...options });

test.each(PATTERNS)('%s sends its messages in proportion to its flows', (name) => {
  const pattern = makePattern(tree().topology, { pattern: name, hosts: 5 });
  for (let source = 0; source < 5; source++) {
    const picks = Array.from({ length: 20_000 }, (_, nth) => pattern.destination(source, nth));
    const flows = [0, 1, 2, 3, 4].map((destination) => pattern.flows(source, destination));
    const total = flows.reduce((sum, flow) => sum + flow) || 1;
    expect(flows[source]).toBe(0);
    for (const [destination, flow] of flows.entries()) {
      expect(Math.abs(picks.filter((pick) => pick === destination).length / picks.length - flow / total)).toBeLessThan(
        0.015,
      );
    }
  }
});

test('a light load is all delivered, in the time that one packet takes to cross', () => {
  const result = simulateTraffic(buildSubnet({ hosts: 8 }), { pattern: 'permutation', load: 0.1 });
  expect(result.throughput).toBeCloseTo(0.1, 2);
  const wireMicroseconds = 4096 / PEAK / 12_500;
  expect(result.meanMicroseconds).toBeCloseTo(wireMicroseconds + 0.09 + 2 * 0.01, 1);
});

test.each(['mlid', 'dmodk', 'adaptive'])("a gather gets its destination's one link under %s", (routing) => {
  expect(simulateTraffic(tree({ routing }), { pattern: 'all-to-one' }).throughput).toBeCloseTo(PEAK / 15, 3);
});

test('a hot spot holds every sender to what its link can take', () => {
  const subnet = tree();
  const hotFlows = linkLoads(subnet, { pattern: 'hot-spot' }).flows[subnet.topology.nodes[0].ports[1].id ^ 1];
  const bound = (PEAK * 15) / hotFlows;
  const { throughput } = simulateTraffic(subnet, { pattern: 'hot-spot' });
  expect(throughput / bound).toBeGreaterThan(0.9);
  expect(throughput / bound).toBeLessThan(1.15);
});

test('flows that collide on one path are freed by more queues, or by adaptive routing', () => {
  const permute = (routing, queues) =>
    simulateTraffic(tree({ routing }), { pattern: 'permutation', queues }).throughput;
  expect(permute('mlid', 1)).toBeLessThan(0.85 * PEAK);
  expect(permute('dmodk', 4)).toBe(permute('dmodk', 1));
  expect(permute('mlid', 4)).toBeGreaterThan(0.95 * PEAK);
  expect(permute('adaptive', 1)).toBeGreaterThan(0.95 * PEAK);
});

test('oversubscribed uplinks cap the traffic that leaves a leaf', () => {
  const { throughput } = simulateTraffic(tree({ oversubscription: 4 }), { pattern: 'uniform' });
  expect(throughput).toBeLessThan((0.25 * 15) / 14);
  expect(throughput).toBeGreaterThan(0.2);
});

test.each([{ mtu: 0 }, { mtu: 1e6 }, { lanes: 1.5 }, { queues: 0 }])('%j is refused by name', (option) => {
  expect(() => simulateTraffic(tree(), { pattern: 'uniform', ...option })).toThrow(`${Object.keys(option)} is`);
});

test('a route cannot end at a switch', () => expect(() => traceRoute(tree(), 0, 16)).toThrow('from 0 to 15'));
