// Guiding on rooms that are hard to light: it changes the noise and not the picture, and it scales.
import { join } from 'node:path';
import { replayFarm } from '@rayfabric/farm';
import { loadScene } from '@rayfabric/scene';
import { SceneFlattener } from '@rayfabric/scene/flatten';
import { channelCount, createTracer, trainGuide, WORK_PER_SECOND } from '@rayfabric/tracer';
import { render } from 'rayfabric';
import { MeshPhysicalMaterial, Scene } from 'three';
import { afterAll, expect, test } from 'vitest';
import { cameraAt } from '../../scenes/parts/staging.js';
import { shell } from '../rooms/parts.js';
import { ROOT, scratch } from '../support/command.js';

const roomPath = (name) => join(ROOT, `test/rooms/${name}.js`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const greensOf = (image) => [...image.toFloats()].filter((_, i) => i % 4 === 1);

const tracer = createTracer({ threads: 2 });
afterAll(() => tracer.close());

const pack = async (name, aspect) =>
  tracer.pack(await new SceneFlattener(await loadScene(roomPath(name)), { aspect }).flatten());

function trace(scene, settings) {
  const { width, height, spp } = settings;
  return tracer.render(scene, settings, { rect: { x: 0, y: 0, width, height }, sampleStart: 0, sampleEnd: spp });
}

const SMALL = { width: 32, height: 24, spp: 128, bounces: 8, filter: 'box', seed: 0 };
const SEEDS = 12;
const REGION_SIDE = 8;

/** For each region, its brightness with each seed. */
async function regionsOf(scene) {
  const across = SMALL.width / REGION_SIDE;
  const regions = Array.from({ length: (across * SMALL.height) / REGION_SIDE }, () => Array(SEEDS).fill(0));
  for (let seed = 0; seed < SEEDS; seed++) {
    const { sums } = await trace(scene, { ...SMALL, seed });
    for (let pixel = 0; pixel < SMALL.width * SMALL.height; pixel++) {
      const [column, row] = [pixel % SMALL.width, pixel / SMALL.width].map((at) => Math.floor(at / REGION_SIDE));
      regions[row * across + column][seed] += sum(sums.subarray(4 * pixel, 4 * pixel + 3));
    }
  }
  return regions;
}

const varianceOfMean = (values) => sum(values.map((value) => (value - mean(values)) ** 2)) / SEEDS / (SEEDS - 1);

test.each(['skylight', 'cove', 'glazed', 'caustics'])(
  '%s is the same picture with a guide and without',
  async (name) => {
    const scene = await pack(name, SMALL.width / SMALL.height);
    const { scene: guided } = await trainGuide(tracer, scene, SMALL, { mode: 'on' });
    const [on, off] = [await regionsOf(guided), await regionsOf(scene)];
    const deviations = (gain) =>
      on.map(
        (each, i) => (gain * mean(each) - mean(off[i])) / Math.sqrt(varianceOfMean(each) + varianceOfMean(off[i])),
      );
    const fits = (gain) =>
      deviations(gain).every((z) => Math.abs(z) < 4.5) && Math.abs(mean(deviations(gain))) * Math.sqrt(on.length) < 4;
    expect(fits(1), deviations(1).join()).toBe(true);
    expect([fits(0.96), fits(1.04)]).toEqual([false, false]);
    expect(on).not.toEqual(off);
  },
);

test('a white room under a white sky vanishes without fireflies, though its paths are very long', async () => {
  const white = new MeshPhysicalMaterial({ specularIntensity: 0 });
  const walls = shell(
    white,
    white,
    [4, 2.5, 4],
    [
      [1.5, 1, -0.5],
      [3, 2, 0.5],
    ],
  );
  const options = { width: 32, height: 24, spp: 64, bounces: 1000, env: [1, 1, 1], guiding: 'on' };
  const image = await render(new Scene().add(...walls), cameraAt(60, [0, 1.4, 1.8], [0, 1, -1]), options);
  const greens = greensOf(image);
  expect(image.statistics.guided).toBe(true);
  expect(Math.abs(mean(greens) - 1)).toBeLessThan(0.02);
  expect(Math.max(...greens)).toBeLessThan(2);
});

test('by default a hard room is guided once it is past a quick look, whether continued or fresh', async () => {
  const options = { width: 400, height: 300, region: { x: 180, y: 140, width: 16, height: 16 } };
  const output = join(scratch(), 'room.exr');
  const draw = (more) => render(roomPath('doorway'), undefined, { ...options, ...more });
  const quick = await draw({ spp: 8, output, keepCheckpoint: true });
  const [continued, fresh] = [await draw({ spp: 24, output }), await draw({ spp: 24, nodes: 2, transport: 'tcp' })];
  expect([quick, continued, fresh].map(({ statistics }) => statistics.guided)).toEqual([false, true, true]);
  expect(continued.toFloats()).toEqual(fresh.toFloats());
});

test('with --noise, the error that is left is the one asked for', async () => {
  const size = { width: 24, height: 16, spp: 4096 };
  const luminances = async (options) => greensOf(await render(roomPath('glazed'), undefined, { ...size, ...options }));
  const [exact, stopped] = [await luminances({ seed: 9 }), await luminances({ noise: 0.08 })];
  const error = Math.sqrt(mean(exact.map((value, i) => ((stopped[i] - value) / (value + 0.02)) ** 2)));
  expect(error / 0.08).toBeGreaterThan(0.6);
  expect(error / 0.08).toBeLessThan(1.15);
});

test('1080p at 1,024 samples keeps 90% efficiency on 256 simulated nodes, with its training', async () => {
  const picture = { ...SMALL, width: 1920, height: 1080, spp: 1024 };
  const seconds = { oneNode: 0, farm: 0 };
  async function replay(scene, settings, work) {
    const { width, height, spp } = settings;
    const perPixel = work / WORK_PER_SECOND / (width * height);
    const blobBytes = scene.manifest.blobs.map(({ size }) => size);
    const cost = (rect) => rect.width * rect.height * perPixel;
    const workload = { width, height, spp, channels: channelCount(settings), blobBytes, seconds: cost };
    const coordinatorCost = { secondsPerMessage: 15e-6, secondsPerByte: 3e-10 };
    seconds.farm += (await replayFarm({ workload, nodes: Array(256).fill({}), coordinatorCost })).seconds;
    seconds.oneNode += work / WORK_PER_SECOND;
  }
  const training = await trainGuide(tracer, await pack('doorway', 16 / 9), picture, {
    mode: 'auto',
    fromFirstSample: true,
    async renderPaths(scene, settings) {
      const { sums, work } = await trace(scene, settings);
      await replay(scene, settings, work);
      return sums;
    },
  });
  const { work } = await trace(training.scene, { ...picture, width: 64, height: 36, spp: 32 });
  await replay(training.scene, picture, (work * 1920 * 1080 * 1024) / (64 * 36 * 32));
  const learning = training.work / WORK_PER_SECOND;
  const efficiency = (seconds.oneNode + learning) / 256 / (seconds.farm + learning);
  expect(efficiency).toBeGreaterThan(0.9);
});
