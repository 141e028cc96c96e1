import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { createBroadcastRoot, joinBroadcast } from '../../src/index.js';
import { cluster, codeOf, join, pattern, withPair } from './support.js';

const LARGE = 300_000;

describe.each(['sim', 'tcp'])('on %s', (transport) => {
  test.each([1, 3])('messages of every size arrive whole and in order over %i queues', (queues) =>
    withPair(transport, { queues }, async (a, b) => {
      const sizes = [0, 1, 7, 8191, 8192, 8193, 64, 5_000_001, 3, 65_537];
      for (const [index, size] of sizes.entries()) a.send(pattern(size, index), { header: { index } });
      a.close();
      const seen = [];
      for await (const message of b) {
        expect((await message.bytes()).equals(pattern(message.byteLength, seen.length))).toBe(true);
        seen.push([message.header.index, message.byteLength]);
      }
      expect(seen).toEqual([...sizes.entries()]);
      expect([(await a.closed).code, (await b.closed).code]).toEqual(['closed', 'closed']);
      expect(b.counters().bytesReceived).toBe(a.counters().bytesSent);
    }),
  );

  test.each([100, LARGE])('%i bytes land in part of shared WebAssembly memory, and nowhere else', (size) =>
    withPair(transport, {}, async (a, b) => {
      const heap = Buffer.from(new WebAssembly.Memory({ initial: 8, maximum: 8, shared: true }).buffer);
      const source = pattern(size);
      // The memory is the sender's again once the send resolves.
      const reused = a.send(source).then(() => source.fill(0));
      await (await b.receive()).into(new Float32Array(heap.buffer, 64, 100_000));
      await reused;
      const expected = Buffer.concat([Buffer.alloc(64), pattern(size)], heap.length);
      expect(heap.equals(expected)).toBe(true);
    }),
  );

  test('replies find their requests in any order, past messages that nobody reads', () =>
    withPair(transport, { creditWindow: 2 }, async (a, b) => {
      for (let index = 0; index < 20; index++) b.send(pattern(8000));
      const asked = ['é', 'x'.repeat(LARGE), '3'];
      const replies = asked.map(async (text) => (await a.request(text)).text());
      const requests = [await b.receive(), await b.receive(), await b.receive()];
      for (const request of requests.reverse()) request.reply(`${await request.text()}!`);
      expect(await Promise.all(replies)).toEqual(asked.map((text) => `${text}!`));
      expect(await codeOf(requests[0].reply(''))).toBe('invalid-state');
    }));

  test('a reply that cannot be encoded may be tried again', () =>
    withPair(transport, {}, async (a, b) => {
      const answer = a.request('');
      const request = await b.receive();
      expect(await codeOf(request.reply({ not: 'memory' }))).toBe('invalid-argument');
      expect(await codeOf(request.reply('', { header: 1n }))).toBe('invalid-argument');
      request.reply('sorry');
      expect(await (await answer).text()).toBe('sorry');
    }));

  test('a sender waits for a receiver that does not read', () =>
    withPair(transport, { creditWindow: 4 }, async (a, b) => {
      let sent = 0;
      const sending = (async () => {
        for (; sent < 50; sent++) await a.send(pattern(8000));
      })();
      a.onMessage((message) => message.reply(''));
      for (let trip = 0; trip < 10; trip++) await b.request('');
      expect(sent).toBe(4);
      b.onMessage(() => {});
      await sending;
    }));

  test('lent memory is written and read, and is safe once revoked', () =>
    withPair(transport, { queues: 2 }, async (a, b) => {
      const slot = Buffer.alloc(LARGE + 8);
      const loan = b.endpoint.lend(slot, { read: true, write: true });
      await a.write(loan.remote, pattern(LARGE), { offset: 8 });
      expect(slot.subarray(8).equals(pattern(LARGE))).toBe(true);
      const copy = Buffer.alloc(LARGE);
      await a.read(loan.remote, copy, { offset: 8 });
      expect(copy.equals(pattern(LARGE))).toBe(true);
      expect(await codeOf(a.write(loan.remote, copy, { offset: 9 }))).toBe('invalid-argument');

      loan.revoke();
      expect(await codeOf(a.write(loan.remote, 'late'))).toBe('connection-lost');
      expect([...slot.subarray(0, 4)]).toEqual([0, 0, 0, 0]);
    }));

  test('memory lent for reading cannot be written', () =>
    withPair(transport, {}, async (a, b) => {
      const table = Buffer.from('kept');
      expect(await codeOf(a.write(b.endpoint.lend(table, { read: true }).remote, 'lost'))).toBe('connection-lost');
      expect(table.toString()).toBe('kept');
    }));

  test('aborted sends, requests and receives leave the connection in order', () =>
    withPair(transport, { creditWindow: 1 }, async (a, b) => {
      const controller = new AbortController();
      const { signal } = controller;
      const aborted = [a.request('asked', { signal }), a.send(pattern(LARGE), { signal }), a.receive({ signal })];
      a.send(pattern(8192));
      aborted.push(a.send(pattern(8192), { signal, header: 'never sent' }));
      a.send('last');
      controller.abort();
      expect(await Promise.all(aborted.map(codeOf))).toEqual(Array(4).fill('AbortError'));

      await (await b.receive()).reply(pattern(LARGE));
      expect(await codeOf((await b.receive()).bytes())).toBe('withdrawn');
      expect((await b.receive()).header).toBeUndefined();
      expect(await (await b.receive()).text()).toBe('last');
    }));

  test('after an aborted transfer its memory is never written', () =>
    withPair(transport, {}, async (a, b) => {
      a.send(pattern(LARGE));
      const [target, controller] = [Buffer.alloc(LARGE), new AbortController()];
      const landing = (await b.receive()).into(target, { signal: controller.signal });
      controller.abort();
      expect(await codeOf(landing)).toBe('AbortError');
      expect((await a.closed).code).toBe('connection-lost');
      expect(target.equals(Buffer.alloc(LARGE))).toBe(true);
    }));

  test('misuse and excess are refused, and the connection lives', () =>
    withPair(transport, { maxAllocationBytes: LARGE - 1 }, async (a, b) => {
      expect(await codeOf(a.send({ not: 'bytes' }))).toBe('invalid-argument');
      expect(await codeOf(a.send('', { header: 'x'.repeat(1023) }))).toBe('too-large');
      const sent = a.send(pattern(LARGE));
      const message = await b.receive();
      expect(await codeOf(message.into(Buffer.alloc(10)))).toBe('too-large');
      expect(await codeOf(message.reply(''))).toBe('invalid-state');
      expect(await codeOf(message.bytes())).toBe('too-large');
      await sent;
      a.send('[1]');
      const next = await b.receive();
      expect(await next.json()).toEqual([1]);
      expect(await codeOf(next.text())).toBe('invalid-state');
    }));

  test('two ends that close with bodies untaken both finish', () =>
    withPair(transport, { creditWindow: 1 }, async (a, b) => {
      const sends = [a, b].flatMap((end) => [
        end.send(pattern(LARGE)),
        end.send(pattern(8192)),
        end.send(pattern(8192)),
      ]);
      await Promise.all([a.close(), b.close()]);
      expect(await codeOf(sends[0])).toBe('closed');
      expect(await codeOf(a.send('more'))).toBe('closed');
    }));

  test('what arrived before a failure can be read, and then the failure is thrown', () =>
    withPair(transport, {}, async (a, b) => {
      a.send('kept');
      const unanswered = codeOf(b.request(''));
      await a.receive();
      b.request('').catch(() => {});
      await a.receive();
      a.destroy();
      expect(await unanswered).toBe('connection-lost');
      const messages = b[Symbol.asyncIterator]();
      expect(await (await messages.next()).value.text()).toBe('kept');
      expect(await codeOf(messages.next())).toBe('connection-lost');
    }));

  test('a stream carries bytes both ways, and each direction ends on its own', () =>
    withPair(transport, {}, async (a, b) => {
      const chunks = [10, 3_000_000, 0, 9000, 1].map(pattern);
      const echo = pipeline(b.stream(), b.stream());
      Readable.from(chunks).pipe(a.stream());
      expect((await buffer(a.stream())).equals(Buffer.concat(chunks))).toBe(true);
      await echo;
      expect((await a.closed).code).toBe('closed');
    }));

  test('a stream that is cut short fails, and does not just end', () =>
    withPair(transport, {}, async (a, b) => {
      a.stream().write('half');
      await once(b.stream(), 'readable');
      a.stream().destroy();
      expect(await codeOf(buffer(b.stream()))).toBe('connection-lost');
    }));

  test('ends with different options agree', async () => {
    const { run, endpoint } = await cluster(transport);
    await run(async () => {
      const lean = await endpoint(0, { eagerThreshold: 0, queues: 4, flowControl: 'none' });
      const [a, b] = await join(lean, await endpoint(1, { eagerThreshold: 65_536, buffers: 'per-peer' }));
      b.onMessage(async (message) => message.reply(await message.bytes()));
      for (const size of [0, 5, 60_000]) expect(await (await a.request(pattern(size))).bytes()).toEqual(pattern(size));
    });
  });

  test('a wrong token and a full pool are refused with the reason', async () => {
    const { run, endpoint } = await cluster(transport);
    await run(async () => {
      const [client, host] = [await endpoint(0), await endpoint(1, { poolBytes: 30_000 })];
      const { address } = await host.listen({ token: 'right' });
      expect(await codeOf(client.connect(address, { token: 'wrong' }))).toBe('wrong-token');
      await client.connect(address, { token: 'right' });
      await expect(client.connect(address, { token: 'right' })).rejects.toThrow(/raise poolBytes/);
    });
  });
});

test('logging what the package gives shows no token, and each piece is JSON', async () => {
  const token = 'do-not-show';
  const nodes = await cluster('tcp');
  const [near, far] = [await nodes.endpoint(0), await nodes.endpoint(1)];
  const root = createBroadcastRoot(far);
  const server = await far.listen({ token });
  const [a, b] = await Promise.all([near.connect(server.address, { token }), server.accept()]);
  root.add(b);
  const member = await joinBroadcast(a, { token });
  a.send('x', { header: 1 });
  const message = await b.receive();
  const given = [server, a, b, far, far.device, member, message];
  expect(inspect([given, root, b.stream().on('error', () => {})], { depth: Infinity })).not.toContain(token);
  expect(JSON.stringify(given)).not.toContain(token);
  expect(inspect(message)).toBe('{ header: 1, byteLength: 1, expectsReply: false }');
});
