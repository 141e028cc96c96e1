import { expect, onTestFinished, test } from 'vitest';
import { createEndpoint, openDevice } from '../../src/index.js';
import { REGISTRATION_SCENARIOS } from './registration-scenarios.js';
import { cluster, join, pattern } from './support.js';

test.each(Object.entries(REGISTRATION_SCENARIOS))('on tcp, %s', (_, scenario) => scenario('tcp'));

test('memory that the program has registered is never registered again, whatever the cache holds', async () => {
  const { endpoint } = await cluster('tcp', { registrationCacheBytes: 0 });
  const [a, b] = await join(await endpoint(0), await endpoint(1));
  const { remote } = b.endpoint.lend(pattern(2 << 20), { read: true });
  const landing = Buffer.alloc(2 << 20);
  const registration = a.endpoint.register(landing);
  const madeByReading = async () => {
    const before = a.endpoint.counters().registrations;
    await a.read(remote, landing);
    return a.endpoint.counters().registrations - before;
  };
  expect([await madeByReading(), await madeByReading()]).toEqual([0, 0]);
  registration.release();
  expect(await madeByReading()).toBe(1);
});

test('a device with no shared receive queues carries messages on buffers of each peer', async () => {
  const open = async (hasSrq) => {
    const device = await openDevice();
    Object.defineProperty(device, 'capabilities', { value: { ...device.capabilities, sharedReceiveQueues: hasSrq } });
    const domain = device.allocateProtectionDomain();
    if (!hasSrq) domain.createSharedReceiveQueue = () => expect.unreachable('it has none');
    device.allocateProtectionDomain = () => domain;
    const endpoint = createEndpoint(device, { queues: 3 });
    onTestFinished(() => endpoint.close());
    return endpoint;
  };
  const plain = await open(false);
  for (const peer of [await open(true), await open(false)]) {
    const [a, b] = await join(peer, plain);
    b.onMessage(async (message) => message.reply(await message.bytes()));
    const bodies = Array.from({ length: 300 }, (_, index) => pattern(index * 97, index));
    const echoes = await Promise.all(bodies.map(async (body) => (await a.request(body)).bytes()));
    expect(Buffer.concat(echoes).equals(Buffer.concat(bodies))).toBe(true);
    await a.close();
  }
});
