import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBroadcastRoot, joinBroadcast } from '../../src/index.js';
import { cluster, codeOf, pattern, sleep } from './support.js';

const BLOB = pattern(2_000_000);
const sizeOnly = (byteLength) => ({ sizeOnly: true, byteLength });

async function withBroadcast(transport, count, options, program) {
  const nodes = await cluster(transport, options, 1 + count);
  return nodes.run(async () => {
    const source = await nodes.endpoint(0);
    const root = createBroadcastRoot(source);
    const { address } = await source.listen({ onConnection: (connection) => root.add(connection) });
    const endpoints = await Promise.all(Array.from({ length: count }, (_, index) => nodes.endpoint(1 + index)));
    const members = [];
    for (const endpoint of endpoints)
      members.push(await joinBroadcast(await endpoint.connect(address), { token: 't' }));
    return program({ ...nodes, source, root, members, endpoints });
  });
}

async function fetchAndCheck(member, name = 'blob', expected = BLOB) {
  const bytes = Buffer.alloc(expected.length);
  await member.fetch(name, bytes);
  expect(bytes.equals(expected)).toBe(true);
}

test.each([
  ['sim', {}],
  ['sim', { queues: 4, loss: 0.02, eagerThreshold: 0 }],
  ['tcp', {}],
])('on %s with %o every member gets every blob, and the root sends few copies', (transport, options) =>
  withBroadcast(transport, 9, options, async ({ root, members, source, endpoints }) => {
    const blobs = Object.entries({ blob: BLOB, empty: pattern(0), tiny: pattern(5), odd: pattern(70_001, 1) });
    for (let index = 0; index < 30; index++) blobs.push([`part ${index}`, pattern(20, index)]);
    for (const [name, bytes] of blobs) root.publish(name, bytes);
    await Promise.all(members.flatMap((member) => blobs.map((blob) => fetchAndCheck(member, ...blob))));
    if (transport === 'sim') expect(source.counters().bytesSent).toBeLessThan(2.1 * BLOB.length);
    for (const endpoint of endpoints) expect(endpoint.counters().bytesReceived).toBeGreaterThan(BLOB.length);
  }),
);

test('a scene reaches 256 nodes in under four times what it takes to reach one', async () => {
  const sizes = [2_000_000, 1_000_000, 500_000, 40_000, 100];
  const timeFor = (count) =>
    withBroadcast('sim', count, {}, async ({ root, members, clock }) => {
      for (const size of sizes) root.publish(`${size}`, sizeOnly(size));
      const startMs = clock.now();
      await Promise.all(members.flatMap((member) => sizes.map((size) => member.fetch(`${size}`, sizeOnly(size)))));
      return clock.now() - startMs;
    });
  const ratio = (await timeFor(256)) / (await timeFor(1));
  expect(ratio).toBeLessThan(4);
});

test('a member that gives up a blob is written no more, and keeps its link to the relay', () =>
  withBroadcast('sim', 3, { link: 'SDR' }, async ({ root, members, endpoints, clock, fabric }) => {
    root.publish('blob', BLOB);
    const relays = Promise.all(members.slice(0, 2).map((member) => fetchAndCheck(member)));
    await sleep(clock, 0.01);
    const [target, controller] = [Buffer.alloc(BLOB.length), new AbortController()];
    const givenUp = codeOf(members[2].fetch('blob', target, { signal: controller.signal }));
    await sleep(clock, 1);
    const thaw = fabric.faults.freeze(0);
    await sleep(clock, 2);
    controller.abort();
    expect(await givenUp).toBe('AbortError');
    const snapshot = Buffer.from(target);
    thaw();
    await relays;
    expect([target[0], target.equals(snapshot), target.equals(BLOB)]).toEqual([BLOB[0], true, false]);
    expect(endpoints[2].counters().connections).toBe(2);
  }));

test('latecomers need no barrier, and members that had the blob already serve it', () =>
  withBroadcast('sim', 6, {}, async ({ root, members, endpoints, clock }) => {
    root.publish('blob', BLOB);
    members[0].publish('blob', BLOB);
    await sleep(clock, 1);
    await Promise.all(members.slice(1, 5).map((member) => fetchAndCheck(member)));
    expect(endpoints[0].counters().bytesSent).toBeGreaterThan(BLOB.length);
    await fetchAndCheck(members[5]);
  }));

const RELAY_FAULTS = {
  'is closed': ({ endpoints }) => endpoints[0].close(),
  'leaves the broadcast': ({ members }) => members[0].close(),
  'withdraws the blob': ({ members }) => members[0].withdraw('blob'),
  'loses power': ({ fabric }) => fabric.faults.crash(1),
  'is frozen': ({ fabric }) => fabric.faults.freeze(1),
  'is very slow': async ({ endpoints: [{ clock }] }) => {
    for (let turn = 0; turn < 20; turn++) {
      clock.charge(100);
      await sleep(clock, 0.001);
    }
  },
};

test.each(Object.keys(RELAY_FAULTS))('a relay that %s holds up its subtree only briefly', (fault) =>
  withBroadcast('sim', 14, {}, async (parts) => {
    const { root, members, clock } = parts;
    root.publish('blob', BLOB);
    members[0].fetch('blob', Buffer.alloc(BLOB.length)).catch(() => {});
    await sleep(clock, 0.01);
    const startMs = clock.now();
    clock.setTimer(0.1, () => RELAY_FAULTS[fault](parts));
    await Promise.all(members.slice(1).map((member) => fetchAndCheck(member)));
    expect(clock.now() - startMs).toBeLessThan(250);
  }),
);

test('a fetch that cannot finish says why, and can be tried again', () =>
  withBroadcast('sim', 1, {}, async ({ root, members: [member], clock, source }) => {
    const target = Buffer.alloc(BLOB.length);
    await expect(member.fetch('blob', target)).rejects.toThrow('is not published');
    root.publish('blob', BLOB);
    await expect(member.fetch('blob', Buffer.alloc(5))).rejects.toThrow('has 2000000 bytes, not 5');

    const controller = new AbortController();
    clock.setTimer(0.05, () => controller.abort());
    expect(await codeOf(member.fetch('blob', target, { signal: controller.signal }))).toBe('AbortError');
    const snapshot = Buffer.from(target);
    await sleep(clock, 10);
    expect([target.equals(snapshot), target.equals(BLOB)]).toEqual([true, false]);

    clock.setTimer(0.05, () => root.withdraw('blob'));
    expect(await codeOf(member.fetch('blob', target))).toBe('withdrawn');
    root.publish('blob', BLOB);
    await fetchAndCheck(member);
    await member.withdraw('blob');

    clock.setTimer(0.05, () => source.close());
    expect(await codeOf(member.fetch('blob', target))).toBe('connection-lost');
  }));

test('however members give up and ask again, each ends with the blob, and abandoned memory is left alone', async () => {
  const moments = fc.array(fc.integer({ min: 0, max: 600 }), { maxLength: 3 });
  const options = fc.record({
    seed: fc.nat(1000),
    queues: fc.integer({ min: 1, max: 3 }),
    loss: fc.constantFrom(0, 0.02),
    creditWindow: fc.constantFrom(1, 32),
  });
  const sizes = fc.constantFrom(100, 3000, 300_001);
  const property = fc.asyncProperty(
    options,
    sizes,
    fc.array(moments, { minLength: 5, maxLength: 8 }),
    (terms, size, scripts) =>
      withBroadcast('sim', scripts.length, { ...terms, link: 'SDR' }, async ({ root, members, clock }) => {
        const blob = pattern(size);
        const abandoned = [];
        root.publish('blob', blob);
        const play = async (member, index) => {
          for (const microseconds of scripts[index]) {
            const target = Buffer.alloc(size);
            const fetched = codeOf(member.fetch('blob', target));
            await sleep(clock, microseconds / 1000);
            await member.withdraw('blob');
            expect(['resolved', 'withdrawn']).toContain(await fetched);
            abandoned.push(target.fill(0));
          }
          await fetchAndCheck(member, 'blob', blob);
        };
        await Promise.all(members.map(play));
        await sleep(clock, 1);
        expect(abandoned.every((target) => target.equals(Buffer.alloc(size)))).toBe(true);
      }),
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test.each(['sim', 'tcp'])('on %s a member learns the size, hears of progress, and can stream', (transport) =>
  withBroadcast(transport, 1, {}, async ({ root, members: [member] }) => {
    const blob = pattern(9_000_001);
    root.publish('blob', blob);
    const reports = [];
    const bytes = Buffer.alloc(await member.sizeOf('blob'));
    const onProgress = (arrived, total) => reports.push([arrived, total, bytes[arrived - 1] === blob[arrived - 1]]);
    await member.fetch('blob', bytes, { onProgress });
    expect(reports.length).toBeGreaterThan(3);
    expect(reports.at(-1)).toEqual([blob.length, blob.length, true]);
    expect(reports.every(([, , hasLanded]) => hasLanded)).toBe(true);

    const parts = [];
    for await (const part of member.stream('blob')) parts.push(part);
    expect([parts.length, Buffer.concat(parts).equals(blob)]).toEqual([3, true]);
    expect(await codeOf(member.sizeOf('other'))).toBe('withdrawn');
  }),
);

test('members that may pin little relay many blobs to each other', () =>
  withBroadcast('sim', 6, { maxPinnedBytes: 2 << 20 }, async ({ root, members }) => {
    const names = Array.from({ length: 9 }, (_, index) => `blob ${index}`);
    for (const name of names) root.publish(name, BLOB);
    const orderFor = (index) => (index % 2 ? names : names.toReversed());
    await Promise.all(members.flatMap((member, index) => orderFor(index).map((name) => fetchAndCheck(member, name))));
  }));
