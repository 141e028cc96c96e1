import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulate, sliceMemory } from '../../src/index.js';
import { Mailbox } from '../../src/mailbox.js';
import { cluster, join, pattern, sleep, withPair } from './support.js';

const settings = fc.record({
  seed: fc.nat(1000),
  queues: fc.integer({ min: 1, max: 4 }),
  buffers: fc.constantFrom('shared', 'per-peer'),
  flowControl: fc.constantFrom('credits', 'credits', 'none'),
  creditWindow: fc.integer({ min: 1, max: 8 }),
  eagerThreshold: fc.constantFrom(0, 256, 2048),
  poolBytes: fc.constantFrom(28_000, 200_000),
  loss: fc.constantFrom(0, 0.02),
});
const sizes = fc.oneof({ arbitrary: fc.nat(2100), weight: 9 }, fc.nat(150_000));
const scripts = fc.array(fc.record({ size: sizes, pauseMs: fc.constantFrom(0, 0, 0, 0.05), asks: fc.boolean() }), {
  maxLength: 40,
  size: 'max',
});

/** Sends the script, while receiving the same script from the other end. */
async function play(connection, script, flowControl) {
  // Without credits, unread messages can fill every buffer and shut out the frames that a transfer needs.
  const inbox = new Mailbox();
  if (flowControl === 'none') connection.onMessage((message) => inbox.put(message));
  const sends = script.map(({ size, asks }, index) =>
    asks
      ? connection.request(pattern(size, index)).then(async (reply) => expect(await reply.json()).toBe(index))
      : connection.send(pattern(size, index)),
  );
  for (const [index, { size, pauseMs, asks }] of script.entries()) {
    if (pauseMs) await sleep(connection.endpoint.clock, pauseMs);
    const message = await (flowControl === 'none' ? inbox.take() : connection.receive());
    expect((await message.bytes()).equals(pattern(size, index))).toBe(true);
    if (asks) sends.push(message.reply(`${index}`));
  }
  await Promise.all(sends);
}

test('nothing is lost, repeated, reordered or deadlocked, whatever the settings and the fabric do', async () => {
  const property = fc.asyncProperty(
    settings,
    fc.array(scripts, { minLength: 1, maxLength: 3 }),
    async (options, plays) => {
      const { fabric, endpoint } = await simulate({ ...options, hosts: 1 + plays.length });
      const hub = endpoint(0);
      const spokes = plays.map((_, index) => endpoint(1 + index));
      await fabric.run(async () => {
        const pairs = [];
        for (const spoke of spokes) pairs.push(await join(spoke, hub));
        fabric.faults.reorderPackets(0.2, 0.02);
        await Promise.all(
          pairs.flatMap((ends, index) => ends.map((end) => play(end, plays[index], options.flowControl))),
        );
        for (const [near, far] of pairs) {
          await near.close();
          for await (const extra of far) expect.unreachable(`an extra message of ${extra.byteLength} bytes`);
        }
      });
      if (options.flowControl === 'credits')
        for (const node of [hub, ...spokes]) expect(node.counters().rnrNaks).toBe(0);
      if (options.buffers === 'shared') expect(hub.counters().bufferBytes).toBeLessThanOrEqual(options.poolBytes);
      fabric.close();
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test('order survives the wrap of the frame counter', () =>
  withPair('tcp', { queues: 3, eagerThreshold: 0 }, async (a, b) => {
    const count = 70_000;
    const filler = 'x'.repeat(600); // Two of these do not fit in a frame.
    let expected = 0;
    b.onMessage(({ header }) => header[0] === expected && expected++);
    for (let index = 0; index < count; index++) await a.send('', { header: [index, filler] });
    await a.close();
    expect(expected).toBe(count);
  }));

test('a size takes exactly the time that its bytes would', async () => {
  const timeWith = async (memoryOf) => {
    const { run, endpoint, clock } = await cluster('sim', { queues: 2, loss: 0.01 });
    return run(async () => {
      const [a, b] = await join(endpoint(0), endpoint(1));
      b.onMessage(async (message) => {
        await message.into(memoryOf(message.byteLength));
        message.reply(memoryOf(100));
      });
      await Promise.all([0, 50, 8000, 9000, 2_000_000].map((size) => a.request(memoryOf(size))));
      await a.read(b.endpoint.lend(memoryOf(500_000), { read: true }).remote, memoryOf(500_000));
      return [clock.now(), a.counters()];
    });
  };
  expect(await timeWith((byteLength) => ({ sizeOnly: true, byteLength }))).toEqual(await timeWith(pattern));
});

test('only a simulation of sizes allocates memory without contents, and either kind is sliced alike', async () => {
  const allocate = async (transport, options) => (await (await cluster(transport, options)).endpoint(0)).allocate(12);
  expect(await allocate('tcp')).toEqual(new Uint8Array(12));
  expect(await allocate('sim')).toEqual(new Uint8Array(12));
  const size = await allocate('sim', { payloads: 'sizes' });
  expect(sliceMemory(size, 4)).toEqual({ sizeOnly: true, byteLength: 8 });

  const floats = new Float32Array(4).subarray(1);
  sliceMemory(floats, 4, 4).set(new Uint8Array(new Float32Array([2.5]).buffer));
  expect([...floats]).toEqual([0, 2.5, 0]);
  for (const memory of [size, floats]) expect(() => sliceMemory(memory, 8, 5)).toThrow(/byteLength is 5.*0 to 4/);
});
