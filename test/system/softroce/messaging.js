import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { connect } from '@rayfabric/transport';
import { kernelObjects, MiB, until, withEndpoints } from './support.js';

const SIZES = [0, 1, 64, 8192, 8193, 70_000, MiB + 1];
const CYCLES_EACH_WAY = 8;

async function echoEverySize(connectPair) {
  const [near, far] = await connectPair();
  far.onMessage(async (request) => request.reply(await request.bytes()));
  const bodies = SIZES.map((size) => randomBytes(size));
  const echoes = await Promise.all(bodies.map(async (body) => (await near.request(body)).bytes()));
  assert(echoes.every((echo, index) => echo.equals(bodies[index])));
  await near.close();
  assert.equal((await far.closed).code, 'closed');
}

export const messaging = {
  'messaging: eager and rendezvous messages of every size come back whole': () => withEndpoints({}, echoEverySize),

  'messaging: the same on cycled queues, with buffers for each peer and busy polling': () =>
    withEndpoints({ queues: 3, buffers: 'per-peer', busyPoll: true }, echoEverySize),

  'messaging: with credits, a slow receiver gets every message in order and causes no RNR NAK': () =>
    withEndpoints({ queues: 2, creditWindow: 2 }, async (connectPair, host) => {
      const [near, far] = await connectPair();
      const count = 60;
      for (let index = 0; index < count; index++) near.send(new Uint8Array(6000).fill(index));
      for (let index = 0; index < count; index++) {
        if (index % 20 === 0) await setTimeout(20);
        assert.equal((await (await far.receive()).bytes()).at(-1), index);
      }
      assert(near.counters().creditStalls > 0);
      assert.equal(host.counters().rnrNaks, 0);
    }),

  'messaging: lent memory is read and written until it is revoked': () =>
    withEndpoints({}, async (connectPair, host) => {
      const [near] = await connectPair();
      const [lent, copy] = [new Float32Array([1, 2, 3]), new Float32Array(3)];
      const loan = host.lend(lent, { read: true, write: true });
      await near.write(loan.remote, new Float32Array([9]), { offset: 4 });
      await near.read(loan.remote, copy);
      assert.deepEqual([...copy], [1, 9, 3]);
      loan.revoke();
      await assert.rejects(near.read(loan.remote, copy), { code: 'connection-lost' });
    }),

  'messaging: once an aborted transfer has settled, its memory is never touched': () =>
    withEndpoints({}, async (connectPair) => {
      const [near, far] = await connectPair();
      // Several times what is posted at once, so the abort comes with Writes under way and more to follow.
      const target = new Uint8Array(16 * MiB);
      const sent = near.send(new Uint8Array(target.length).fill(7));
      const aborting = new AbortController();
      const landed = (await far.receive()).into(target, aborting);
      while (target[0] === 0) await new Promise(setImmediate);
      aborting.abort();
      await assert.rejects(landed, { name: 'AbortError' });
      target.fill(0);
      await assert.rejects(sent, { code: 'connection-lost' });
      await setTimeout(50);
      assert(Buffer.alloc(target.length).equals(target));
    }),

  'messaging: connections that come and go leave nothing behind in the kernel': () =>
    withEndpoints({ queues: 2 }, async (connectPair) => {
      const cycle = async (how) => {
        const [near, far] = await connectPair();
        await Promise.all([near.send(randomBytes(20_000)), far.receive().then((message) => message.bytes())]);
        near[how]();
        await far.closed;
      };
      const idle = kernelObjects();
      // The shared pools stay once they are made, and so does the receiver's queue pair for binding windows.
      const settled = () => until(() => kernelObjects().qp === idle.qp + 1);
      await cycle('close');
      await settled();
      const { mr: regionsBefore, ...before } = kernelObjects();
      for (let count = 0; count < 2 * CYCLES_EACH_WAY; count++) await cycle(count % 2 ? 'close' : 'destroy');
      await settled();
      const { mr: regions, ...after } = kernelObjects();
      assert.deepEqual(after, before);
      // A pool gains a region when the timing makes it grow. A leak would add at least one for each cycle.
      assert(regions - regionsBefore < CYCLES_EACH_WAY, `${regionsBefore} regions became ${regions}`);
    }),

  'messaging: a peer on tcp is refused, by name': () =>
    withEndpoints({}, async (_, host) => {
      const { address } = await host.listen();
      await assert.rejects(connect(address), {
        code: 'wrong-version',
        message: /over verbs.*same release and transport/,
      });
    }),
};
