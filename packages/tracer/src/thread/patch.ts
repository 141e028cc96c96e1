// Moves the sums of a patch's pixels between a job's memory and the kernel's records.
import { AOV_DECLARATIONS, AOVS, type Aov, vectorBits, vectorsOf } from '@rayfabric/film/aovs';
import { Filter, IMAGE, PATCH_PIXELS, PIXEL, PIXEL_BYTES, PIXEL_SUMS_OFFSET } from '../generated/layouts.js';
import type { Job } from '../jobs/job.js';
import type { Rect } from '../settings.js';
import { bufferTo, kernel } from './kernel.js';

/** With fewer samples, finding where a pixel's rays should start costs more than it saves. */
const MIN_BEAM_SAMPLES = 32;
const PIXEL_WORDS = PIXEL_BYTES / 4;
const WORK_WORD = PIXEL.offsets.work / 4;
const KERNEL_FILTERS = {
  box: Filter.Box,
  tent: Filter.Tent,
  gaussian: Filter.Gaussian,
  'blackman-harris': Filter.BlackmanHarris,
};

const recordsAddress = kernel.patchPixels() >>> 0;
const records = wordsAt(recordsAddress, PATCH_PIXELS * PIXEL_WORDS);

export function wordsAt(address: number, count: number): Uint32Array {
  return new Uint32Array(bufferTo(address + 4 * count), address, count);
}

/** Where each channel of a job lies in the kernel's `Pixel`, which has room for the colour and for every AOV. */
function channelWords(aovs: readonly Aov[] = []): number[] {
  const run = (vector: number, length: number): number[] =>
    Array.from({ length }, (_, lane) => PIXEL_SUMS_OFFSET / 4 + 4 * vector + lane);
  const present = AOVS.filter((aov) => aovs.includes(aov));
  return [...run(0, 4), ...present.flatMap((aov) => run(1 + vectorsOf(aov)[0], AOV_DECLARATIONS[aov].channels))];
}

/** Renders patches of one job. Making one binds the kernel to that job. */
export class PatchRenderer {
  readonly sums: Uint32Array;
  private readonly words: number[];

  /** `wanted` is the address of a word that becomes zero if the job is cancelled. */
  constructor(
    private readonly job: Job,
    pixels: number,
    wanted: number,
  ) {
    const { scene, settings } = job;
    this.words = channelWords(settings.aovs);
    this.sums = wordsAt(job.sums, pixels * this.words.length);
    const image = kernel.imageRecord() >>> 0;
    IMAGE.write(new DataView(bufferTo(image + IMAGE.bytes)), image, {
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
    });
    kernel.bindImage();
  }

  /** Puts the sums of the job's pixel `pixel` in the patch's record `record`. */
  load(record: number, pixel: number): void {
    const { words, sums } = this;
    for (let c = 0; c < words.length; c++) records[record * PIXEL_WORDS + words[c]] = sums[pixel * words.length + c];
  }

  render({ x, y, width, height }: Rect): void {
    kernel.renderPatch(x, y, width, height, this.job.sampleStart, this.job.sampleEnd);
  }

  /** The reverse of `load`. Returns the pixel's counted work. */
  store(record: number, pixel: number): number {
    const { words, sums } = this;
    for (let c = 0; c < words.length; c++) sums[pixel * words.length + c] = records[record * PIXEL_WORDS + words[c]];
    return records[record * PIXEL_WORDS + WORK_WORD];
  }
}
