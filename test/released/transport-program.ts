// Uses every export of every entry point of `@rayfabric/transport` 0.1.0, and the members of what they give.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type * as T from '@rayfabric/transport';
import {
  connect,
  connectQueuePair,
  createBroadcastRoot,
  createEndpoint,
  joinBroadcast,
  listDevices,
  listen,
  OPTION_SPECS,
  openDevice,
  openEndpoint,
  realClock,
  resolveLink,
  resolveOptions,
  simulate,
  TransportError,
} from '@rayfabric/transport';
import type * as B from '@rayfabric/transport/bench';
import * as bench from '@rayfabric/transport/bench';
import { CONFORMANCE_CHECKS, type ConformanceCheck } from '@rayfabric/transport/conformance';
import type * as F from '@rayfabric/transport/fabric';
import * as fabrics from '@rayfabric/transport/fabric';

const CALIBRATION: T.LinkCalibration = {
  ...{ format: 'rayfabric-link', version: 1, bytesPerSecond: 1e9, latencyMicroseconds: 30 },
  ...{ processorMicrosecondsPerMessage: 5, processorNanosecondsPerByte: 0.5 },
};
const MESSAGING: Required<T.MessagingOptions> = {
  ...{ queues: 2, buffers: 'shared', flowControl: 'credits', creditWindow: 8, poolBytes: 1 << 20 },
  ...{ eagerThreshold: 1024, rnrRetries: 7, heartbeatTimeoutMs: 60_000, maxAllocationBytes: 1 << 20 },
};
const SECURITY: T.SecurityOptions = { token: 'a secret', tls: false, protocol: 'released/1' };

/** Each takes a folder to write to. */
export const PARTS: Record<string, (folder: string) => Promise<void>> = {
  options,
  messaging,
  'a provider of our own': ownProvider,
  verbs,
  simulation,
  broadcast,
  topologies,
  experiments,
  benchmarks,
  conformance,
  addon,
};

const code = (wanted: T.TransportErrorCode) => (error: unknown) =>
  error instanceof TransportError && error.code === wanted;
const sleep = (clock: T.Clock, ms: number) => new Promise<void>((resolve) => clock.setTimer(ms, resolve));

async function options(): Promise<void> {
  const transport: T.TransportName = 'verbs';
  const given: T.TransportOptions = { transport, device: 'mlx5_0', port: 1, gidIndex: 0, mtu: 1024, busyPoll: true };
  const resolved: T.ResolvedOptions = resolveOptions(given, 4);
  assert.deepEqual([resolved.queues, resolved.buffers, resolved.mtu, resolved.device], [1, 'shared', 1024, 'mlx5_0']);
  assert.equal(resolveOptions().transport, 'sim');
  assert.throws(() => resolveOptions({ queues: 0 }), {
    name: 'TransportError',
    code: 'invalid-option',
    badInput: true,
  });
  const spec: T.OptionSpec = OPTION_SPECS.queues;
  assert(spec.type === 'integer' && spec.min === 1 && spec.max >= 128 && spec.default === 1);
  assert(spec.affects.includes('tcp') && spec.description && OPTION_SPECS.buffers.choices.includes('per-peer'));
  assert.equal(resolveLink('hdr').bytesPerSecond, 25e9);
  assert.deepEqual([resolveLink().name, resolveLink('25GbE').tcp, resolveLink(CALIBRATION).tcp], ['EDR', true, true]);
  const error = new TransportError('refused', 'no', { cause: 1 });
  assert(error instanceof Error && error.message === 'no' && error.cause === 1 && !error.badInput);

  const background: T.TimerOptions = { background: true };
  const timer: T.Timer = realClock.setTimer(1, assert.fail, background);
  timer.cancel();
  const before = realClock.now();
  realClock.charge(1);
  await realClock.hold(sleep(realClock, 2));
  await new Promise<void>((resolve) => realClock.defer(resolve));
  assert(realClock.now() > before && !realClock.simulated);
}

async function messaging(): Promise<void> {
  const refusals: string[] = [];
  const serving: T.ServerOptions = {
    ...SECURITY,
    address: '127.0.0.1:0',
    onConnection: (peer) => peer.onMessage(async (m) => m.reply(`${await m.text()}!`, { header: m.header })),
    onRefusal: (error, remoteAddress) => refusals.push(`${error.code} ${remoteAddress}`),
  };
  const echo = await listen({ ...serving, transport: 'tcp' });
  const dialling: T.ConnectOptions = {
    ...SECURITY,
    tls: true,
    timeoutMs: 60_000,
    signal: new AbortController().signal,
  };
  await assert.rejects(connect(echo.address, { ...dialling, token: 'another' }), code('wrong-token'));
  const caller = await connect(echo.address, { ...dialling, ...MESSAGING });
  const answer = await caller.request('hello', { header: 7 });
  assert.deepEqual([await answer.text(), answer.header, caller.encrypted], ['hello!', 7, true]);
  assert.match(refusals[0], /^wrong-token 127\.0\.0\.1:/);
  caller.destroy(new TransportError('withdrawn', 'enough'));
  assert.equal((await caller.closed).code, 'withdrawn');
  echo.close();
  await converse(await openEndpoint(MESSAGING), await openEndpoint());
}

async function converse(near: T.Endpoint, far: T.Endpoint): Promise<void> {
  const server: T.Server = await far.listen();
  const abortable: T.Abortable = { signal: new AbortController().signal };
  const [a, b]: T.Connection[] = await Promise.all([near.connect(server.address), server.accept(abortable)]);
  assert(a.endpoint === near && server.endpoint === far && near.clock === near.device.clock);
  assert.deepEqual([a.remoteAddress, a.localAddress], [server.address, b.remoteAddress]);

  const large = Float32Array.from({ length: 50_000 }, (_, index) => index);
  const sending: T.SendOptions = { header: { row: 3 }, ...abortable };
  const payloads: T.Payload[] = [large, '{"a":1}', new DataView(large.buffer), Buffer.from([1, 2])];
  const sent = Promise.all(payloads.map((payload) => a.send(payload, sending)));
  const first: T.Message = await b.receive(abortable);
  assert.deepEqual([first.header, first.byteLength, first.expectsReply], [{ row: 3 }, 200_000, false]);
  const landing: T.Memory = new Float32Array(large.length);
  await first.into(landing, abortable);
  assert.deepEqual(landing, large);
  assert.deepEqual(await (await b.receive()).json(abortable), { a: 1 });
  (await b.receive()).discard();
  assert.deepEqual([...(await (await b.receive()).bytes(abortable))], [1, 2]);
  await sent;
  await assert.rejects(b.receive({ signal: AbortSignal.abort() }), { name: 'AbortError' });

  const lent = new Uint8Array([1, 2, 3, 4]);
  const loan: T.Loan = far.lend(lent, { read: true, write: true });
  const { address, rkey, byteLength }: T.RemoteMemory = JSON.parse(JSON.stringify(loan.remote));
  const [at, copy]: [T.RdmaOptions, Uint8Array] = [{ offset: 2 }, new Uint8Array(4)];
  await a.write({ address, rkey, byteLength }, new Uint8Array([9]), at);
  await a.read(loan.remote, copy);
  assert.deepEqual([...copy, ...lent], [1, 2, 9, 4, 1, 2, 9, 4]);
  const traffic: T.TrafficCounters = a.counters();
  assert(traffic.messagesSent === 4 && traffic.messagesReceived === 0 && traffic.creditStalls >= 0);
  assert(traffic.bytesSent > 200_000 && traffic.bytesReceived === 4);
  const totals: T.EndpointCounters = far.counters();
  assert(totals.connections === 1 && totals.bufferBytes > 0 && totals.rnrNaks + totals.retransmittedBytes === 0);
  loan.revoke();
  await assert.rejects(a.read(loan.remote, copy), code('connection-lost'));

  const clients = [await near.connect(server.address), await near.connect(server.address)];
  const stream = clients[0].stream().on('error', () => {});
  stream.end('streamed');
  clients[1].send('last');
  const closing = clients[1].close();
  const heard: string[] = [];
  for await (const accepted of server) {
    if (heard.length === 0) heard.push(await text(accepted.stream()));
    else for await (const message of accepted) heard.push(await message.text());
    if (heard.length === 2) break;
  }
  await closing;
  assert.deepEqual(heard, ['streamed', 'last']);
  server.close();
  near.close();
  far.close();
}

/** Has only the members that the release asks of a provider. */
function wrap(inner: T.Device): T.Device {
  const { maxMessageBytes, maxQueueDepth, maxCompletionQueueDepth, maxSegments } = inner.capabilities;
  const capabilities: T.Capabilities = {
    ...{ maxMessageBytes, maxQueueDepth, maxCompletionQueueDepth, maxSegments, atomics: true, sizeOnlyMemory: false },
    ...{ responderErrorEvents: true, lengthErrors: true, fatalCqOverflow: true },
  };
  const { simulated, now, setTimer, defer, hold, charge } = realClock;
  const manager: T.ConnectionManager = { listen: (o) => inner.listen(o), dial: (to, o) => inner.dial(to, o) };
  return {
    ...{ provider: 'ours', name: 'ours0', capabilities, ...manager },
    clock: { simulated, now, setTimer, defer, hold, charge },
    allocateProtectionDomain(): T.ProtectionDomain {
      const domain = inner.allocateProtectionDomain();
      return {
        registerMemory: (memory, access) => domain.registerMemory(memory, access),
        createSharedReceiveQueue: (o) => domain.createSharedReceiveQueue(o),
        createQueuePair: (o) => domain.createQueuePair(o),
        destroy: () => domain.destroy(),
      };
    },
    createCompletionQueue: (o) => inner.createCompletionQueue(o),
    onEvent: (listener) => inner.onEvent(listener),
    counters: (): T.DeviceCounters => ({ rnrNaks: 0, retransmittedBytes: 0 }),
    close: () => inner.close(),
  };
}

async function ownProvider(): Promise<void> {
  await converse(createEndpoint(wrap(await openDevice()), MESSAGING), createEndpoint(wrap(await openDevice())));
}

async function meet(near: T.Device, far: T.Device): Promise<T.ControlChannel[]> {
  let onChannel: T.ListenOptions['onChannel'] = assert.fail as never;
  const accepted = new Promise<T.ControlChannel>((resolve) => {
    onChannel = resolve;
  });
  const listener: T.Listener = await far.listen({ ...SECURITY, onChannel, onRefusal: assert.ifError });
  const dialling: T.DialOptions = { ...SECURITY, timeoutMs: 60_000 };
  const channels = await Promise.all([near.dial(listener.address, dialling), accepted]);
  listener.close();
  return channels;
}

async function verbs(): Promise<void> {
  const [near, far] = [await openDevice({ transport: 'tcp' }), await openDevice()];
  assert.deepEqual([near.provider, near.name, near.capabilities.atomics], ['tcp', 'tcp', true]);
  const [dialled, accepted] = await meet(near, far);
  assert(dialled.localAddress === accepted.remoteAddress && !dialled.encrypted);
  const events: T.AsyncEvent[] = [];
  const stopListening = far.onEvent((event) => events.push(event));
  const [sent, received]: T.WorkCompletion[][] = [[], []];
  const listening: T.CompletionQueueOptions = { depth: 16, onCompletions: (batch) => received.push(...batch) };
  const [polled, told]: T.CompletionQueue[] = [
    near.createCompletionQueue({ depth: 16 }),
    far.createCompletionQueue(listening),
  ];
  const [ours, theirs] = [near.allocateProtectionDomain(), far.allocateProtectionDomain()];
  const sharing: T.SharedReceiveQueueOptions = { depth: 2, maxSegments: 1 };
  const srq: T.SharedReceiveQueue = theirs.createSharedReceiveQueue(sharing);
  const queues: T.QueuePairOptions = {
    sendCq: polled,
    receiveCq: polled,
    sendDepth: 8,
    receiveDepth: 1,
    maxSegments: 2,
  };
  const a: T.QueuePair = ours.createQueuePair(queues);
  const b = theirs.createQueuePair({ sendCq: told, receiveCq: told, sendDepth: 1, srq });

  accepted.send(b.address);
  const remote = (await dialled.receive()) as T.QueuePairAddress;
  const path: T.PathAttributes = { remote, channel: dialled, pathIndex: 0, serviceLevel: 1, minRnrTimer: 1 };
  const retry: T.RetryAttributes = { timeout: 20, retryCount: 7, rnrRetry: 7 };
  const steps: T.QueuePairTransition[] = [
    { state: 'init' },
    { state: 'ready-to-receive', ...path },
    { state: 'ready-to-send', ...retry },
  ];
  for (const step of steps) a.modify(step);
  connectQueuePair(b, { remote: a.address, channel: accepted });
  const states: T.QueuePairState[] = [a.state, b.state];
  assert.deepEqual([...states, remote.queuePairNumber], ['ready-to-send', 'ready-to-send', b.number]);

  const access: T.Access = { localWrite: true, remoteWrite: true, remoteRead: true, remoteAtomic: true };
  const [local, words] = [new BigUint64Array([5n, 0n, 0n, 0n]), new BigUint64Array(2)];
  const source: T.MemoryRegion = ours.registerMemory(local, { localWrite: true });
  const target = theirs.registerMemory(words, access);
  assert(source.bytes.buffer === local.buffer && source.length === 32 && !source.sizeOnly);
  const word = (region: T.MemoryRegion, index: number): T.Segment[] => [{ region, offset: 8 * index, length: 8 }];
  const receives: T.ReceiveRequest[] = [1, 2].map((id) => ({ id, segments: word(target, 1) }));
  srq.postReceive(receives);
  srq.armLimit(2);
  a.postReceive([{ id: 9, segments: [] }]);
  const there = { remoteAddress: target.address, rkey: target.rkey };
  const opcodes: T.SendOpcode[] = ['send', 'write', 'fetch-add', 'compare-swap', 'read'];
  const requests: T.SendRequest[] = [
    { id: 0, opcode: opcodes[0], segments: word(source, 0), signaled: false },
    { id: 1, opcode: opcodes[1], segments: word(source, 0), ...there, immediate: 42 },
    { id: 2, opcode: opcodes[2], segments: word(source, 1), ...there, operand: 2n },
    { id: 3, opcode: opcodes[3], segments: word(source, 2), ...there, compare: 7n, operand: 11n },
    { id: 4, opcode: opcodes[4], segments: word(source, 3), ...there },
  ];
  const collect = async (count: number): Promise<void> => {
    for (sent.push(...polled.poll(8)); sent.length < count; sent.push(...polled.poll())) await sleep(realClock, 1);
  };
  a.postSend(requests);
  await collect(4);
  assert.deepEqual([...local, ...words], [5n, 5n, 7n, 11n, 11n, 5n]);
  const kinds: T.CompletionOpcode[] = received.map(({ opcode }) => opcode);
  assert.deepEqual([...kinds, received[1].immediate], ['receive', 'receive-write', 42]);
  assert.deepEqual([received[0].id, received[0].byteLength, received[0].queuePairNumber], [1, 8, b.number]);
  assert(events.some((event) => event.type === 'srq-limit-reached' && event.srq === srq));

  target.deregister();
  a.postSend([requests[4]]);
  await collect(6);
  const statuses: T.CompletionStatus[] = sent.slice(3).map(({ status }) => status);
  assert.deepEqual(statuses, ['success', 'remote-access-error', 'flushed']);
  assert(polled.depth >= 16 && srq.depth === 2 && near.counters().rnrNaks === 0);
  stopListening();
  dialled.close();
  assert.equal((await accepted.closed).code, 'closed');
  for (const made of [a, srq, polled, ours]) made.destroy();
  near.close();
  far.close();
}

async function simulation(): Promise<void> {
  const [recovery, read, connections]: [T.RecoveryMode, T.ReadMode, T.ConnectionScheme] = ['selective', 'r2w', 'xrc'];
  const { fabric, endpoint }: T.Simulation = await simulate({
    ...{ hosts: 8, transport: 'sim', link: 'HDR', topology: 'fat-tree:4,2', routing: 'dmodk', oversubscription: 2 },
    ...{ mtu: 2048, loss: 0.01, seed: 3, recovery, read, connections },
  });
  const [near, far]: T.SimulatedEndpoint[] = [endpoint(0, { queues: 2 }), endpoint(7)];
  const device: T.SimulatedDevice = near.device;
  const limit: T.RunOptions = { timeLimitMs: 60_000 };
  await fabric.run(async () => {
    const server = await far.listen();
    const [a, b] = await Promise.all([near.connect(server.address), server.accept()]);
    const size: T.SizeOnlyMemory = { sizeOnly: true, byteLength: 1 << 20 };
    await Promise.all([a.send(size), b.receive().then((message) => message.into(size))]);
    await a.read(far.lend(size, { read: true }).remote, size);
    near.clock.charge(1);
    await device.compute(2, 4);
    await fabric.clock.hold(sleep(realClock, 1));
  }, limit);
  assert(fabric.clock.simulated && fabric.clock.now() > 2 && device.chargedMs >= 1 && device.host === 0);
  const [counters]: T.QueuePairCounters[] = device.queuePairCounters();
  assert(counters.remoteHost === 7 && counters.queuePairNumber > 0 && counters.packetsSent > 0);
  assert(counters.bytesSent > counters.retransmittedBytes && counters.peakReadsAsRequester > 0);
  assert(counters.rnrNaks + counters.timeouts + counters.duplicatePackets + counters.peakReadsAsResponder >= 0);
  const memory: T.ConnectionMemory = device.connectionMemory();
  assert(memory.connections > 0 && memory.connectionBytes > 0 && memory.bufferBytes > 0);
  const port: T.PortCounters = fabric.portCounters()[fabric.subnet.topology.nodes[0].ports[1]?.id ?? -1];
  assert(port.bytes > 1 << 20 && port.packets > 0 && port.busyMs > 0 && port.name.includes('->'));
  assert(port.link + port.creditWaitMs + port.droppedPackets >= 0);

  const faults: T.Faults = fabric.faults;
  const heal: T.Heal = faults.partition([1]);
  const listener = await fabric.run(endpoint(1).listen());
  await assert.rejects(fabric.run(near.connect(listener.address, { timeoutMs: 10 })), code('timed-out'));
  heal();
  for (const undo of [faults.failLink(0), faults.freeze(2), faults.dropPackets(0.5, 1)]) undo();
  faults.crash(3);
  faults.reorderPackets(0.1, 1);
  faults.healAll();
  await fabric.run(near.connect(listener.address));
  fabric.close();

  const bareOptions: T.SimulatedFabricOptions = { hosts: 2, link: CALIBRATION, trains: true };
  const bare: T.SimulatedFabric = fabrics.createSimulatedFabric(bareOptions);
  const domain = bare.openDevice(1).allocateProtectionDomain();
  const region = domain.registerMemory({ sizeOnly: true, byteLength: 2 ** 40 });
  assert(region.sizeOnly && region.length === 2 ** 40 && region.bytes.length === 0);
  await assert.rejects(bare.run(new Promise(() => {})), code('deadlock'));
  bare.close();
}

async function broadcast(): Promise<void> {
  const { fabric, endpoint } = await simulate({ hosts: 5 });
  await fabric.run(async () => {
    const source = endpoint(0);
    const shape: T.BroadcastRootOptions = { fanout: 1, patienceMs: 50 };
    const root: T.BroadcastRoot = createBroadcastRoot(source, shape);
    const blob = Buffer.alloc(300_000, 'released');
    root.publish('blob', blob);
    const { address } = await source.listen({ onConnection: (connection) => root.add(connection) });
    const joining: T.JoinOptions = { ...SECURITY, signal: new AbortController().signal };
    const members: T.BroadcastMember[] = await Promise.all(
      [1, 2, 3, 4].map(async (host) => joinBroadcast(await endpoint(host).connect(address), joining)),
    );
    members[0].publish('blob', blob);
    const copies = members.slice(1).map(() => Buffer.alloc(blob.length));
    await Promise.all(copies.map((copy, index) => members[1 + index].fetch('blob', copy, { signal: joining.signal })));
    assert(copies.every((copy) => copy.equals(blob)));
    await members[1].withdraw('blob');
    await root.withdraw('blob');
    await assert.rejects(members[1].fetch('blob', copies[0]), code('withdrawn'));
    for (const member of members) member.close();
  });
  fabric.close();
}

async function topologies(folder: string): Promise<void> {
  const routing: F.RoutingName = 'mlid';
  const shape: F.SubnetOptions = { hosts: 16, topology: 'fat-tree:4,3', routing, oversubscription: 1 };
  const subnet: F.Subnet = fabrics.buildSubnet(shape);
  const topology: F.Topology = subnet.topology;
  assert.deepEqual([subnet.routing, subnet.lmc, subnet.adaptive, subnet.baseLid(4)], ['mlid', 2, false, 20]);
  assert.deepEqual([topology.hostCount, topology.nodes.length, topology.links.length], [16, 36, 96]);
  const route: F.Link[] = fabrics.traceRoute(subnet, 0, 15, 1);
  const { id, from, fromPort, to, toPort, rateScale } = route[1];
  const leaf: F.FabricNode = topology.nodes[from];
  assert(
    route.length === 6 && leaf.id === from && leaf.guid > 0n && leaf.ports[fromPort]?.id === id && rateScale === 1,
  );
  assert.equal(
    fabrics.linkName(topology, route[1]),
    `${leaf.name}[${fromPort}] -> ${topology.nodes[to].name}[${toPort}]`,
  );
  const table = subnet.forwardingTable(from);
  assert.deepEqual([table[subnet.destinationLid(0, 15, 1)], table[0]], [fromPort, fabrics.NO_ROUTE]);
  assert(subnet.candidatePorts(from, 15).includes(fromPort) && !fabrics.hasCreditLoop(subnet) && topology.name);

  const pattern: F.PatternName = 'all-to-one';
  assert(fabrics.PATTERNS.includes(pattern) && fabrics.ROUTINGS.includes('adaptive'));
  const traffic: F.PatternOptions = { pattern, hosts: 16, seed: 2, queues: 1 };
  const loads: F.LinkLoads = fabrics.linkLoads(subnet, traffic);
  assert.deepEqual([loads.busiestLinkFlows, loads.flows[loads.busiest[0].id]], [7, 7]);
  const drawing: F.DrawingOptions = { loads, route, title: 'Our tree' };
  assert.match(fabrics.drawSubnet(subnet, drawing), /<svg.*Our tree/s);
  const offered: F.TrafficOptions = { pattern: 'uniform', hosts: 4, load: 0.2, link: 'QDR', mtu: 2048, lanes: 2 };
  const result: F.TrafficResult = fabrics.simulateTraffic(subnet, offered);
  assert(result.load === 0.2 && Math.abs(result.throughput - 0.2) < 0.03 && result.bytesPerSecond > 0);
  assert(result.p99Microseconds >= result.meanMicroseconds);

  const files: F.SubnetFiles = fabrics.exportSubnet(subnet);
  for (const name of ['fabric.net', 'guid2lid', 'lfts.txt'] as const) writeFileSync(join(folder, name), files[name]);
  const imported = fabrics.buildSubnet({ topology: join(folder, 'fabric.net'), tables: join(folder, 'lfts.txt') });
  assert.deepEqual([imported.routing, fabrics.linkLoads(imported, traffic).busiestLinkFlows], ['opensm', 7]);
}

async function experiments(): Promise<void> {
  const cluster: F.ConnectionMemoryOptions = { hostCounts: [4], processesPerHost: 2 };
  const [rc]: F.ConnectionMemoryRow[] = await fabrics.measureConnectionMemory(cluster);
  assert.deepEqual([rc.scheme, rc.hosts, rc.connections, rc.bytes], ['rc', 4, 6, rc.connectionBytes + rc.bufferBytes]);
  assert(rc.writeMicroseconds > 0);
  const lossy: F.GoodputOptions = {
    ...{ losses: [0.05], recoveries: ['selective'], lossyFeedback: false },
    ...{ mtu: 1024, packetsPerMessage: 16, messages: 20 },
  };
  const [row]: F.GoodputRow[] = await fabrics.measureGoodput(lossy);
  assert(row.recovery === 'selective' && row.loss === 0.05 && row.goodput < 1);
  assert(row.retransmittedShare > 0 && row.timeouts >= 0);
  const [cycled]: F.QueueCyclingRow[] = await fabrics.measureQueueCycling([2]);
  assert(cycled.limit === 'link' && cycled.queues === 2 && cycled.bytesPerSecond > 1e10);
  const reading: F.ReadOptions = { sizes: [64], link: 'HDR' };
  const [ra]: F.ReadRow[] = await fabrics.measureReads(reading);
  assert(ra.read === 'ra' && ra.bytes === 64 && ra.busyMicroseconds >= ra.microseconds && ra.bytesPerSecond > 0);
  assert(ra.requesterEntries > ra.responderEntries);
}

async function benchmarks(): Promise<void> {
  const simulated: B.Bench = await bench.openBench({ transport: { transport: 'sim', link: 'EDR' } });
  const effort: B.Effort = { iterations: 4, seconds: 1 };
  for (const layer of bench.BENCH_LAYERS) {
    for (const test of bench.BENCH_TESTS) {
      for (const op of bench.BENCH_OPERATIONS) {
        const plan: B.Plan = { test, op, layer, bytes: 64 };
        const got: B.Measurement = await simulated.measure(plan, effort);
        assert(got.op === op && got.iterations === 4 && got.simulated && got.processorSeconds === undefined);
        assert(got.bytesPerSecond === 64 * got.messagesPerSecond && got.rnrNaks + got.retransmittedBytes === 0);
        const times = [got.microseconds, got.meanMicroseconds, got.p99Microseconds, got.roundTripMicroseconds];
        assert(times.every((time) => Number(time) > 0 === (test === 'latency')));
      }
    }
  }
  const tooLarge: B.Plan = { test: 'latency', op: 'send', layer: 'verbs', bytes: bench.MAX_BENCH_BYTES + 1 };
  await assert.rejects(simulated.measure(tooLarge), code('invalid-argument'));
  await simulated.close();

  const link = { transport: { transport: 'tcp' }, token: 'a secret', tls: false } as const;
  let served = Promise.resolve();
  const peer = await new Promise<string>((onListening) => {
    const serving: B.BenchServerOptions = { ...link, address: '127.0.0.1:0', onListening, onRefusal: assert.ifError };
    served = bench.serveBench(serving);
  });
  const joining: B.BenchOptions = { ...link, peer };
  const real = await bench.openBench(joining);
  assert(resolveLink(await bench.calibrate(real, effort)).bytesPerSecond > 0);
  await Promise.all([real.close(), served]);
}

async function conformance(): Promise<void> {
  const checks: ConformanceCheck[] = CONFORMANCE_CHECKS.filter(({ name }) => name.startsWith('atomics: '));
  assert(checks.length > 0);
  for (const { run } of checks) assert.equal((await run(await openDevice(), await openDevice())).skipped, undefined);
}

async function addon(): Promise<void> {
  const builder = createRequire(import.meta.url).resolve('@rayfabric/transport/build-verbs');
  const build = (...flags: string[]) => spawnSync(process.execPath, [builder, ...flags], { env: { CXX: 'false' } });
  assert.deepEqual([build().status, build('--if-possible').status], [1, 0]);

  let devices: T.RdmaDevice[] = [];
  try {
    devices = listDevices();
  } catch (error) {
    assert(code('no-addon')(error) || code('no-device')(error));
  }
  const ports: T.RdmaPort[] = devices.flatMap(({ name, ports }) => (name ? ports : []));
  for (const { port, active, linkLayer, lid, lmc, mtu, gids } of ports) {
    assert(port > 0 && typeof active === 'boolean' && linkLayer && lid + lmc + mtu >= 0);
    assert(gids.every(({ index, gid, type }) => index >= 0 && gid.length === 32 && type));
  }
  await assert.rejects(openDevice({ transport: 'verbs', device: 'no such device' }), { badInput: true });
}
