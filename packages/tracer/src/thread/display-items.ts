import { channelCount } from '@rayfabric/film/aovs';
import { RunDeveloper } from '@rayfabric/film/develop';
import { PATCH_PIXELS } from '../generated/layouts.js';
import type { DisplayJob } from '../jobs/job.js';
import { pixelsIn, runsOf } from '../stripes.js';
import { patchesPerItem } from '../work-items.js';
import { bufferTo } from './kernel.js';
import { PatchRenderer } from './patch.js';

/** Gives a function that samples and tone-maps one work item of a display frame, and returns its counted work. */
export function displayItems(job: DisplayJob, wanted: number): (item: number) => number {
  const { stripes, settings, sampleStart, sampleEnd } = job;
  const total = pixelsIn(stripes);
  const channels = channelCount(settings);
  const renderer = new PatchRenderer(job, total, wanted);
  const sums = new Float32Array(renderer.sums.buffer, job.sums, total * channels);
  const pixels = new Uint8Array(bufferTo(job.pixels + 4 * total), job.pixels, 4 * total);
  const perItem = PATCH_PIXELS * patchesPerItem(job);
  const developer = new RunDeveloper(perItem, sampleEnd, settings.aovs ?? [], job.look);

  return (item) => {
    const [from, to] = [item * perItem, Math.min((item + 1) * perItem, total)];
    let work = 0;
    // With no new samples, only the look has changed.
    const runs = sampleEnd > sampleStart ? runsOf(stripes, settings, { from, to, maxLength: PATCH_PIXELS }) : [];
    for (const { index, x, y, length } of runs) {
      if (sampleStart > 0) for (let record = 0; record < length; record++) renderer.load(record, index + record);
      renderer.render({ x, y, width: length, height: 1 });
      for (let record = 0; record < length; record++) work += renderer.store(record, index + record);
    }
    developer.develop(sums.subarray(from * channels, to * channels), pixels.subarray(4 * from, 4 * to));
    return work;
  };
}
