// A job as the kernel's records have it, on a thread or on a GPU.
import { AOV_DECLARATIONS, AOVS, type Aov, vectorBits, vectorsOf } from '@rayfabric/film/aovs';
import { Filter, type ImageFields, PIXEL, PIXEL_SUMS_OFFSET } from '../generated/layouts.js';
import type { Job } from './job.js';

/** With fewer samples, finding where a pixel's rays should start costs more than it saves. */
const MIN_BEAM_SAMPLES = 32;
export const WORK_WORD = PIXEL.offsets.work / 4;
const KERNEL_FILTERS = {
  box: Filter.Box,
  tent: Filter.Tent,
  gaussian: Filter.Gaussian,
  'blackman-harris': Filter.BlackmanHarris,
};

/** Where each channel of a job lies in the kernel's `Pixel`, which has room for the colour and for every AOV. */
export function channelWords(aovs: readonly Aov[] = []): number[] {
  const run = (vector: number, length: number): number[] =>
    Array.from({ length }, (_, lane) => PIXEL_SUMS_OFFSET / 4 + 4 * vector + lane);
  const present = AOVS.filter((aov) => aovs.includes(aov));
  return [...run(0, 4), ...present.flatMap((aov) => run(1 + vectorsOf(aov)[0], AOV_DECLARATIONS[aov].channels))];
}

/** `wanted` is the address of a word that becomes zero if the job is cancelled. */
export function imageOf(job: Job, wanted: number): ImageFields {
  const { scene, settings } = job;
  return {
    ...settings,
    ...scene,
    backdrop: settings.transparentBackground ? (settings.backdrop ?? [1, 1, 1]) : [],
    filter: KERNEL_FILTERS[settings.filter],
    clamp: settings.clamp ?? Infinity,
    noise: settings.noise ?? 0,
    aovs: vectorBits(settings.aovs ?? []),
    wanted,
    transparentBackground: settings.transparentBackground ?? false,
    // A tile's counted work must not depend on how its samples are split into passes.
    narrowsBeams:
      scene.shutterSteps === 0 &&
      (job.kind === 'tile' ? settings.spp : job.sampleEnd - job.sampleStart) >= MIN_BEAM_SAMPLES,
  };
}
