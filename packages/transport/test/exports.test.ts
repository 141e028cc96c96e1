import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

// Whatever is exported is supported for good, so adding a name is a decision, and removing one is a major release.
const EXPORTS = {
  '.': 'OPTION_SPECS TransportError connect connectQueuePair createBroadcastRoot createEndpoint joinBroadcast listDevices listen openDevice openEndpoint realClock resolveLink resolveOptions simulate',
  './bench': 'BENCH_LAYERS BENCH_OPERATIONS BENCH_TESTS MAX_BENCH_BYTES calibrate openBench serveBench',
  './conformance': 'CONFORMANCE_CHECKS',
  './fabric':
    'NO_ROUTE PATTERNS ROUTINGS buildSubnet createSimulatedFabric drawSubnet exportSubnet hasCreditLoop linkLoads linkName measureConnectionMemory measureGoodput measureQueueCycling measureReads simulateTraffic traceRoute',
};

test.each(Object.entries(EXPORTS))('%s exports what it always has', async (path, names) => {
  const exported = Object.keys(await import(`@rayfabric/transport${path.slice(1)}`));
  expect(exported.sort()).toEqual(names.split(' '));
});

test('the package has no other entry than those and the builder of the addon', () => {
  const { exports } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  expect(Object.keys(exports).sort()).toEqual([...Object.keys(EXPORTS), './build-verbs'].sort());
});
