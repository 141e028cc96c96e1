import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { codeOf, pattern, withPair } from './support.js';

describe.each(['sim', 'tcp'])('on %s', (transport) => {
  test('vectored and strided transfers touch their parts and nothing else', () =>
    withPair(transport, { queues: 2 }, async (a, b) => {
      const lent = Buffer.alloc(300_000);
      const { remote } = b.endpoint.lend(lent, { read: true, write: true });
      const rows = pattern(200 * 700, 3);
      await a.write(remote, rows, { offset: 50, rowBytes: 700, stride: 1000 });
      await a.writev(remote, [{ memory: pattern(9, 1), offset: 299_991 }, { memory: pattern(4, 2) }]);
      const expected = Buffer.alloc(lent.length);
      for (let row = 0; row < 200; row++) rows.copy(expected, 50 + 1000 * row, 700 * row, 700 * (row + 1));
      expected.set(pattern(9, 1), 299_991);
      expected.set(pattern(4, 2));
      expect(lent.equals(expected)).toBe(true);

      const parts = [
        { memory: Buffer.alloc(9), offset: 299_991 },
        { memory: Buffer.alloc(rows.length), offset: 50, rowBytes: 700, stride: 1000 },
      ];
      await a.readv(remote, parts);
      expect([parts[0].memory, parts[1].memory.equals(rows)]).toEqual([pattern(9, 1), true]);
    }));

  test('atomics count without losing a step', () =>
    withPair(transport, { queues: 3 }, async (a, b) => {
      const words = new BigUint64Array(2);
      const { remote } = b.endpoint.lend(words, { atomic: true });
      const seen = await Promise.all(Array.from({ length: 50 }, () => a.fetchAdd(remote, 2n, { offset: 8 })));
      expect(new Set(seen).size).toBe(50);
      expect([await a.compareSwap(remote, 1n, 5n), await a.compareSwap(remote, 0n, 7n)]).toEqual([0n, 0n]);
      expect([...words]).toEqual([7n, 100n]);
    }));

  test('an aborted Read gives its memory back at once, and spares the connection', () =>
    withPair(transport, {}, async (a, b) => {
      const { remote } = b.endpoint.lend(pattern(9_000_000), { read: true });
      const [landing, stop] = [Buffer.alloc(9_000_000), new AbortController()];
      const reading = codeOf(a.read(remote, landing, { signal: stop.signal }));
      stop.abort();
      expect(await reading).toBe('AbortError');
      const later = Buffer.alloc(100);
      await a.read(remote, later);
      expect([later, landing.equals(Buffer.alloc(landing.length))]).toEqual([pattern(100), true]);
    }));

  test('each failure of a handler rejects its own request, and no other', () =>
    withPair(transport, {}, async (a, b) => {
      const innocent = [];
      b.onMessage(async (message) => {
        if (message.header === 'innocent') innocent.push(message);
        else if (message.header === 'discard') message.discard();
        else if (message.header === 'fail') message.fail(new Error('out of stock'));
        else await message.json();
      });
      const waiting = a.request('', { header: 'innocent' });
      await expect(a.request(pattern(70_000), { header: 'discard' })).rejects.toThrow(/it was discarded/);
      await expect(a.request('', { header: 'fail' })).rejects.toThrow(/out of stock/);
      await expect(a.request('{oops')).rejects.toMatchObject({ code: 'request-failed' });
      innocent[0].reply('done');
      expect(await (await waiting).text()).toBe('done');
    }));

  test('lent memory that has been detached fails the Read', () =>
    withPair(transport, {}, async (a, b) => {
      const memory = new WebAssembly.Memory({ initial: 1 });
      const { remote } = b.endpoint.lend(new Uint8Array(memory.buffer), { read: true });
      memory.grow(1);
      await expect(a.read(remote, new Uint8Array(8))).rejects.toThrow(/detached/);
    }));
});

test("a process's keys on tcp are its own, and follow no step", () => {
  const program = `import { openEndpoint } from '@rayfabric/transport';
    const endpoint = await openEndpoint();
    console.log(JSON.stringify([0, 1, 2].map(() => endpoint.lend(Buffer.alloc(9), { read: true }).remote.rkey)));`;
  const keys = () => JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', program]));
  const [first, second] = [keys(), keys()];
  expect(new Set([...first, ...second]).size).toBe(6);
  expect(first[1] - first[0]).not.toBe(first[2] - first[1]);
});
