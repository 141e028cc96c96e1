import { expect, onTestFinished, test } from 'vitest';
import { BENCH_LAYERS, BENCH_OPERATIONS, BENCH_TESTS, openBench, serveBench } from '../src/bench/index.js';
import { measure, respond } from '../src/bench/measure.js';
import { codeOf, withPair } from './messaging/support.js';

const PLANS = BENCH_LAYERS.flatMap((layer) =>
  BENCH_OPERATIONS.flatMap((op) => BENCH_TESTS.map((test) => ({ layer, op, test }))),
);

async function benchOn(transport) {
  const listen = () => new Promise((onListening) => serveBench({ transport, onListening }));
  const bench = await openBench({ transport, peer: transport.transport === 'tcp' ? await listen() : undefined });
  onTestFinished(() => bench.close());
  return bench;
}

test.each(['sim', 'tcp'])('every test of every operation runs on both layers of %s', async (transport) => {
  const bench = await benchOn({ transport, queues: 2 });
  for (const plan of PLANS) {
    for (const bytes of [1, 70_000]) {
      const result = await bench.measure({ ...plan, bytes }, { iterations: bytes === 1 ? 300 : 20 });
      expect(result).toMatchObject({ ...plan, bytes, simulated: transport === 'sim' });
      expect(result.bytesPerSecond).toBe(result.messagesPerSecond * bytes);
      expect(result.messagesPerSecond).toBeGreaterThan(0);
    }
  }
});

test('on SDR, whose data rate is 8 Gb/s, every way of moving large messages is bound by the link', async () => {
  const bench = await benchOn({ transport: 'sim', link: 'SDR' });
  const bytes = 1 << 20;
  for (const plan of PLANS) {
    const result = await bench.measure({ ...plan, bytes }, { iterations: 24 });
    const oneWay = plan.op === 'read' ? result.roundTripMicroseconds : result.microseconds;
    const bytesPerSecond = plan.test === 'latency' ? bytes / (oneWay / 1e6) : result.bytesPerSecond;
    expect(bytesPerSecond / 1e9).toBeGreaterThan(0.93);
    expect(bytesPerSecond / 1e9).toBeLessThan(1);
  }
});

test('bytes that land in the wrong place are noticed', () =>
  withPair('sim', {}, async (control, peer) => {
    const lend = peer.endpoint.lend.bind(peer.endpoint);
    peer.endpoint.lend = (memory, access) => lend(Buffer.alloc(memory.byteLength), access);
    const plan = { test: 'bandwidth', op: 'write', layer: 'messaging', bytes: 100 };
    const outcomes = [measure({ control, queues: 1 }, plan, { iterations: 8 }), respond(peer)].map(codeOf);
    expect(await Promise.all(outcomes)).toEqual(['corrupted', 'corrupted']);
  }));
