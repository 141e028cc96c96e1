import { connectQueuePair } from '@rayfabric/transport';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { frame, LAST, listenOnLoopback, OPCODE, openTcp, rawPeer, TYPE, until } from './raw-peer.js';

const PEER_NUMBER = 77;
/** The granted region is the middle third of the memory. */
const GRANTED = 1024;
const GUARD = 0xaa;

const bytes = (length) => Buffer.alloc(length, 0x55);

/** A queue pair whose peer is a bare socket. */
async function facingRawPeer(listener, memory = Buffer.alloc(3 * GRANTED, GUARD)) {
  const peer = await rawPeer(listener);
  const domain = listener.device.allocateProtectionDomain();
  const access = { remoteWrite: true, remoteRead: true, remoteAtomic: true };
  const region = domain.registerMemory(memory.subarray(GRANTED, -GRANTED), access);
  const cq = listener.device.createCompletionQueue({ depth: 16 });
  const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 4, receiveDepth: 4 });
  connectQueuePair(queuePair, { remote: { queuePairNumber: PEER_NUMBER }, channel: peer.channel });
  const route = { to: queuePair.number, from: PEER_NUMBER };
  const write = { ...route, type: TYPE.request, code: OPCODE.write, remoteAddress: region.address, rkey: region.rkey };
  const segments = (length) => [{ region, offset: region.length - length, length }];
  const guardsAreIntact = () =>
    [memory.subarray(0, GRANTED), memory.subarray(-GRANTED)].every((guard) =>
      guard.equals(Buffer.alloc(GRANTED, GUARD)),
    );
  return { ...peer, memory, region, cq, queuePair, route, write, segments, guardsAreIntact };
}

/** Posts 8 bytes of work at the very end of the region, and waits until the peer has been asked. */
async function ask({ queuePair, segments, heard }, opcode) {
  queuePair.postSend([{ id: 1, opcode, segments: segments(8), remoteAddress: 0, rkey: 0 }]);
  await until(() => heard.length > 0);
}

// biome-ignore format: a table
const VIOLATIONS = [
  ['unknown type', () => frame({ type: 200 })],
  ['limit is 1048576', ({ write }) => frame({ ...write, payloadBytes: 2 ** 32 - 1, length: 2 ** 32 - 1 })],
  ['limit is 65536', () => frame({ type: TYPE.control, payloadBytes: 2 ** 30 })],
  ['not JSON', () => frame({ type: TYPE.control }, Buffer.from('{"a":'))],
  ['too many control messages', () => Buffer.concat(Array(1025).fill(frame({ type: TYPE.control }, Buffer.from('0'))))],
  ['malformed request', ({ write }) => frame({ ...write, code: 9 })],
  ['malformed request', ({ write }) => Buffer.concat([frame({ ...write, length: 8 }), frame({ ...write, length: 8 })])],
  ['more bytes than its request', ({ write }) => frame({ ...write, length: GRANTED, flags: LAST }, bytes(GRANTED + 1))],
  ['more bytes than its request', ({ write, route }) =>
    Buffer.concat([frame({ ...write, length: GRANTED }, bytes(GRANTED)), frame({ ...route, type: TYPE.data }, bytes(1))])],
  ['more bytes than its request', ({ write }) => frame({ ...write, code: OPCODE.read, length: 8, flags: LAST }, bytes(8))],
  ['fewer bytes than its request', ({ write }) => frame({ ...write, length: 9, flags: LAST }, bytes(8))],
  ['not asked for', ({ route }) => frame({ ...route, type: TYPE.response, flags: LAST }, bytes(8))],
  ['not asked for', ({ route }) => frame({ ...route, type: TYPE.response, flags: LAST }, bytes(9)), 'read'],
  ['not asked for', ({ route }) => frame({ ...route, type: TYPE.response, flags: LAST }, bytes(8)), 'write'],
  ['fewer bytes than were asked', ({ route }) => frame({ ...route, type: TYPE.response, flags: LAST }, bytes(7)), 'read'],
  ['in place of the bytes', ({ route }) => frame({ ...route, type: TYPE.acknowledge, sequence: 1 }), 'read'],
  ['request that was not made', ({ route }) => frame({ ...route, type: TYPE.acknowledge, sequence: 2 }), 'write'],
  ['malformed receiver-not-ready', ({ route }) => frame({ ...route, type: TYPE.notReady, code: 32 }), 'send'],
].map(([cause, framesFor, asked]) => ({ cause, framesFor, asked }));

test.each(VIOLATIONS)('$cause: closes that connection only', async ({ cause, framesFor, asked }) => {
  const listener = await listenOnLoopback();
  const [offender, bystander] = [await facingRawPeer(listener), await facingRawPeer(listener)];
  if (asked) await ask(offender, asked);
  offender.socket.write(framesFor(offender));
  expect(await offender.channel.closed).toMatchObject({
    code: 'protocol-violation',
    message: expect.stringContaining(cause),
  });
  await offender.closed;
  expect(offender.guardsAreIntact()).toBe(true);
  expect(offender.cq.poll().map(({ status }) => status)).toEqual(asked ? ['retry-exceeded'] : []);

  bystander.socket.write(frame({ ...bystander.write, length: 8, flags: LAST }, bytes(8)));
  await until(() => bystander.heard.length > 0);
  expect(Buffer.concat(bystander.heard)).toEqual(
    frame({ type: TYPE.acknowledge, to: PEER_NUMBER, from: bystander.route.to, sequence: 1 }),
  );
  expect(bystander.memory.subarray(GRANTED, GRANTED + 8)).toEqual(bytes(8));
  await (await openTcp()).dial(listener.address);
});

test("a peer cannot reach another connection's queue pair, even with its number and key", async () => {
  const listener = await listenOnLoopback();
  const [stranger, owner] = [await rawPeer(listener), await facingRawPeer(listener)];
  stranger.socket.write(frame({ ...owner.write, length: 8, flags: LAST }, bytes(8)));
  await until(() => stranger.heard.length > 0);
  expect(stranger.heard[0][0]).toBe(TYPE.absent);
  expect(owner.memory.every((byte) => byte === GUARD)).toBe(true);
  expect(owner.queuePair.state).toBe('ready-to-send');
});

test('whatever frames come, nothing outside the granted region is written or revealed', async () => {
  const listener = await listenOnLoopback();
  const nearEdges = fc.constantFrom(
    -GRANTED,
    -8,
    -1,
    0,
    0,
    0,
    0.5,
    8,
    GRANTED - 8,
    GRANTED - 7,
    GRANTED,
    Number.NaN,
    Infinity,
  );
  const sizes = fc.constantFrom(0, 1, 8, 8, 8, GRANTED, GRANTED + 1);
  const anyFrame = fc.record({
    type: fc.constantFrom(TYPE.request, TYPE.request, TYPE.request, TYPE.data, TYPE.response),
    code: fc.nat(OPCODE.fetchAdd),
    flags: fc.constantFrom(0, LAST, LAST, 3),
    offset: nearEdges,
    length: fc.oneof({ arbitrary: sizes, weight: 9 }, { arbitrary: fc.constant(2 ** 32 - 1), weight: 1 }),
    // Mostly honest, so that a run gets past its first frame.
    carries: fc.option(sizes, { freq: 2 }),
  });
  let runsThatWrote = 0;
  const property = fc.asyncProperty(fc.array(anyFrame, { minLength: 1, maxLength: 4 }), async (frames) => {
    const victim = await facingRawPeer(listener);
    victim.region.bytes.fill(0);
    victim.queuePair.postReceive([{ id: 1, segments: victim.segments(8) }]);
    for (const [sequence, { offset, carries, ...fields }] of frames.entries()) {
      const honest = fields.code <= OPCODE.write ? Math.min(fields.length, 2 * GRANTED) : 0;
      const request = {
        ...victim.write,
        ...fields,
        sequence,
        remoteAddress: victim.region.address + offset,
        operand: 1n,
      };
      victim.socket.write(frame(request, bytes(carries ?? honest)));
    }
    // Once this has been read, so has all before it; one more turn lets any Read be answered.
    victim.socket.write(frame({ type: TYPE.control }, Buffer.from('0')));
    await victim.channel.receive().then(
      () => setImmediate(() => victim.channel.close()),
      (error) => expect(error.code).toBe('protocol-violation'),
    );
    await victim.closed;
    expect(victim.guardsAreIntact()).toBe(true);
    expect(Buffer.concat(victim.heard).includes(GUARD)).toBe(false);
    if (victim.region.bytes.some((byte) => byte !== 0)) runsThatWrote++;
    victim.queuePair.destroy();
  });
  await fc.assert(property, { seed: 4, numRuns: 150 });
  expect(runsThatWrote).toBeGreaterThan(10);
});

test('claims of huge payloads, and Reads that are never collected, allocate nothing large', async () => {
  const MiB = 2 ** 20;
  const listener = await listenOnLoopback();
  const memory = Buffer.alloc(16 * MiB);
  const peers = [];
  while (peers.length < 20) peers.push(await facingRawPeer(listener, memory));
  const [reader, ...writers] = peers;
  const allocated = () => {
    globalThis.gc();
    return process.memoryUsage().arrayBuffers;
  };
  const before = allocated();

  const { length } = reader.region;
  for (const [index, { socket, write }] of writers.entries()) {
    socket.write(
      frame({ ...write, remoteAddress: write.remoteAddress + index, length: 8 * MiB, payloadBytes: MiB }, bytes(1)),
    );
  }
  reader.socket.pause();
  for (let sequence = 0; sequence < 500; sequence++) {
    reader.socket.write(frame({ ...reader.write, code: OPCODE.read, sequence, length, flags: LAST }));
  }
  reader.socket.write(frame({ type: TYPE.control }, Buffer.from('0')));
  await reader.channel.receive();
  await until(() => memory.subarray(GRANTED, GRANTED + writers.length).equals(bytes(writers.length)));
  expect(allocated() - before).toBeLessThan(2 * MiB);
});
