import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createSimulatedFabric } from '../../src/fabric/index.js';
import { listen, openEndpoint, resolveOptions, simulate } from '../../src/index.js';
import { cluster, withPair } from './support.js';

test('defaults fill what is absent, and resolving twice changes nothing', () => {
  const resolved = resolveOptions({ queues: 4, routing: undefined, connections: 'rc' });
  expect(resolved).toMatchObject({ queues: 4, flowControl: 'credits', mtu: 4096, buffers: 'per-peer' });
  expect(resolved).not.toHaveProperty('routing');
  expect(resolveOptions(resolved)).toEqual(resolved);
});

test.each([
  [{ queus: 2 }, /no option "queus"; use .*queues/],
  [{ toString: 2 }, /no option "toString"/],
  [{ queues: 0 }, /queues is 0; use a whole number from 1 to 128/],
  [{ queues: '2' }, /queues is '2'/],
  [{ creditWindow: 1.5 }, /whole number/],
  [{ loss: Number.NaN }, /loss is NaN/],
  [{ mtu: 1500 }, /one of 256, 512, 1024, 2048, 4096/],
  [{ buffers: 'private' }, /one of shared, per-peer/],
  [{ poolBytes: 1000 }, /each peer needs 27720/],
  [{ connections: 'rc', buffers: 'shared' }, /cannot share buffers/],
])('%j is refused with the remedy', (options, message) => {
  expect(() => resolveOptions(options)).toThrow(message);
  expect(() => resolveOptions(options)).toThrow(expect.objectContaining({ code: 'invalid-option', badInput: true }));
});

test('a simulated endpoint cannot be opened alone', () =>
  expect(openEndpoint({ transport: 'sim' })).rejects.toThrow('simulate()'));

test.each([7000, '127.0.0.1:7000', () => {}, { port: 80 }, { host: 'localhost' }, { address: 7000 }])(
  'listen(%o), as node:net would take it, says what to write instead',
  (argument) => expect(listen(argument)).rejects.toThrow('HOST:PORT'),
);

test('a real transport is never simulated in its place', () =>
  expect(simulate({ hosts: 2, transport: 'verbs' })).rejects.toThrow('openEndpoint()'));

test('an option that would be ignored is refused', async () => {
  const endpoint = await (await cluster('tcp')).endpoint(0);
  await expect(endpoint.listen({ tokn: 'secret' })).rejects.toThrow(/no option "tokn"; use .*token/);
  await expect(endpoint.listen(7000)).rejects.toThrow('such as { address }');
  await expect(endpoint.listen({ token: 1234 })).rejects.toThrow('must be a string');
  await expect(endpoint.connect('127.0.0.1:1', { queues: 4 })).rejects.toThrow('no option "queues"');
  expect(() => createSimulatedFabric({ lose: 0.1 })).toThrow(/no option "lose"; use .*loss/);
});

test('busy polling keeps the event loop turning for as long as a tcp connection is open', () =>
  withPair('tcp', { busyPoll: true }, async (a) => {
    const isSpinning = () => process.getActiveResourcesInfo().includes('Immediate');
    for (let turn = 0; turn < 10; turn++) await setTimeout();
    expect(isSpinning()).toBe(true);
    await a.close();
    while (isSpinning()) await setTimeout();
  }));
