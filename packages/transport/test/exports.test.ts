import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

// Whatever is exported is supported for good, so adding a name is a decision, and removing one is a major release.
const EXPORTS = {
  '.': 'MEMLOCK_REMEDY OPTION_SPECS TransportError connect connectQueuePair createBroadcastRoot createEndpoint joinBroadcast listDevices listen openDevice openEndpoint realClock resolveLink resolveOptions simulate sliceMemory',
  './bench': 'BENCH_LAYERS BENCH_OPERATIONS BENCH_TESTS MAX_BENCH_BYTES calibrate openBench serveBench',
  './conformance': 'CONFORMANCE_CHECKS',
  './fabric':
    'NO_ROUTE PATTERNS ROUTINGS buildSubnet createSimulatedFabric drawSubnet exportSubnet hasCreditLoop linkLoads linkName measureConnectionMemory measureGoodput measureQueueCycling measureReads simulateTraffic traceRoute',
};

const TYPES = {
  '.': `Abortable Access AsyncEvent AtomicOptions BroadcastMember BroadcastRoot BroadcastRootOptions Capabilities
    Clock CompletionOpcode CompletionQueue CompletionQueueOptions CompletionStatus ConnectOptions Connection
    ConnectionManager ConnectionMemory ConnectionScheme ControlChannel Device DeviceCounters DialOptions
    Endpoint EndpointCounters Faults FetchOptions Heal JoinOptions LinkCalibration ListenOptions Listener
    Loan LoanAccess Memory MemoryRegion MemoryWindow Message MessagingOptions OptionSpec PathAttributes
    Payload PortCounters ProtectionDomain QueuePair QueuePairAddress QueuePairCounters QueuePairOptions
    QueuePairState QueuePairTransition RdmaDevice RdmaOptions RdmaPart RdmaPort ReadMode ReceiveRequest
    RecoveryMode Registration RemoteMemory RemotePlace ResolvedOptions RetryAttributes Rows RunOptions
    SecurityOptions Segment SendOpcode SendOptions SendRequest Server ServerOptions SharedReceiveQueue
    SharedReceiveQueueOptions SimulatedDevice SimulatedEndpoint SimulatedFabric SimulatedFabricOptions
    Simulation SizeOnlyMemory Timer TimerOptions TrafficCounters TransportErrorCode TransportName
    TransportOptions WorkCompletion WriteOptions`,
  './bench': `Bench BenchOptions BenchServerOptions Effort Measurement Plan`,
  './conformance': `ConformanceCheck`,
  './fabric': `ConnectionMemoryOptions ConnectionMemoryRow DrawingOptions FabricNode GoodputOptions GoodputRow Link
    LinkLoads Machine PatternName PatternOptions QueueCyclingRow ReadOptions ReadRow RoutingName Subnet
    SubnetFiles SubnetOptions Topology TrafficOptions TrafficResult`,
};

const { exports } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

/** The types that a built module's declarations export. */
function typesOf(module: URL): string[] {
  const text = readFileSync(new URL(module.href.replace(/\.js$/, '.d.ts')), 'utf8');
  const all = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found);
  return [
    ...all(/export type \{(.*?)\}/gs).flatMap((names) => names.match(/\w+/g)),
    ...all(/(?:[{,] type|export interface|export type) (\w+)/g),
    ...all(/export (?:type )?\* from '(.*)'/g).flatMap((path) => typesOf(new URL(path, module))),
  ];
}

test.each(Object.entries(EXPORTS))('%s exports what it always has', async (path, names) => {
  const exported = Object.keys(await import(`@rayfabric/transport${path.slice(1)}`));
  expect(exported.sort()).toEqual(names.split(' '));
  expect(typesOf(new URL(`../${exports[path]}`, import.meta.url)).sort()).toEqual(TYPES[path].split(/\s+/));
});

test('the package has no other entry than those and the builder of the addon', () => {
  expect(Object.keys(exports).sort()).toEqual([...Object.keys(EXPORTS), './build-verbs'].sort());
});
