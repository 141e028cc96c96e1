import { replayFarm } from '@rayfabric/farm';
import { describe, expect, test } from 'vitest';
import { nodes, workload } from './support/workload.ts';

const MiB = 2 ** 20;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

describe('a replay', () => {
  const small = { workload: workload(200, 120, 8, { contrast: 4 }), nodes: [{}, { threads: 3 }, { speed: 2 }] };

  test('repeats exactly, and takes the same time with sizes as with bytes', async () => {
    const first = await replayFarm({ ...small, frames: 2 });
    expect(await replayFarm({ ...small, frames: 2 })).toEqual(first);
    expect(await replayFarm({ ...small, frames: 2, payloads: 'bytes' })).toEqual(first);
  });

  test("accounts for all of each node's time", async () => {
    const { seconds, timelines } = await replayFarm({ ...small, nodes: nodes(1), tilesInFlight: 1 });
    const [{ seconds: spent, spans }] = timelines;
    expect(sum(Object.values(spent))).toBeCloseTo(seconds, 9);
    expect(spent.compute).toBeCloseTo(small.workload.total, 6);
    expect(spent.scene).toBeGreaterThan(MiB / 12.5e9);
    expect(spent.transfer).toBeGreaterThan(0);
    expect(spans.map((span) => span.startSeconds)).toEqual([0, ...spans.slice(0, -1).map((span) => span.endSeconds)]);
  });

  test('shows leases in advance hiding the round trip', async () => {
    const slow = { workload: workload(256, 256, 1), nodes: nodes(1), tile: 16, transport: { link: '10GbE' } };
    const transferShare = async (tilesInFlight) => {
      const { seconds, timelines } = await replayFarm({ ...slow, tilesInFlight });
      return timelines[0].seconds.transfer / seconds;
    };
    expect(await transferShare(1)).toBeGreaterThan(0.1);
    expect(await transferShare(undefined)).toBeLessThan(0.02);
  });

  test('shows a busy coordinator as the bottleneck', async () => {
    const coordinatorCost = { secondsPerMessage: 1e-4, secondsPerByte: 1e-8 };
    const options = { workload: workload(256, 256, 1), nodes: nodes(8), tile: 16, coordinatorCost };
    const { seconds, coordinator, timelines } = await replayFarm({ ...options, warmUp: 1 });
    expect(coordinator.tileBytes).toBe(256 * 256 * 16);
    expect(coordinator.busySeconds).toBeCloseTo(coordinator.messages * 1e-4 + coordinator.tileBytes * 1e-8, 3);
    expect(coordinator.busySeconds / seconds).toBeGreaterThan(0.95);
    for (const timeline of timelines) expect(timeline.seconds.coordinator / seconds).toBeGreaterThan(0.8);
  });

  test("counts TCP's copying and RDMA's registering as the coordinator's time", async () => {
    const options = { workload: workload(1024, 1024, 1), nodes: nodes(8, { speed: 1000 }), warmUp: 1 };
    const over = async (link) => (await replayFarm({ ...options, tile: 256, transport: { link } })).coordinator;
    const bytes = 16 * MiB;
    expect((await over('100GbE')).busySeconds).toBeGreaterThan(bytes * 0.5e-9);
    // A slot is registered for its first two tiles, and kept after that.
    expect((await over('EDR')).busySeconds).toBeGreaterThan(16e-6 + 0.06e-9 * MiB);
    const later = await replayFarm({ ...options, frames: 39, tile: 256, transport: { link: 'EDR' } });
    expect(later.coordinator.busySeconds / 39).toBeLessThan(16 * 16e-6);
  });

  test('is bound by the link when tiles are cheap, so smaller formats are faster', async () => {
    const options = { workload: workload(1024, 1024, 1), nodes: nodes(8, { speed: 100 }), transport: { link: 'SDR' } };
    for (const [tileFormat, pixelBytes] of [
      ['f32', 16],
      ['rgba8', 4],
    ]) {
      const { seconds } = await replayFarm({ ...options, tileFormat, tile: 128, warmUp: 1 });
      const onTheWire = (1024 * 1024 * pixelBytes) / 1e9;
      expect(seconds / onTheWire).toBeGreaterThan(1);
      expect(seconds / onTheWire).toBeLessThan(1.25);
    }
  });

  test('delivers a resident scene once', async () => {
    const received = async (resident) =>
      (await replayFarm({ ...small, frames: 3, overlap: 2, resident })).nodes[0].bytesReceived;
    expect(Math.floor((await received(true)) / MiB)).toBe(1);
    expect(Math.floor((await received(false)) / MiB)).toBe(3);
  });
});

describe('scaling, in simulated time', () => {
  test('32 nodes are 30 times as fast as one, on 16-pixel tiles', async () => {
    const options = { workload: workload(640, 480, 64, { contrast: 3 }), tile: 16 };
    const one = await replayFarm({ ...options, nodes: nodes(1) });
    const many = await replayFarm({ ...options, nodes: nodes(32) });
    expect(one.seconds / many.seconds).toBeGreaterThan(30);
  });

  test.each([
    ['one fast among slow', [{ speed: 8 }, ...nodes(7)]],
    ['one slow among fast', [{}, ...nodes(7, { speed: 8 })]],
    ['half and half, with threads', [...nodes(8, { threads: 2 }), ...nodes(8, { speed: 8, threads: 4 })]],
  ])('nodes whose speeds differ 8-fold deliver nine tenths of their sum: %s', async (_, fleet) => {
    const frame = workload(1280, 720, 64, { contrast: 5 });
    const { seconds } = await replayFarm({ workload: frame, nodes: fleet });
    const throughput = sum(fleet.map(({ speed = 1, threads = 1 }) => speed * threads));
    expect(frame.total / throughput / seconds).toBeGreaterThan(0.9);
  });
});
