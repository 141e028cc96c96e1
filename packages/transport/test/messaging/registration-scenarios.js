// What must hold of registrations on every real provider. These run here on tcp, and in the Soft-RoCE guest on verbs.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { createBroadcastRoot, createEndpoint, joinBroadcast, openDevice } from '@rayfabric/transport';

const MiB = 2 ** 20;

/** Two endpoints, whose devices tell of every key that opens memory to a peer and of how much is pinned. */
async function withSpies(transport, options, use) {
  const open = async () => {
    const device = await openDevice({ transport });
    const domain = device.allocateProtectionDomain();
    const spy = { keys: [], pinned: 0, peak: 0, registrations: 0 };
    const [register, allocate] = [domain.registerMemory.bind(domain), domain.allocateMemoryWindow.bind(domain)];
    domain.registerMemory = (memory, access) => {
      const region = register(memory, access);
      const deregister = region.deregister.bind(region);
      spy.registrations++;
      spy.pinned += region.length;
      spy.peak = Math.max(spy.peak, spy.pinned);
      if (access?.remoteWrite) spy.keys.push({ address: region.address, rkey: region.rkey });
      region.deregister = () => {
        spy.pinned -= region.length;
        deregister();
      };
      return region;
    };
    domain.allocateMemoryWindow = () => {
      const window = allocate();
      const bind = window.bind.bind(window);
      window.bind = (segment) => spy.keys[spy.keys.push(bind(segment)) - 1];
      return window;
    };
    device.allocateProtectionDomain = () => domain;
    return Object.assign(spy, { endpoint: createEndpoint(device, options) });
  };
  const spies = [await open(), await open()];
  try {
    const server = await spies[1].endpoint.listen();
    await use(await Promise.all([spies[0].endpoint.connect(server.address), server.accept()]), spies);
  } finally {
    for (const { endpoint } of spies) endpoint.close();
  }
}

const move = (a, b, from, to) => Promise.all([a.send(from), b.receive().then((message) => message.into(to))]);

export const REGISTRATION_SCENARIOS = {
  '200 reads and 200 large sends with the same arrays make at most 10 registrations': (transport) =>
    withSpies(transport, {}, async ([a, b], spies) => {
      const made = () => spies[0].registrations + spies[1].registrations;
      const [source, landing, small] = [randomBytes(65_536), Buffer.alloc(65_536), Buffer.alloc(256)];
      const { remote } = b.endpoint.lend(source, { read: true });
      for (const transfer of [() => a.read(remote, small), () => move(a, b, source, landing)]) {
        const before = made();
        for (let round = 0; round < 200; round++) await transfer();
        assert(made() - before <= 10, `${made() - before} registrations`);
      }
      assert(landing.equals(source) && small.equals(source.subarray(0, 256)));
      for (const { endpoint, registrations } of spies) assert.equal(endpoint.counters().registrations, registrations);
      assert.equal(new Set(spies[1].keys.map(({ rkey }) => rkey)).size, 200);
    }),

  async "a Write with the key of a finished transfer cannot reach the user's array"(transport) {
    // The first transfer registers the array, and later ones bind a window to the kept registration.
    for (const transfers of [1, 3]) {
      await withSpies(transport, {}, async ([a, b], [, receiver]) => {
        const [source, landing] = [randomBytes(65_536), Buffer.alloc(65_536)];
        for (let round = 0; round < transfers; round++) await move(a, b, source, landing);
        const stale = { ...receiver.keys.at(-1), byteLength: landing.length };
        await assert.rejects(a.write(stale, Buffer.alloc(64, 0xee)), { code: 'connection-lost' });
        assert(landing.equals(source));
      });
    }
  },

  'a message and a broadcast of 20 MiB pass with 8 MiB pinned': (transport) =>
    withSpies(transport, { maxPinnedBytes: 8 * MiB }, async ([a, b], spies) => {
      const [source, landing] = [randomBytes(20 * MiB), Buffer.alloc(20 * MiB)];
      await move(a, b, source, landing);
      assert(landing.equals(source));
      const root = createBroadcastRoot(a.endpoint);
      root.add(a);
      root.publish('blob', source);
      const member = await joinBroadcast(b);
      await member.fetch('blob', landing.fill(0));
      assert(landing.equals(source));
      for (const { peak } of spies) assert(peak < 6 * MiB, `${peak} bytes were pinned`);
    }),
};
