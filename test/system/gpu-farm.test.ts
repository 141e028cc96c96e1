// GPUs in a farm, with PoCL standing in for one.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DeviceInfo } from '@rayfabric/tracer';
import { openFarm, render } from 'rayfabric';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openPage } from '../support/browser.js';
import { CORNELL, RAYFABRIC, ROOT, renderJson, scratch, start, startRayfabric } from '../support/command.js';
import { findPocl } from '../support/gpu.js';
import { connectPage } from '../support/live-page.js';
import { requireThat, requireTools } from '../support/tools.js';

const OCLGRIND = '/usr/lib/oclgrind/liboclgrind-rt.so';
const TINY = [CORNELL, '--size', '40x30', '--spp', '8'];
const FRAME = [CORNELL, '--size', '160x120', '--spp', '200', '--guiding', 'off'];

const pocl = (await findPocl()) as DeviceInfo;
const env = { RAYFABRIC_CACHE: mkdtempSync(join(tmpdir(), 'rayfabric-')), RAYFABRIC_TOKEN: 'gpus' };
beforeEach((context) => requireThat(context, Boolean(pocl), 'not installed: PoCL'));
afterAll(() => rmSync(env.RAYFABRIC_CACHE, { recursive: true }));

const childOf = (pid?: number): number => Number(execFileSync('pgrep', ['-P', String(pid)]));

async function expectProcessorsPicture(folder: string, flags: string[]): Promise<void> {
  await renderJson(folder, [...flags, '-o', 'processor.exr']);
  expect(readFileSync(join(folder, 'a.exr')).equals(readFileSync(join(folder, 'processor.exr')))).toBe(true);
}

/** Kills the driver's process once the live page shows that the device has delivered a tile. */
async function loseDevice(context, threads: number) {
  const folder = scratch();
  const { page } = await openPage(context);
  const flags = ['--gpu', pocl.index, '--threads', threads, '--watch', '--json', '-o', 'a.exr'];
  const run = startRayfabric(folder, ['render', ...FRAME, ...flags], env);
  const [, url] = await run.says(/Watch at (\S+) until/);
  await page.goto(url.replace(/\/\/[^:]+/, '//127.0.0.1'));
  await page.locator('#nodes .gpu', { hasText: /: (?!0%)[\d.]+%$/ }).waitFor({ timeout: 120_000 });
  process.kill(childOf(childOf(run.child.pid)), 'SIGKILL');
  return { folder, ...(await run.ended) };
}

test("a farm that loses its device in mid-frame gives the processor's picture", async (context) => {
  const { folder, status, stdout, stderr } = await loseDevice(context, 1);
  expect(status, stderr).toBe(0);
  const { nodes, warnings } = JSON.parse(stdout);
  expect(warnings).toEqual([expect.stringMatching(/leaves out its GPU, .*: its driver's process ended with SIGKILL/)]);
  expect(nodes[0].gpus).toEqual([{ name: pocl.name.slice(0, 40), samples: expect.any(Number) }]);
  expect(nodes[0].gpus[0].samples).toBeGreaterThan(0);
  expect(nodes[0].gpus[0].samples).toBeLessThan(nodes[0].samples);
  await expectProcessorsPicture(folder, FRAME);
});

test('with nothing else to render on, losing the device fails the frame', async (context) => {
  const { folder, status, stderr } = await loseDevice(context, 0);
  expect([status, existsSync(join(folder, 'a.exr'))]).toEqual([1, false]);
  expect(stderr).toMatch(/error: .*its driver's process ended with SIGKILL/);
});

test('a view that loses its only device says that it has failed', async () => {
  const flags = ['--size', '40x30', '--spp', 2 ** 16, '--guiding', 'off', '--gpu', pocl.index, '--threads', 0];
  const run = startRayfabric(scratch(), ['view', CORNELL, ...flags], env);
  const [, url] = await run.says(/View at (\S+)/);
  const page = await connectPage(url);
  await page.until('picture');
  process.kill(childOf(childOf(run.child.pid)), 'SIGKILL');
  const { status } = await page.until('status', (message) => message.status.phase === 'failed');
  expect(status.ended).toBe(false);
  await page.until('log', ({ entries }) => entries.some(({ text }) => text.includes('SIGKILL')));
});

test("a view on the device alone sharpens to the processor's picture, wherever it moves", async () => {
  const small = { width: 90, height: 61, spp: 7 };
  const farm = await openFarm({ ...small, gpu: pocl.index, threads: 0, cache: env.RAYFABRIC_CACHE });
  onTestFinished(() => farm.close());
  const view = await farm.open(CORNELL);
  for (const pose of [{ lookFrom: [0.3, 1.2, 3], lookAt: [0, 1, 0] }, { exposure: 1 }, { lookFrom: [-0.4, 1, 3] }]) {
    view.set(Object.assign(small, pose));
    const expected = Buffer.from((await render(CORNELL, undefined, small)).toBytes());
    for await (const { final, pixels } of view.frames()) {
      if (!final) continue;
      expect(expected.equals(pixels)).toBe(true);
      break;
    }
  }
});

test('a launch that is cut short is not believed, and its device is not used again', async (context) => {
  requireTools(context, 'gcc');
  const [library, marker] = ['driver.so', 'cut'].map((name) => join(scratch(), name));
  const source = join(ROOT, 'test/system/gpu/cutting-driver.c');
  execFileSync('gcc', ['-shared', '-fPIC', source, '-o', library, '-Wl,--no-as-needed', '-l:libOpenCL.so.1']);
  vi.stubEnv('RAYFABRIC_OPENCL', library).stubEnv('CUT_WHILE', marker);
  onTestFinished(() => void vi.unstubAllEnvs());
  const options = { width: 64, height: 64, spp: 4, tile: 64, cache: env.RAYFABRIC_CACHE, onWarning() {} };
  const farm = await openFarm({ ...options, gpu: pocl.index, threads: 0 });
  onTestFinished(() => farm.close());
  writeFileSync(marker, '');
  await expect(farm.render(CORNELL)).rejects.toThrow('did not finish a launch');
  rmSync(marker);
  await expect(farm.render(CORNELL)).rejects.toThrow('did not finish a launch');
});

test('a worker brings its device', async () => {
  const folder = scratch();
  const run = startRayfabric(folder, ['render', ...TINY, '--listen', '127.0.0.1:0', '--json', '-o', 'a.exr'], env);
  const [, address] = await run.says(/--join (\S+)/);
  startRayfabric(folder, ['worker', '--join', address, '--gpu', pocl.name.slice(0, 5), '--threads', '0'], env);
  expect(JSON.parse((await run.ended).stdout).nodes).toMatchObject([{ threads: 0, gpus: [{ samples: 40 * 30 * 8 }] }]);
  await expectProcessorsPicture(folder, TINY);
});

test('ranks that see the same devices deal them out', async (context) => {
  requireThat(context, process.getuid?.() === 0, 'namespaces need root');
  requireTools(context, 'unshare', 'ip', 'mpirun');
  const folder = scratch();
  const mpirun = ['mpirun', '--allow-run-as-root', '--oversubscribe', '--mca', 'oob_tcp_if_include', 'lo', '-n', '2'];
  const flags = ['--nodes', 0, '--gpu', '0,1', '--threads', 0, '--json', '-o', 'a.exr'];
  const command = [...mpirun, process.execPath, RAYFABRIC, 'render', ...TINY, ...flags];
  const options = { cwd: folder, env: { ...env, POCL_DEVICES: 'pthread basic' } };
  const { status, stdout, stderr } = await start(join(ROOT, 'test/rigs/island-run'), command, options).ended;
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).nodes).toMatchObject([
    { name: expect.stringContaining('rank 1'), gpus: [{ samples: 9600 }] },
  ]);
  await expectProcessorsPicture(folder, TINY);
});

test('a paged scene is left to the processor, with a warning', async () => {
  const flags = [join(ROOT, 'scenes/showcase.js'), '--size', '24x16', '--spp', '2', '--memory', '4MiB'];
  const { nodes, warnings } = await renderJson(scratch(), [...flags, '--gpu', pocl.index, '-o', 'a.exr'], env);
  expect(warnings).toContainEqual(expect.stringMatching(/leaves out its GPU, .*: the scene is paged/));
  expect(nodes).toMatchObject([{ samples: 24 * 16 * 2, gpus: [{ samples: 0 }] }]);
});

test('a device that lacks exact division is refused, by render and by doctor', async (context) => {
  requireThat(context, existsSync(OCLGRIND), 'not installed: Oclgrind');
  const run = (...args) => startRayfabric(scratch(), args, { RAYFABRIC_OPENCL: OCLGRIND }).ended;
  const reason = expect.stringContaining('is refused: it lacks exact division');
  expect(await run('render', ...TINY, '--gpu', 'all', '-o', 'a.png')).toMatchObject({ status: 2, stderr: reason });
  const { checks } = JSON.parse((await run('doctor', '--json')).stdout);
  expect(checks.at(-1)).toEqual({ check: 'gpu 0', ok: false, detail: reason });
});
