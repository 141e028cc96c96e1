import { expect, test } from 'vitest';
import { cluster, pattern, sleep } from './support.js';

const BODY = pattern(1000);

/** Every sender floods host 0, which takes 20 µs over each message. */
async function incast(senders, messagesEach, options) {
  const { run, endpoint, clock } = await cluster('sim', { eagerThreshold: 1024, ...options }, 1 + senders);
  const sink = endpoint(0);
  const sources = Array.from({ length: senders }, (_, index) => endpoint(1 + index));
  const order = [];
  const failures = [];
  await run(async () => {
    let busy = Promise.resolve();
    const drain = async (connection) => {
      for await (const message of connection) {
        order.push(message.header);
        busy = busy.then(() => sleep(clock, 0.02));
        await busy;
      }
    };
    const server = await sink.listen();
    const outgoing = await Promise.all(sources.map((source) => source.connect(server.address)));
    const incoming = [];
    while (incoming.length < senders) incoming.push(await server.accept());
    const flood = async (connection, header) => {
      for (let index = 0; index < messagesEach; index++) await connection.send(BODY, { header });
      await connection.close();
    };
    const results = await Promise.allSettled([...outgoing.map(flood), ...incoming.map(drain)]);
    failures.push(...results.flatMap(({ reason }) => reason ?? []));
  });
  const rnrNaks = sources.reduce((sum, source) => sum + source.counters().rnrNaks, 0);
  return { order, failures, rnrNaks, bufferBytes: sink.counters().bufferBytes };
}

test.each(['shared', 'per-peer'])(
  '64 senders into a slow receiver meet RNR NAKs only without credits: %s',
  async (buffers) => {
    const options = { buffers, creditWindow: 4 };
    const [credits, none] = [await incast(64, 40, options), await incast(64, 40, { ...options, flowControl: 'none' })];
    expect([credits.order.length, none.order.length]).toEqual([64 * 40, 64 * 40]);
    expect(credits.rnrNaks).toBe(0);
    expect(none.rnrNaks).toBeGreaterThan(0);
  },
);

test('without credits, a sender whose retries run out fails with the cause', async () => {
  const { failures } = await incast(8, 200, { flowControl: 'none', creditWindow: 4, rnrRetries: 0 });
  expect(failures.some(({ message }) => message.includes('RNR retries ran out'))).toBe(true);
  expect((await incast(8, 200, { creditWindow: 4, rnrRetries: 0 })).failures).toEqual([]);
});

test.each([2, 50, 1000])('the pool stays within its budget for %i peers, and starves none', async (senders) => {
  const poolBytes = 7 << 20;
  const { order, rnrNaks, bufferBytes, failures } = await incast(senders, 12, { poolBytes });
  expect({ failures, rnrNaks, delivered: order.length }).toEqual({ failures: [], rnrNaks: 0, delivered: senders * 12 });
  expect(bufferBytes).toBeLessThanOrEqual(poolBytes);
  expect(new Set(order.slice(0, order.length / 2)).size).toBe(senders);
});

test('per-peer buffers grow with the peers, and the shared pool with demand', async () => {
  const bufferBytes = async (senders, buffers) => (await incast(senders, 1, { buffers })).bufferBytes;
  const perPeer = await bufferBytes(64, 'per-peer');
  expect(perPeer).toBe(64 * (32 + 2) * (8 + 16 + 1024 + 1024));
  expect(await bufferBytes(64, 'shared')).toBeLessThan(perPeer / 4);
});
