import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { measureOn, openFlow } from '../../src/providers/sim/experiments/flow.js';
import { createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { interconnectOf } from '../../src/providers/sim/links.js';
import { pingPongMicroseconds, relativeError } from './rig.js';

const CALIBRATION = {
  format: 'rayfabric-link',
  version: 1,
  bytesPerSecond: 50e6,
  latencyMicroseconds: 80,
  processorMicrosecondsPerMessage: 15,
  processorNanosecondsPerByte: 0.7,
};
const STREAM = { bytes: 262_144, count: 40, depth: 8 };

const folder = mkdtempSync(join(tmpdir(), 'rayfabric-link-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(content) {
  const path = join(folder, 'salle café.json');
  writeFileSync(path, content);
  return path;
}

const bytesPerSecond = (link, queues = 1) =>
  measureOn(createSimulatedFabric({ link }), async (fabric) => {
    const flow = await openFlow(fabric, 0, 1, { queues });
    return (STREAM.bytes * STREAM.count) / (await flow.stream(STREAM));
  });

test('a calibrated link gives back the latency and rate that were measured', async () => {
  const link = saved(`\ufeff${JSON.stringify(CALIBRATION, null, 2).replaceAll('\n', '\r\n')}`);
  const microseconds = await measureOn(createSimulatedFabric({ link }), (fabric) => pingPongMicroseconds(fabric, 8));
  expect(relativeError(microseconds, 80)).toBeLessThan(0.06);
  expect(relativeError(await bytesPerSecond(link), 50e6)).toBeLessThan(0.01);
});

test('10GbE is limited by its wire, and 100GbE by the processor, however many queues there are', async () => {
  expect(relativeError(await bytesPerSecond('10gbe'), (1.25e9 * 1448) / 1538)).toBeLessThan(0.02);
  for (const queues of [1, 4]) expect(relativeError(await bytesPerSecond('100GbE', queues), 2e9)).toBeLessThan(0.1);
});

test.each([
  ['EDR', 0],
  [CALIBRATION, STREAM.count * (15e-3 + STREAM.bytes * 0.7e-6)],
])('receiving takes the processor from computing on TCP alone (%#)', (link, stolenMs) =>
  measureOn(createSimulatedFabric({ link }), async (fabric) => {
    const flow = await openFlow(fabric, 0, 1);
    const startMs = fabric.clock.now();
    await Promise.all([flow.peer.device.compute(1000), flow.stream({ ...STREAM, depth: 1 })]);
    expect(fabric.clock.now() - startMs).toBeCloseTo(1000 + stolenMs, 3);
  }),
);

test('an incast on a slow link is slow, and nobody gives up', () =>
  measureOn(createSimulatedFabric({ hosts: 8, link: { ...CALIBRATION, bytesPerSecond: 1e5 } }), async (fabric) => {
    const flows = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((host) => openFlow(fabric, host, 0)));
    const seconds = await Promise.all(flows.map((flow) => flow.stream({ bytes: 500_000, count: 1 })));
    expect(relativeError(Math.max(...seconds), 35)).toBeLessThan(0.01);
  }));

test.each([
  ['', /is not JSON/],
  ['[]', /has no "format": "rayfabric-link"/],
  [JSON.stringify({ ...CALIBRATION, version: 2 }), /has version 2, and only 1 can be read/],
  [JSON.stringify({ ...CALIBRATION, bytesPerSecond: 0 }), /"bytesPerSecond" is 0; give a number from 1/],
  [JSON.stringify({ ...CALIBRATION, latencyMicroseconds: undefined }), /"latencyMicroseconds" is missing/],
])('a bad calibration is refused with its name and the cause (%#)', (content, message) => {
  const path = saved(content);
  expect(() => interconnectOf(path)).toThrow(message);
  expect(() => interconnectOf(path)).toThrow(
    expect.objectContaining({ badInput: true, message: expect.stringContaining(path) }),
  );
});
