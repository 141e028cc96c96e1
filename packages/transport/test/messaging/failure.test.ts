import { expect, test } from 'vitest';
import { connectQueuePair } from '../../src/index.js';
import { encodeMessage } from '../../src/messaging/encode.js';
import {
  Kind,
  Lane,
  signalRecord,
  WIRE_VERSION,
  writeFrameHeader,
  writeRecord,
} from '../../src/messaging/link/wire.js';
import { cluster, codeOf, join, pattern, sleep, withPair } from './support.js';

const echo = (connection) => connection.onMessage(async (message) => message.reply(await message.bytes()));
const works = async (connection) => expect(await (await connection.request('well?')).text()).toBe('well?');

test.each(['freeze', 'crash'])(
  'after a %s, only that peer is lost, and the memory that it was given is safe',
  async (fault) => {
    const { run, endpoint, fabric, clock } = await cluster('sim', { heartbeatTimeoutMs: 1000 }, 3);
    await run(async () => {
      const hub = endpoint(0);
      const [[doomed, toDoomed], [healthy, toHealthy]] = [await join(endpoint(1), hub), await join(endpoint(2), hub)];
      echo(toHealthy);
      doomed.send(pattern(100_000));
      const message = await toDoomed.receive();
      const heal = fabric.faults[fault](1);
      const [slot, startMs] = [Buffer.alloc(100_000), clock.now()];
      expect(['timed-out', 'connection-lost']).toContain(await codeOf(message.into(slot)));
      expect(clock.now() - startMs).toBeLessThanOrEqual(1250);
      heal();
      await sleep(clock, 5000);
      expect(slot.equals(Buffer.alloc(100_000))).toBe(true);
      await works(healthy);
      expect(hub.counters().connections).toBe(1);
    });
  },
);

test('heartbeats keep an idle connection, and a full one, alive', () =>
  withPair('sim', { heartbeatTimeoutMs: 100, creditWindow: 1 }, async (a, b, { clock }) => {
    for (let index = 0; index < 5; index++) a.send(pattern(8000));
    await sleep(clock, 10_000);
    echo(a);
    await works(b);
  }));

test('a restarted peer is a new connection, which gets nothing meant for the old one', async () => {
  const { run, endpoint, fabric } = await cluster('sim', { heartbeatTimeoutMs: 1000 });
  await run(async () => {
    const client = endpoint(0);
    const { address } = await endpoint(1).listen({ address: 'host1:7000', onConnection: echo });
    const old = await client.connect(address);
    await works(old);
    fabric.faults.crash(1)();
    const reborn = endpoint(1);
    await reborn.listen({ address, onConnection: echo });
    const fresh = await client.connect(address);
    expect(['timed-out', 'connection-lost']).toContain(await codeOf(old.request('for the old one')));
    await works(fresh);
    expect(reborn.counters().messagesReceived).toBe(1);
  });
});

/** Shakes hands with bare verbs, and then sends whatever it is given. */
async function faultyPeer({ device }, address, hello = {}) {
  const channel = await device.dial(address);
  const swap = (message) => channel.send(message) ?? channel.receive();
  const terms = { queues: 1, eagerThreshold: 8192, heartbeatTimeoutMs: 0, guaranteedCredits: 1 };
  await swap({ version: WIRE_VERSION, provider: device.provider, ...terms, ...hello });
  const domain = device.allocateProtectionDomain();
  const cq = device.createCompletionQueue({ depth: 64, onCompletions() {} });
  const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 8, receiveDepth: 8 });
  const answer = await swap({ addresses: [queuePair.address] });
  if (answer.refused) return answer;
  const segmentOf = (bytes) => ({
    region: domain.registerMemory(bytes, { localWrite: true }),
    offset: 0,
    length: bytes.length,
  });
  connectQueuePair(queuePair, { remote: answer.addresses[0], channel });
  queuePair.postReceive(Array(8).fill({ id: 0, segments: [segmentOf(new Uint8Array(10_000))] }));
  await swap({ ready: true });
  return (frames) =>
    queuePair.postSend(frames.map((bytes) => ({ id: 0, opcode: 'send', segments: [segmentOf(bytes)] })));
}

function frame(header, ...records) {
  const bytes = Buffer.alloc(256);
  const memory = { bytes, view: new DataView(bytes.buffer) };
  writeFrameHeader(memory, { lane: Lane.data, sequence: 0, granted: 0, surrendered: 0, ...header });
  return bytes.subarray(
    0,
    records.reduce((offset, record) => writeRecord(memory, offset, record), 8),
  );
}

const hello = encodeMessage(1, 0, 0, Buffer.from('hello'), undefined, 64);
const FAULTS = {
  'a runt': [Buffer.alloc(3)],
  'a frame larger than a buffer': [Buffer.alloc(20_000)],
  'a record longer than its frame': [frame({}, hello).fill(0xff, 20, 24)],
  'an unknown record': [frame({}, signalRecord(99))],
  'a message in the control lane': [frame({ lane: Lane.control }, hello)],
  'more frames than credits': [frame({}, hello), frame({ sequence: 1 }, hello)],
  'credits that it never had': [frame({ lane: Lane.control, surrendered: 9 })],
  'a frame far out of turn': [frame({ sequence: 30_000 }, hello)],
  'a frame twice': [frame({ sequence: 1 }, hello), frame({ sequence: 1 }, hello)],
};

test.each(['sim', 'tcp'])('on %s, a faulty peer loses its own connection and no buffer', async (transport) => {
  // Room for three peers: if a fault cost the pool its buffers, a later peer would be refused.
  const { run, endpoint } = await cluster(transport, { poolBytes: 84_000 });
  await run(async () => {
    const [host, client] = [await endpoint(0), await endpoint(1)];
    const [bystander, toBystander] = await join(client, host);
    echo(toBystander);
    const server = await host.listen();
    for (const [fault, frames] of [...Object.entries(FAULTS), ...Object.entries(FAULTS)]) {
      const [send, connection] = await Promise.all([faultyPeer(client, server.address), server.accept()]);
      send(frames);
      const expected = fault.includes('larger') ? 'connection-lost' : 'protocol-violation';
      expect([fault, (await connection.closed).code]).toEqual([fault, expected]);
      await works(bystander);
    }
    expect(client.counters().rnrNaks).toBe(0);

    const [send, connection] = await Promise.all([faultyPeer(client, server.address), server.accept()]);
    send([frame({}, { ...signalRecord(Kind.offer), byteLength: 2 ** 32 - 1 })]);
    expect(await codeOf((await connection.receive()).bytes())).toBe('too-large');
  });
});

test('another version, or absurd terms, are refused with the reason', async () => {
  const { run, endpoint } = await cluster('sim');
  await run(async () => {
    const { address } = await endpoint(0).listen();
    expect((await faultyPeer(endpoint(1), address, { version: 99 })).refused).toMatch(/version 99/);
    expect((await faultyPeer(endpoint(1), address, { queues: 1e9 })).refused).toMatch(/out of range/);
  });
});

test('an async listener that fails costs the request, or else the connection, and the server lives', async () => {
  const { run, endpoint } = await cluster('sim');
  await run(async () => {
    const reasons = [];
    const onConnection = async (peer) => {
      reasons.push(peer.closed.then(({ code }) => code));
      await peer.receive();
      peer.onMessage(async (request) => request.reply(JSON.stringify(await request.json())));
    };
    const { address } = await endpoint(0).listen({ onConnection });
    const client = endpoint(1);
    (await client.connect(address)).destroy();
    const connection = await client.connect(address);
    connection.send('hello');
    expect(await codeOf(connection.request('{'))).toBe('request-failed');
    expect(await (await connection.request('2')).text()).toBe('2');
    connection.send('1');
    expect((await connection.closed).code).toBe('connection-lost');
    expect(await Promise.all(reasons)).toEqual(['connection-lost', 'invalid-state']);
  });
});
