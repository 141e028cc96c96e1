// Real processes that page a scene.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openFarm } from 'rayfabric';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeScan } from '../bench/large-models.js';
import { renderJson, scratch, startRayfabric } from '../support/command.js';

const MiB = 2 ** 20;
const FRAME = { width: 64, height: 48, spp: 4, tile: 8, env: 'white', elevation: 50 };
const FRAME_FLAGS = ['scan.gltf', '--size', '64x48', '--spp', 4, '--tile', 8, '--env', 'white', '--elevation', 50];
/** Packed, it takes about 16 MiB. */
const SCAN = { textures: 4, side: 512, triangles: 32_000 };
const SCENE_BYTES = 16 * MiB;

let resident: Buffer | undefined;

async function prepare() {
  const folder = scratch();
  vi.stubEnv('RAYFABRIC_CACHE', join(folder, '.cache'));
  onTestFinished(() => void vi.unstubAllEnvs());
  await writeScan(join(folder, 'scan.gltf'), SCAN);
  if (!resident) {
    const { paging } = await renderJson(folder, [...FRAME_FLAGS, '-o', 'resident.exr']);
    expect(paging.misses).toBe(0);
    resident = readFileSync(join(folder, 'resident.exr'));
  }
  const expectResident = () => expect(readFileSync(join(folder, 'a.exr')).equals(resident)).toBe(true);
  return { folder, expectResident };
}

/** Renders once all the workers have joined, and checks the picture. Each worker has a folder of its own. */
async function renderOn(workerFlags, { memory, onProgress, workerFolder } = {}) {
  const { folder, expectResident } = await prepare();
  const farm = await openFarm({ ...FRAME, memory, listen: '127.0.0.1:0', onWarning() {} });
  onTestFinished(() => farm.close());
  const workers = workerFlags.map((flags) => {
    const own = workerFolder ?? scratch();
    const args = ['worker', '--join', farm.join.address, '--threads', 1, ...flags];
    return { own, ...startRayfabric(own, args, { RAYFABRIC_TOKEN: farm.join.token }) };
  });
  await Promise.all(workers.map(({ says }) => says(/Joined/)));
  const output = join(folder, 'a.exr');
  await farm.render(join(folder, 'scan.gltf'), null, {
    output,
    onProgress: (progress) => onProgress?.(progress, workers),
  });
  expectResident();
  const statistics = farm.statistics();
  await farm.close();
  await Promise.all(workers.map(({ ended }) => ended));
  return { ...statistics, workers };
}

const FOUR_DISKLESS = Array(4).fill(['--memory', Math.round(0.4 * SCENE_BYTES), '--cache-size', 0]);

test('four workers with no disk, and memory for two fifths of a scene each, give the resident image', async () => {
  const { paging, workers } = await renderOn(FOUR_DISKLESS);
  expect(paging.bytesFromDisk).toBe(0);
  expect(paging.bytesFromPeers).toBeGreaterThan(paging.bytesFromCoordinator);
  for (const { own } of workers) expect(readdirSync(own)).toEqual([]);
});

test('so they do when one is killed, and the coordinator pages the scene too', async () => {
  const onProgress = ({ fraction }, [victim]) => fraction > 0.3 && victim.child.kill('SIGKILL');
  const { nodes } = await renderOn(FOUR_DISKLESS, { memory: 2 * MiB, onProgress });
  expect(nodes.filter(({ connected }) => !connected)).toHaveLength(1);
});

test('a worker with a disk fetches each page once, and none for the next render', async () => {
  const workerFolder = scratch();
  const fetched = async () => (await renderOn([['--memory', '2MiB']], { workerFolder })).paging.bytesFromCoordinator;
  expect((await fetched()) / SCENE_BYTES).toBeCloseTo(1, 0.5);
  expect(await fetched()).toBe(0);
});

test('a worker with room for a scene holds it whole, though the coordinator pages it', async () => {
  const { paging } = await renderOn([['--cache-size', 0]], { memory: 2 * MiB });
  expect(paging.misses).toBe(0);
  expect(paging.bytesFromCoordinator / SCENE_BYTES).toBeCloseTo(1, 0.5);
});

test('simulated nodes are charged for their pages, the same each time', async () => {
  const { folder, expectResident } = await prepare();
  const frameSeconds = [];
  for (const [memory, threads] of [
    ['3MiB', 1],
    ['3MiB', 2],
    ['12MiB', 2],
  ]) {
    const report = await renderJson(folder, [
      ...FRAME_FLAGS,
      '--nodes',
      4,
      '--memory',
      memory,
      '--threads',
      threads,
      '-o',
      'a.exr',
    ]);
    expectResident();
    frameSeconds.push(report.simulated.frameSeconds);
  }
  expect(frameSeconds[0]).toBe(frameSeconds[1]);
  expect(frameSeconds[2]).toBeLessThan(frameSeconds[1]);
});

test.for(['sim', 'tcp'])('a view of a paged scene over %s sharpens to the resident picture', async (transport) => {
  const { folder } = await prepare();
  const options = { width: 48, height: 32, spp: 4, env: 'white', transport, nodes: 2, threads: 2 };
  const pictures = [];
  for (const memory of [2 * MiB, undefined]) {
    const farm = await openFarm({ ...options, memory });
    onTestFinished(() => farm.close());
    const view = await farm.open(join(folder, 'scan.gltf'));
    view.set({ azimuth: 100, elevation: 40 });
    for await (const { final, pixels } of view.frames()) if (final && pictures.push(Buffer.from(pixels))) break;
    expect(farm.statistics().paging.misses > 0).toBe(memory !== undefined);
  }
  expect(pictures[0].equals(pictures[1])).toBe(true);
});
