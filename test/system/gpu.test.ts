// The GPU program and its devices, on PoCL and Oclgrind.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTracer, type DeviceInfo, openGpu, programFolder } from '@rayfabric/tracer';
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { probeScene } from '../../packages/tracer/dist/gpu/probe-scene.js';
import { ROOT, scratch, succeed } from '../support/command.js';
import { findPocl } from '../support/gpu.js';
import { requireThat, requireTools } from '../support/tools.js';

const OCLGRIND = '/usr/lib/oclgrind/liboclgrind-rt.so';
const SETTINGS = { width: 150, height: 70, spp: 2 ** 16, bounces: 4, seed: 3, filter: 'box' } as const;
const samples = (sampleEnd: number) => ({ rect: { x: 1, y: 2, width: 149, height: 67 }, sampleStart: 0, sampleEnd });

const pocl = (await findPocl()) as DeviceInfo;
const cache = mkdtempSync(join(tmpdir(), 'rayfabric-'));
const cacheFolder = programFolder(cache);
beforeEach((context) => requireThat(context, Boolean(pocl), 'not installed: PoCL'));
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => rmSync(cache, { recursive: true }));

async function runScript(path: string, args: unknown[] = [], env = {}) {
  return JSON.parse((await succeed(process.execPath, [join(ROOT, 'test', path), ...args], { env })).stdout);
}

async function openOnPocl(options = {}) {
  const { gpu } = await openGpu(pocl, { cacheFolder, ...options });
  const tracer = createTracer({ threads: 1 });
  onTestFinished(async () => void (await Promise.all([gpu.close(), tracer.close()])));
  const flat = probeScene();
  return { gpu, tracer, flat, scene: await tracer.pack(flat) };
}

test("every operator gives WebAssembly's bits", async () => {
  const { operators, differing } = await runScript('system/gpu/opcodes.js', [pocl.index]);
  expect(operators).toBeGreaterThan(100);
  expect(differing).toEqual([]);
});

test("the example scenes have the processor's bits, and no access is misaligned or in the wrong address space", async () => {
  const scenes = readdirSync(join(ROOT, 'scenes')).filter((name) => name.endsWith('.js'));
  const env = { RAYFABRIC_CACHE: scratch(), POCL_EXTRA_BUILD_FLAGS: '-DCHECK_ACCESSES' };
  const outcome = await runScript(
    'system/gpu/same-bits.js',
    [pocl.index, ...scenes.map((name) => join(ROOT, 'scenes', name))],
    env,
  );
  expect(outcome).toEqual({ renders: 3 * scenes.length, differing: [], share: 1 });
});

test('a compiled program is kept, and a damaged one is compiled again', async () => {
  const said: string[] = [];
  const wasCached = async () =>
    (await openOnPocl({ onProgress: (message: string) => said.push(message) })).gpu.wasCached;
  await openOnPocl();
  expect([await wasCached(), said]).toEqual([true, []]);
  truncateSync(join(cacheFolder, readdirSync(cacheFolder)[0]), 1000);
  expect([await wasCached(), said[0]]).toEqual([false, `Compiling the kernel for ${pocl.name}.`]);
});

test('a scene is uploaded once, and then only what changes', async () => {
  const { gpu, tracer, flat, scene } = await openOnPocl();
  const uploadedFor = async (packed: typeof scene) => {
    const before = gpu.uploadedBytes;
    const [got, expected] = await Promise.all(
      [{ gpu }, {}].map((on) => tracer.render(packed, SETTINGS, { ...samples(2), countPerPixel: true }, on)),
    );
    for (const part of ['sums', 'pixelWork'] as const) {
      expect(Buffer.compare(Buffer.from(got[part].buffer), Buffer.from(expected[part].buffer))).toBe(0);
    }
    return gpu.uploadedBytes - before;
  };
  const whole = await uploadedFor(scene);
  expect(await uploadedFor(scene)).toBe(0);
  const changed = await uploadedFor(await tracer.pack({ ...flat, camera: { ...flat.camera, halfHeight: 0.3 } }));
  expect(changed).toBeGreaterThan(0);
  expect(changed).toBeLessThan(whole / 10);
});

test('a tile of hours can be cancelled, and the device then takes another', async () => {
  const { gpu, tracer, scene } = await openOnPocl();
  const endless = tracer.render(scene, SETTINGS, samples(SETTINGS.spp), { gpu, signal: AbortSignal.timeout(300) });
  await expect(endless).rejects.toMatchObject({ name: 'TimeoutError' });
  expect((await tracer.render(scene, SETTINGS, samples(1), { gpu })).work).toBeGreaterThan(0);
});

test('a driver that hangs is given up', async () => {
  const { gpu, tracer, scene } = await openOnPocl({ hangSeconds: 4 });
  process.kill(gpu.pid as number, 'SIGSTOP');
  const failure = { code: 'gpu-failed', message: 'its driver has not answered for 4 s' };
  await expect(tracer.render(scene, SETTINGS, samples(1), { gpu })).rejects.toMatchObject(failure);
  expect(() => gpu.checkScene(scene)).toThrow(failure.message);
});

test('a scene that is too large for the device is refused', async () => {
  vi.stubEnv('POCL_MEMORY_LIMIT', '1');
  const { gpu, scene } = await openOnPocl();
  const manifest = { ...scene.manifest, blobs: [{ hash: 'large', size: 2 ** 30 }] };
  expect(() => gpu.checkScene({ ...scene, manifest })).toThrow(/the scene needs 1024 MiB, and it has room for \d+ MiB/);
});

test('a device whose arithmetic is not exact fails the probe', async () => {
  vi.stubEnv('POCL_EXTRA_BUILD_FLAGS', '-cl-unsafe-math-optimizations');
  await expect(openGpu(pocl)).rejects.toThrow(/does not give the processor's bits for materials and lights: \d+ of/);
});

test('Oclgrind finds no race and no stray access', async (context) => {
  requireThat(context, existsSync(OCLGRIND), 'not installed: Oclgrind');
  const log = join(scratch(), 'log');
  const checks = { OCLGRIND_DATA_RACES: '1', OCLGRIND_UNIFORM_WRITES: '1', OCLGRIND_CHECK_API: '1', OCLGRIND_LOG: log };
  // Oclgrind 21.10 misreads what the optimiser makes: it gives 255 for (a > b) >> 31 on vectors.
  const env = { ...checks, RAYFABRIC_OPENCL: OCLGRIND, OCLGRIND_BUILD_OPTIONS: '-cl-opt-disable' };
  expect(await runScript('system/gpu/oclgrind.js', [18], env)).toEqual({ device: 'Oclgrind Simulator', differing: [] });
  expect(readFileSync(log, 'utf8')).toBe('');
});

test('for an H100, the program keeps within its registers and its stack, and spills nothing', async (context) => {
  requireTools(context, 'clang', 'ptxas');
  const { registers, stackBytes, spillBytes } = await runScript('bench/gpu-registers.js');
  expect(registers).toBeLessThanOrEqual(168);
  expect(stackBytes).toBeLessThanOrEqual(7680);
  expect(spillBytes).toBe(0);
});
