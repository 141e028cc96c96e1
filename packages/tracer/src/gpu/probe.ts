// Drivers have bugs, and some are not as exact as they say. So a device must give the processor's bits for a few small
// renders before it is trusted with a picture.
import { AOVS } from '@rayfabric/film/aovs';
import type { PackedScene, Tracer } from '../api.js';
import { TracerError } from '../errors.js';
import { trainingSettings } from '../guide/paths.js';
import { type RenderSettings, type Tile, WORK_PER_SECOND, type Work } from '../settings.js';
import { createTracer } from '../tracer.js';
import type { CheckedGpu, DeviceInfo, Gpu, GpuOptions } from './api.js';
import { openDevice } from './device.js';
import { blurredProbeScene, hardToLightProbeScene, probeScene } from './probe-scene.js';

const PICTURE: RenderSettings = { width: 30, height: 18, spp: 4, bounces: 6, seed: 1, filter: 'gaussian' };
const TRAINING = trainingSettings(PICTURE, 8000, 0);
/** A device is timed on ever more samples, until they take this long. */
const TIMED_SECONDS = 0.05;
const TIMED = { ...PICTURE, width: 128, height: 64, spp: 2 ** 12 };

export interface ProbeCase {
  name: string;
  scene: PackedScene;
  settings: RenderSettings;
  work: Work;
}

const whole = ({ width, height, spp }: RenderSettings, sampleEnd = spp): Work => ({
  rect: { x: 0, y: 0, width, height },
  sampleStart: 0,
  sampleEnd,
});

async function withGuide(tracer: Tracer, scene: PackedScene): Promise<PackedScene> {
  const { sums } = await tracer.render(scene, TRAINING, whole(TRAINING));
  return tracer.learnGuide(scene.manifest, [sums], 0);
}

/** The scenes last as long as the tracer. */
export async function probeCases(tracer: Tracer): Promise<ProbeCase[]> {
  const scene = await tracer.pack(probeScene());
  const guided = await withGuide(tracer, scene);
  const hardToLight = await withGuide(tracer, await tracer.pack(hardToLightProbeScene()));
  const blurred = await tracer.pack(blurredProbeScene());
  const earlierSums = (await tracer.render(scene, PICTURE, whole(PICTURE, 1))).sums;
  const aovs = AOVS.filter((aov) => aov !== 'vertices');
  const cases: [string, PackedScene, Partial<RenderSettings>, Partial<Work>?][] = [
    ['materials and lights', scene, {}, { sampleStart: 1, earlierSums }],
    ['passes', scene, { aovs, transparentBackground: true, filter: 'tent', clamp: 4 }],
    ['adaptive sampling', scene, { width: 14, height: 8, spp: 64, noise: 0.3, bounces: 1, filter: 'box' }],
    ['motion blur', blurred, { bounces: 0, filter: 'blackman-harris', transparentBackground: true }],
    ['guided rays', hardToLight, { spp: 2 }],
    ['guided lights', guided, { aovs: ['diffuse'] }],
    ['training a guide', guided, { aovs: TRAINING.aovs, spp: 1 }],
  ];
  return cases.map(([name, scene, changes, work]) => {
    const settings = { ...PICTURE, ...changes };
    return { name, scene, settings, work: { ...whole(settings), ...work } };
  });
}

/** Opens a device, and checks it. Throws `gpu-failed` with the reason if it is refused. */
export async function openGpu(info: DeviceInfo, options: GpuOptions = {}): Promise<CheckedGpu> {
  const gpu = await openDevice(info, options);
  const tracer = createTracer({ threads: 1 });
  const { signal } = options;
  try {
    const cases = await probeCases(tracer);
    for (const { name, scene, settings, work } of cases) {
      const [expected, got] = await Promise.all([
        tracer.render(scene, settings, work, { signal }),
        tracer.render(scene, settings, work, { signal, gpu }),
      ]);
      const difference = differenceOf(expected, got);
      if (difference)
        throw new TracerError('gpu-failed', `it does not give the processor's bits for ${name}: ${difference}`);
    }
    return { gpu, speed: await measureSpeed(tracer, cases[0].scene, gpu) };
  } catch (error) {
    await gpu.close();
    throw error;
  } finally {
    await tracer.close();
  }
}

function differenceOf(expected: Tile, got: Tile): string | undefined {
  const [wanted, made] = [expected, got].map(({ sums }) => new Uint32Array(sums.buffer));
  const wrong = wanted.filter((bits, at) => bits !== made[at]).length;
  if (wrong > 0) return `${wrong} of ${wanted.length} numbers differ`;
  return expected.work === got.work ? undefined : 'its rays took other ways';
}

async function measureSpeed(tracer: Tracer, scene: PackedScene, gpu: Gpu): Promise<number> {
  for (let samples = 1; ; samples *= 4) {
    const { work, seconds } = await tracer.render(scene, TIMED, whole(TIMED, samples), { gpu });
    if (seconds >= TIMED_SECONDS || samples >= TIMED.spp) return work / seconds / WORK_PER_SECOND;
  }
}
