// Cuts a job into batches, and moves their sums between the job's memory and the order in which a device has them.
import { PATCH, PATCH_PIXELS, PIXEL_SUMS_OFFSET, SAMPLE_RESULT } from '../generated/layouts.js';
import { channelWords, imageOf, WORK_WORD } from '../jobs/image.js';
import type { Job } from '../jobs/job.js';
import { tilePatches } from '../jobs/tile-patches.js';
import type { Heap } from '../memory/heap.js';
import type { Rect } from '../settings.js';
import { pixelsIn, runsOf } from '../stripes.js';
import type { Batch, Capacity } from './messages.js';

const VECTOR_BYTES = 16;
/** For a pixel that adaptive sampling needs, and that lies outside the tile. */
const NOT_KEPT = -1;

export interface JobBatch {
  batch: Batch;
  /** Puts what the device made in the job's memory, and gives its counted work. */
  store(sums: Uint32Array): number;
}

type PixelVisitor = (record: number, pixel: number) => void;

function* patchesOf(job: Job): Generator<{ rect: Rect; forEachPixel(visit: PixelVisitor): void }> {
  if (job.kind === 'tile') {
    const { count, patchAt, forEachPixel } = tilePatches(job);
    for (let index = 0; index < count; index++) {
      const rect = patchAt(index);
      yield { rect, forEachPixel: (visit) => forEachPixel(rect, visit) };
    }
    return;
  }
  for (const { index, x, y, length } of runsOf(job.stripes, job.settings, { maxLength: PATCH_PIXELS })) {
    const forEachPixel = (visit: PixelVisitor): void => {
      for (let record = 0; record < length; record++) visit(record, index + record);
    };
    yield { rect: { x, y, width: length, height: 1 }, forEachPixel };
  }
}

/** The `Patch` records of each batch, and for each of its pixels the place in the job. */
function* layOut(job: Job, maxPatches: number): Generator<{ patches: Uint8Array; places: number[] }> {
  const view = new DataView(new ArrayBuffer(maxPatches * PATCH.bytes));
  let places: number[] = [];
  let end = 0;
  const take = () => ({ patches: new Uint8Array(view.buffer.slice(0, end)), places });
  for (const { rect, forEachPixel } of patchesOf(job)) {
    const firstPixel = places.length;
    PATCH.write(view, end, { left: rect.x, top: rect.y, width: rect.width, height: rect.height, firstPixel });
    end += PATCH.bytes;
    for (let record = 0; record < rect.width * rect.height; record++) places.push(NOT_KEPT);
    forEachPixel((record, pixel) => {
      places[firstPixel + record] = pixel;
    });
    if (end < view.byteLength) continue;
    yield take();
    [places, end] = [[], 0];
  }
  if (end > 0) yield take();
}

export function* batchesOf(job: Job, heap: Heap, capacity: Capacity): Generator<JobBatch> {
  const { sampleStart, sampleEnd } = job;
  const words = Uint32Array.of(...channelWords(job.settings.aovs), WORK_WORD);
  const channels = words.length - 1;
  const channelBytes = 4 * (Math.max(...words) + 1) - PIXEL_SUMS_OFFSET;
  const resultBytes = SAMPLE_RESULT.bytes + Math.ceil(channelBytes / VECTOR_BYTES) * VECTOR_BYTES;
  const maxPixels = Math.min(capacity.pixels, capacity.resultsBytes / resultBytes);

  const pixels = job.kind === 'tile' ? job.rect.width * job.rect.height : pixelsIn(job.stripes);
  const wordsAt = (address: number, count: number) =>
    new Uint32Array(heap.view(address, 4 * count).buffer, address, count);
  const jobSums = wordsAt(job.sums, pixels * channels);
  const pixelWork = job.kind === 'tile' && job.pixelWork !== undefined ? wordsAt(job.pixelWork, pixels) : undefined;

  for (const { patches, places } of layOut(job, Math.floor(maxPixels / PATCH_PIXELS))) {
    const earlierSums = sampleStart > 0 ? new Uint32Array(places.length * words.length) : undefined;
    for (let record = 0; earlierSums && record < places.length; record++) {
      if (places[record] !== NOT_KEPT)
        copy(jobSums, places[record] * channels, earlierSums, record * words.length, channels);
    }
    const store = (sums: Uint32Array): number => {
      let work = 0;
      for (let record = 0; record < places.length; record++) {
        if (places[record] === NOT_KEPT) continue;
        copy(sums, record * words.length, jobSums, places[record] * channels, channels);
        const ofPixel = sums[record * words.length + channels];
        work += ofPixel;
        if (pixelWork) pixelWork[places[record]] = ofPixel;
      }
      return work;
    };
    const sampling = { image: imageOf(job, 0), sampleStart, sampleEnd, words, resultBytes };
    yield { batch: { ...sampling, patches, pixelCount: places.length, earlierSums }, store };
  }
}

function copy(source: Uint32Array, from: number, target: Uint32Array, to: number, count: number): void {
  for (let word = 0; word < count; word++) target[to + word] = source[from + word];
}
