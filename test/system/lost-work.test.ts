// Ordinary slips, made with the real command: none may cost a file or finished work.
import { createHash } from 'node:crypto';
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { CORNELL, RAYFABRIC, renderJson, scratch, start, startRayfabric, succeed } from '../support/command.js';
import { requireThat, requireTools } from '../support/tools.js';

const TINY = ['--size', '16x12', '--spp', '2'];
const TOKEN = { RAYFABRIC_TOKEN: 'lost-work' };
const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 20 });
const run = (folder, ...args) => startRayfabric(folder, args).ended;
const shell = (folder, script, ...args) =>
  start('bash', ['-c', script, 'bash', process.execPath, RAYFABRIC, ...args], { cwd: folder }).ended;
const checkpointsIn = (folder) => readdirSync(folder).filter((name) => name.includes('.checkpoint'));

async function texturedModel() {
  const folder = scratch();
  writeFileSync(
    join(folder, 'model.obj'),
    'mtllib model.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n',
  );
  writeFileSync(join(folder, 'model.mtl'), 'newmtl a\nmap_Kd model.png\n');
  await sharp({ create: { width: 2, height: 2, channels: 3, background: 'red' } }).toFile(join(folder, 'model.png'));
  return folder;
}

test('no output replaces a file that the job read, by any name', async () => {
  const folder = await texturedModel();
  const texture = readFileSync(join(folder, 'model.png'));
  symlinkSync('.', join(folder, 'here'));
  for (const name of ['hard.png', 'a.depth.png', 'f-2.png', 'sky.png'])
    linkSync(join(folder, 'model.png'), join(folder, name));
  mkdirSync(join(folder, 'out'));
  linkSync(join(folder, 'model.obj'), join(folder, 'out/report.html'));
  for (const args of [
    ['render', 'model.obj', '-o', 'model.png'],
    ['render', 'model.obj', '-o', 'here/hard.png'],
    ['render', 'model.obj', '-o', 'a.png', '--passes', 'depth'],
    ['render', 'model.obj', '-o', 'f-#.png', '--turntable', '--frames', '1-3'],
    ['render', CORNELL, '-o', 'sky.png', '--env', 'model.png'],
    ['sweep', 'model.obj', '-o', 'out'],
  ]) {
    const refusal = { status: 2, stderr: expect.stringContaining('one of the files that this job reads') };
    expect(await run(folder, ...args, ...TINY), args.join(' ')).toMatchObject(refusal);
  }
  await run(folder, 'fabric', '--export', '.');
  expect((await run(folder, 'fabric', '--topology', 'fabric.net', '--export', '.')).status).toBe(2);
  expect(readFileSync(join(folder, 'model.png')).equals(texture)).toBe(true);
});

test.each(['2>/dev/full', '2>&1 | head -c 1'])('a render survives %s', async (redirection) => {
  const folder = scratch();
  const args = ['render', CORNELL, '--size', '64x48', '--nodes', '2', '-o', 'a.png'];
  expect((await shell(folder, `set -o pipefail; "$@" ${redirection}`, ...args)).status).toBe(0);
  expect(await sharp(join(folder, 'a.png')).metadata()).toMatchObject({ width: 64 });
});

test('a kept checkpoint continues to the bits of a fresh render with more samples', async () => {
  const folder = scratch();
  const frame = [CORNELL, '--size', '48x36'];
  await renderJson(folder, [...frame, '--spp', 7, '--keep-checkpoint', '-o', 'a.exr']);
  expect((await renderJson(folder, [...frame, '--spp', 45, '-o', 'a.exr'])).resumedTiles).toBeGreaterThan(0);
  await renderJson(folder, [...frame, '--spp', 45, '-o', 'fresh.exr']);
  expect(readFileSync(join(folder, 'a.exr')).equals(readFileSync(join(folder, 'fresh.exr')))).toBe(true);
});

test('workers wait through a SIGTERM for the rerun', async () => {
  const folder = scratch();
  const render = (address, spp) =>
    startRayfabric(
      folder,
      ['render', CORNELL, '--size', '64x48', '--spp', spp, '--listen', address, '-o', 'a.png'],
      TOKEN,
    );
  const preempted = render('127.0.0.1:0', 1_000_000);
  const [address] = await preempted.says(/127\.0\.0\.1:\d+/);
  const worker = startRayfabric(folder, ['worker', '--join', address, '--threads', 1], TOKEN);
  await worker.says(/Scene ready/);
  preempted.child.kill('SIGTERM');
  expect((await preempted.ended).status).toBe(143);
  expect((await render(address, 4).ended).status).toBe(0);
  expect((await worker.ended).status).toBe(0);
});

test.each([
  ['a module that never returns', 'console.error("under way"); for (;;);'],
  ['a module that waits for ever', 'console.error("under way"); await new Promise(() => setInterval(() => {}, 1e3));'],
  ['a million samples', `export { default } from ${JSON.stringify(CORNELL)}; console.error("under way");`],
])('Ctrl-C ends %s', async (_, source) => {
  const folder = scratch();
  writeFileSync(join(folder, 'scene.mjs'), source);
  const { child, says, ended } = startRayfabric(folder, ['render', 'scene.mjs', '--spp', 1_000_000, '-o', 'a.png']);
  await Promise.race([says(/under way/), sleep(3000)]);
  await sleep(1000);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 130, stderr: expect.stringContaining('Stopped by SIGINT') });
});

const NESTED = `export default ({}) => import('three').then(({ Group, Mesh, BoxGeometry }) => {
  let top = new Mesh(new BoxGeometry());
  for (let depth = 0; depth < 20000; depth++) top = new Group().add(top);
  return top;
});`;

test.each([
  ['ulimit -v 8000000', [CORNELL, ...TINY], /ulimit -v|Wrote|a\.png/],
  ['ulimit -d 1000000', [CORNELL, '--size', '16000x16000', '--spp', 1], /^error: .*(memory|ulimit -d)/m],
  [':', ['nested.mjs', ...TINY], /^error: .*levels of nested objects/m],
  [':', ['stuck.mjs', ...TINY], /^error: .*stuck\.mjs.*never/m],
  [':', [CORNELL, '--nodes', 50, '--pool-bytes', '1MiB'], /^error: .*--pool-bytes.*50/m],
  ['ulimit -d 1000000', ['huge.obj'], /^error: .*huge\.obj.*limit/m],
  [':', ['bell\x07\x1b[2J.glb'], /^error: .*bell/m],
])('after `%s`, render %j names the cause, with no stack', async (limit, args, message) => {
  const folder = scratch();
  writeFileSync(join(folder, 'nested.mjs'), NESTED);
  writeFileSync(join(folder, 'stuck.mjs'), 'export default () => new Promise(() => {});');
  writeFileSync(join(folder, 'huge.obj'), '');
  truncateSync(join(folder, 'huge.obj'), 1500 * 2 ** 20);
  const { stderr } = await shell(folder, `${limit}; exec "$@"`, 'render', ...args, '-o', 'a.png');
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at |[^\P{Cc}\n]/mu);
});

test("control characters in a scene's names do not reach the terminal", async () => {
  const folder = scratch();
  const camera = { name: 'bell\x07\x1b[2J', type: 'perspective', perspective: { yfov: 1, znear: 1 } };
  const nodes = [{ name: camera.name, camera: 0 }];
  const gltf = { asset: { version: '2.0' }, scenes: [{ nodes: [0] }], nodes, cameras: [camera] };
  writeFileSync(join(folder, 'a.gltf'), JSON.stringify(gltf));
  const { stdout } = await run(folder, 'info', 'a.gltf');
  expect(stdout).toContain('bell');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
});

/** A folder of `kib` KiB, in a table of mounts that lasts as long as the test. */
async function smallDisk(context, kib) {
  requireThat(context, process.getuid?.() === 0, 'mounting needs root');
  requireTools(context, 'unshare', 'nsenter');
  const mount = scratch();
  const holder = start('unshare', [
    '--mount',
    'sh',
    '-c',
    `mount -t tmpfs -o size=${kib}k tmpfs "$0"; echo open >&2; exec sleep 600`,
    mount,
  ]);
  await holder.says(/open/);
  const resize = (size) =>
    succeed('nsenter', [`--target=${holder.child.pid}`, '--mount', 'mount', '-o', `remount,size=${size}k`, mount]);
  return { folder: `/proc/${holder.child.pid}/root${mount}`, resize };
}

test('a checkpoint that has filled the disk gives way to the picture', async (context) => {
  const { folder } = await smallDisk(context, 128);
  const args = ['render', CORNELL, '--size', '200x150', '-o', join(folder, 'a.png')];
  const first = startRayfabric(scratch(), [...args, '--spp', 4000, '--tile', 16, '--threads', 1]);
  await first.says(/cannot write the checkpoint/);
  first.child.kill('SIGKILL');
  await first.ended;
  const { status, stderr } = await run(scratch(), ...args, '--spp', 16);
  expect(status, stderr).toBe(0);
  expect(await sharp(join(folder, 'a.png')).metadata()).toMatchObject({ width: 200 });
});

/** Each job is a picture of its own, on one output. */
const JOBS = [[], ['--seed', 2], ['--env', '0,0,1'], ['--spp', 260]].map((flags) => [
  ...[CORNELL, '--size', '96x72', '--spp', 256, '--tile', 8, '--threads', 1],
  ...flags,
]);
const hashOf = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');
const references = new Map();

async function referenceOf(job) {
  const folder = scratch();
  if (!references.has(job)) {
    await renderJson(folder, [...job, '--threads', 2, '-o', 'a.exr']);
    references.set(job, hashOf(join(folder, 'a.exr')));
  }
  return references.get(job);
}

test.for([1, 2, 3, 4])(
  'schedule %i of kills, changed settings, second commands and full disks',
  async (seed, context) => {
    const draws = [...createHash('sha512').update(`schedule ${seed}`).digest()];
    const pick = (...choices) => choices[draws.pop() % choices.length];
    const { folder, resize } = await smallDisk(context, 4096);
    const output = join(folder, 'a.exr');
    const begin = (job) => ({ job, ...startRayfabric(scratch(), ['render', ...job, '-o', output]) });
    const storedBytes = () =>
      checkpointsIn(folder).reduce(
        (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
        0,
      );

    for (let round = 0; round < 3; round++) {
      const isFull = pick(false, false, true);
      const running = Array.from({ length: pick(1, 2) }, () => begin(pick(...JOBS)));
      await sleep(pick(300, 1500));
      if (isFull) await resize(Math.ceil(storedBytes() / 4096 + checkpointsIn(folder).length + 40) * 4).catch(() => {});
      await sleep(pick(700, 1500));
      for (const { child } of running) child.kill(pick('SIGINT', 'SIGTERM', 'SIGKILL'));
      const ends = await Promise.all(running.map(({ ended }) => ended));
      const finished = running.filter((_, index) => ends[index].status === 0);
      if (finished.length === running.length)
        expect(await Promise.all(finished.map(({ job }) => referenceOf(job)))).toContain(hashOf(output));
      for (const { stderr } of ends) expect(stderr).not.toMatch(/^\s+at /m);
      await resize(4096);
    }
    const last = pick(...JOBS);
    const { status, stderr } = await begin(last).ended;
    expect(status, stderr).toBe(0);
    expect(hashOf(output)).toBe(await referenceOf(last));
    expect(readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);
  },
);

test('a quick preview leaves the running job its checkpoint, and the job ends with its own pixels', async () => {
  const folder = scratch();
  const job = startRayfabric(folder, ['render', ...JOBS[0], '-o', 'a.exr']);
  const checkpoint = join(folder, 'a.exr.checkpoint');
  // A file that is still empty holds no work, and any command may clear it away.
  await until(() => statSync(checkpoint, { throwIfNoEntry: false })?.size);
  job.child.kill('SIGSTOP');
  const before = hashOf(checkpoint);
  await renderJson(folder, [...JOBS[2], '--spp', 2, '-o', 'a.exr']);
  expect(hashOf(checkpoint)).toBe(before);
  job.child.kill('SIGCONT');
  expect((await job.ended).status).toBe(0);
  expect(hashOf(join(folder, 'a.exr'))).toBe(await referenceOf(JOBS[0]));
});
