// Moves the sums of a patch's pixels between a job's memory and the kernel's records.
import { IMAGE, PATCH_PIXELS, PIXEL_BYTES } from '../generated/layouts.js';
import { channelWords, imageOf, WORK_WORD } from '../jobs/image.js';
import type { Job } from '../jobs/job.js';
import type { Rect } from '../settings.js';
import { bufferTo, type RenderKernel } from './kernel.js';
import { rendererFor } from './renderers.js';

const PIXEL_WORDS = PIXEL_BYTES / 4;

export function wordsAt(address: number, count: number): Uint32Array {
  return new Uint32Array(bufferTo(address + 4 * count), address, count);
}

/** Renders patches of one job. Making one binds the kernel to that job. */
export class PatchRenderer {
  readonly sums: Uint32Array;
  private readonly words: number[];
  private readonly kernel: RenderKernel;
  private readonly records: Uint32Array;

  /** `wanted` is the address of a word that becomes zero if the job is cancelled. */
  constructor(
    private readonly job: Job,
    pixels: number,
    wanted: number,
  ) {
    const kernel = rendererFor(job);
    this.kernel = kernel;
    this.records = wordsAt(kernel.patchPixels() >>> 0, PATCH_PIXELS * PIXEL_WORDS);
    this.words = channelWords(job.settings.aovs);
    this.sums = wordsAt(job.sums, pixels * this.words.length);
    const image = kernel.imageRecord() >>> 0;
    IMAGE.write(new DataView(bufferTo(image + IMAGE.bytes)), image, imageOf(job, wanted));
    kernel.bindImage();
  }

  /** Puts the sums of the job's pixel `pixel` in the patch's record `record`. */
  load(record: number, pixel: number): void {
    const { words, sums, records } = this;
    for (let c = 0; c < words.length; c++) records[record * PIXEL_WORDS + words[c]] = sums[pixel * words.length + c];
  }

  render({ x, y, width, height }: Rect): void {
    this.kernel.renderPatch(x, y, width, height, this.job.sampleStart, this.job.sampleEnd);
  }

  /** The reverse of `load`. Returns the pixel's counted work. */
  store(record: number, pixel: number): number {
    const { words, sums, records } = this;
    for (let c = 0; c < words.length; c++) sums[pixel * words.length + c] = records[record * PIXEL_WORDS + words[c]];
    return records[record * PIXEL_WORDS + WORK_WORD];
  }
}
