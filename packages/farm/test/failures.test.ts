import { describe, expect, test } from 'vitest';
import { protocolName } from '../dist/protocol.js';
import { ADDRESS, ToyFarm } from './support/toy-farm.ts';
import { fingerprint, noise, renderAlone, ToyTracer, toySettings } from './support/toy-tracer.ts';

const settings = toySettings();

function request(farm, more = {}) {
  return { manifest: farm.tracer.pack([noise(50_000, 'mesh'), noise(99, 'camera')]).manifest, settings, ...more };
}

async function expectTruePixels(farm, more = {}) {
  const order = request(farm, more);
  expect(fingerprint(await farm.render(order))).toBe(fingerprint(renderAlone(order.manifest, settings)));
}

describe('workers', () => {
  test('a tile that keeps failing stops the job with the error, and the farm goes on', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      const fails = ({ frameId, rect }) =>
        frameId === 0 && rect.x === 16 && rect.y === 0 && new Error('unreachable code');
      for (const host of [1, 2]) farm.startWorker(host, { fails });
      await expect(farm.render(request(farm, { tile: 16 }))).rejects.toMatchObject({
        code: 'tile-failed',
        message: expect.stringMatching(/16x16 tile at 16,0 .* failed 3 times, last on node \d .*: unreachable code/),
      });
      await expectTruePixels(farm);
    }));

  test('one machine that fails every tile does not', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      farm.startWorker(1);
      farm.startWorker(2, { fails: () => new Error('illegal instruction') });
      await farm.sleep(10);
      await expectTruePixels(farm, { tile: 4 });
      expect(farm.heard('warning').length).toBeLessThanOrEqual(6);
    }));

  test('a scene that no node can load fails; one that some can, renders', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      const tracer = new ToyTracer();
      tracer.blobs.reserve = () => {
        throw new Error('out of memory');
      };
      farm.startWorker(1, { tracer });
      await expect(farm.render(request(farm))).rejects.toMatchObject({
        code: 'scene-failed',
        message: 'node 0 (worker 0) cannot load the scene: out of memory',
      });
      farm.startWorker(2);
      await farm.sleep(10);
      await expectTruePixels(farm);
    }));

  test.each([2, Number.POSITIVE_INFINITY])('the first of %d to arrive may fail to load the scene', (expectedNodes) =>
    ToyFarm.run({ hosts: 3, expectedNodes, waitForWorkersMs: 9000 }, async (farm) => {
      const tracer = new ToyTracer();
      tracer.blobs.reserve = () => {
        throw new Error('out of memory');
      };
      farm.startWorker(1, { tracer });
      await expect(farm.render(request(farm))).rejects.toMatchObject({ code: 'scene-failed' });
      expect(farm.clock.now()).toBeCloseTo(10_000, -2);
      farm.sleep(5000).then(() => farm.startWorker(2));
      await expectTruePixels(farm);
      expect(farm.heard('warning')).toContain('node 0 (worker 0) cannot load the scene: out of memory');
    }),
  );

  test('an engine gets tiles in proportion to the speed that it declares, and one that refuses the scene none', () =>
    ToyFarm.run({ hosts: 2 }, async (farm) => {
      const gpu = (name, more) => ({ threads: 1, speed: 16, declares: { kind: 'gpu', name, speed: 16 }, ...more });
      farm.startWorker(1, { gpus: [gpu('large'), gpu('small', { refusal: 'too large' })] });
      await farm.sleep(10);
      const large = toySettings({ width: 256, height: 128, spp: 1 });
      const areas = [];
      const order = request(farm, { settings: large, onTile: ({ rect }) => areas.push(rect.width * rect.height) });
      expect(fingerprint(await farm.render(order))).toBe(fingerprint(renderAlone(order.manifest, large)));
      const [processor, working, refusing] = farm.coordinator.statistics().nodes[0].engines;
      expect(working.samples).toBeGreaterThan(8 * processor.samples);
      expect([processor.samples > 0, refusing.samples]).toEqual([true, 0]);
      expect(Math.max(...areas)).toBeGreaterThanOrEqual(8 * Math.min(...areas));
      expect(farm.heard('warning')).toEqual(['node 0 (worker 0) leaves out its GPU, small: too large']);
    }));

  test('workers wait for the rerun of a job that is suspended', () =>
    ToyFarm.run({ hosts: 2 }, async (farm) => {
      const { events } = farm.startWorker(1);
      await expectTruePixels(farm);
      await farm.coordinator.close({ suspended: true });
      await farm.sleep(5000);
      await farm.startCoordinator();
      await expectTruePixels(farm);
      expect(events.map(({ kind }) => kind)).not.toContain('finished');
    }));

  test('a peer with another kernel is refused, and both ends say why', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      const protocol = protocolName().replace(/kernel\/\w+/, 'kernel/0123');
      const why = /kernel\/0123.*would not give the same pixels/;
      await farm.simulation.endpoint(2).listen({ address: 'host2:7000', token: 'secret', protocol });
      await expect(farm.startWorker(1, { join: 'host2:7000' }).served).rejects.toThrow(why);
      await expect(farm.simulation.endpoint(2).connect(ADDRESS, { token: 'secret', protocol })).rejects.toThrow();
      expect(farm.heard('warning')).toEqual([expect.stringMatching(why)]);
    }));

  test('a frozen worker holds nobody up, even before its lease expires', () =>
    ToyFarm.run({ hosts: 3, transport: { heartbeatTimeoutMs: 30_000 } }, async (farm) => {
      for (const host of [1, 2]) farm.startWorker(host);
      farm.sleep(30).then(() => farm.faults.freeze(2));
      await expectTruePixels(farm);
      expect(farm.heard('leave')).toEqual([]);
      expect(farm.clock.now()).toBeLessThan(1000);
    }));

  test('a worker that is cut off rejoins under its id, and fetches nothing again', () =>
    ToyFarm.run({ hosts: 2 }, async (farm) => {
      const { events } = farm.startWorker(1);
      farm.sleep(50).then(async () => farm.sleep(300).then(farm.faults.partition([1])));
      await expectTruePixels(farm);
      expect(farm.heard('join')).toMatchObject([
        { node: { id: 0 }, rejoined: false },
        { node: { id: 0 }, rejoined: true },
      ]);
      expect(farm.heard('leave').map(({ leases }) => leases > 0)).toEqual([true]);
      expect(events.filter(({ kind }) => kind === 'scene').map((event) => event.fetchedBytes)).toEqual([50_099, 0]);
    }));

  test('with no workers, the coordinator says so and waits for the stated time', () =>
    ToyFarm.run({ hosts: 2, waitForWorkersMs: 7000 }, async (farm) => {
      await expect(farm.render(request(farm))).rejects.toMatchObject({ code: 'no-workers' });
      expect(farm.heard('waiting')).toEqual([{ timeoutMs: 7000 }]);
      expect(farm.clock.now()).toBeCloseTo(8000, -1);
      farm.sleep(6000).then(() => farm.startWorker(1));
      await expectTruePixels(farm);
    }));

  test('a worker may start first and stay for the next job; otherwise it leaves, and keeps nothing', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      await farm.coordinator.close();
      const [staying, leaving] = [farm.startWorker(1, { stay: true }), farm.startWorker(2)];
      for (const nodes of [2, 1]) {
        await farm.sleep(3000);
        await farm.startCoordinator();
        await farm.sleep(1500);
        await expectTruePixels(farm);
        expect(farm.coordinator.statistics().nodes.filter(({ tiles }) => tiles > 0)).toHaveLength(nodes);
        await farm.coordinator.close();
      }
      await leaving.served;
      await farm.sleep(1);
      expect(staying.events.filter(({ kind }) => kind === 'finished')).toHaveLength(2);
      for (const { tracer } of [staying, leaving])
        expect([tracer.blobs.entries.size, tracer.blobs.reservations]).toEqual([0, 0]);
    }));

  test('a worker gives up on a wrong token at once, and on an absent coordinator in time', () =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      const refused = { code: 'refused', badInput: true, message: expect.stringContaining('RAYFABRIC_TOKEN') };
      await expect(farm.startWorker(1, { token: 'guess' }).served).rejects.toMatchObject(refused);
      const lonely = farm.startWorker(2, { join: 'host0:7001', waitMs: 4000 });
      await expect(lonely.served).rejects.toMatchObject({ code: 'no-coordinator', badInput: false });
      expect(farm.heard('warning')).toEqual([expect.stringContaining('turned away')]);
    }));

  test('workers past maxNodes stay idle', () =>
    ToyFarm.run({ hosts: 4, maxNodes: 2 }, async (farm) => {
      const workers = [1, 2, 3].map((host) => farm.startWorker(host));
      await expectTruePixels(farm);
      expect(farm.coordinator.statistics().nodes).toHaveLength(2);
      await farm.coordinator.close();
      await Promise.all(workers.map(({ served }) => served));
    }));
});

describe('a peer that has the token and breaks the protocol', () => {
  const hello = {
    type: 'hello',
    instance: 'odd',
    name: 'odd',
    engines: [{ kind: 'cpu', name: 'odd', threads: 1, speed: 1 }],
  };
  const tileFor = (lease) => ({ type: 'tile', lease, work: 1, seconds: 1 });

  /** Joins by hand, and resolves with its first lease. */
  async function takeLease(farm) {
    const connection = await farm.simulation
      .endpoint(2)
      .connect(ADDRESS, { token: 'secret', protocol: protocolName() });
    connection.send('', { header: hello });
    for (;;) {
      const message = await connection.receive();
      const { type, scene, lease } = message.header;
      message.discard();
      if (type === 'scene') connection.send('', { header: { type: 'scene-ready', scene, engine: 0 } });
      if (type === 'lease') return { connection, lease };
    }
  }

  test.each([
    ['no header', () => undefined, /bad header/],
    ['an unknown message', () => ({ type: 'eval', code: '1' }), /bad type/],
    ['a second hello', () => hello, /hello must come first, and once/],
    ['an engine that it lacks', () => ({ type: 'scene-ready', scene: 0, engine: 1 }), /an engine that it does not/],
    ['a negative cost', (lease) => ({ ...tileFor(lease), work: -1 }), /bad work/],
    ['a tile of the wrong size', tileFor, /sent 12 bytes for a tile of 4096/],
    ['terminal codes', (lease) => ({ type: 'tile-failed', lease, reason: '\x1b[2J' }), /bad reason/],
  ])('is dropped for %s, and the frame is unharmed', (_, headerFor, reason) =>
    ToyFarm.run({ hosts: 3 }, async (farm) => {
      const rendered = expectTruePixels(farm, { tile: 16 });
      const { connection, lease } = await takeLease(farm);
      connection.send(new Uint8Array(12), { header: headerFor(lease) });
      await connection.closed;
      farm.startWorker(1);
      await rendered;
      expect(farm.heard('leave')).toMatchObject([{ reason: expect.stringMatching(reason) }]);
    }),
  );

  test("cannot write to the frame through a lease that has ended, or another node's", () =>
    ToyFarm.run({ hosts: 3, transport: { eagerThreshold: 0 } }, async (farm) => {
      const rendered = expectTruePixels(farm, { tile: 16, tilesInFlight: 1 });
      const { connection, lease } = await takeLease(farm);
      farm.startWorker(1);
      await farm.sleep(20);
      const garbage = noise(4096, 'garbage');
      for (let other = lease + 1; other < 12; other++) await connection.send(garbage, { header: tileFor(other) });
      connection.send('', { header: { type: 'tile-failed', lease, reason: 'gave up' } });
      await connection.send(garbage, { header: tileFor(lease) });
      await rendered;
      expect(farm.coordinator.statistics().nodes[0]).toMatchObject({ name: 'odd', tiles: 0 });
    }));

  test('is dropped if it never says hello', () =>
    ToyFarm.run({ hosts: 2, transport: { heartbeatTimeoutMs: 10_000 } }, async (farm) => {
      const connection = await farm.simulation
        .endpoint(1)
        .connect(ADDRESS, { token: 'secret', protocol: protocolName() });
      await connection.closed;
      expect(farm.clock.now()).toBeCloseTo(30_000, -2);
    }));
});
