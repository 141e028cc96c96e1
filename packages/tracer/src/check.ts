import { AOVS, channelCount } from '@rayfabric/film/aovs';
import { TracerError } from './errors.js';
import { FILTERS, type RenderSettings, type Work } from './settings.js';
import type { Stripes } from './stripes.js';

/** The sampler's points repeat after this many. */
const MAX_SPP = 2 ** 24;
/** Beyond this, an f32 no longer places a sample finely within its pixel. */
export const MAX_SIDE = 65536;
const MAX_BOUNCES = 1024;

function refuse(name: string, value: unknown, wanted: string): never {
  throw new TracerError('bad-settings', `${name} is ${String(value)}; it must be ${wanted}`);
}

export function checkInteger(name: string, value: number, least: number, most: number): void {
  if (!Number.isInteger(value) || value < least || value > most) {
    refuse(name, value, `a whole number from ${least} to ${most}`);
  }
}

/** Throws `bad-settings` unless the tracer can render with these. */
export function checkSettings(settings: RenderSettings): void {
  checkInteger('width', settings.width, 1, MAX_SIDE);
  checkInteger('height', settings.height, 1, MAX_SIDE);
  checkInteger('spp', settings.spp, 1, MAX_SPP);
  checkInteger('bounces', settings.bounces, 0, MAX_BOUNCES);
  checkInteger('seed', settings.seed, 0, 2 ** 32 - 1);
  if (!FILTERS.includes(settings.filter)) refuse('filter', settings.filter, `one of ${FILTERS.join(', ')}`);
  for (const name of ['clamp', 'noise'] as const) {
    const value = settings[name];
    if (value !== undefined && !(Number.isFinite(value) && value > 0)) refuse(name, value, 'a number above 0');
  }
  for (const aov of settings.aovs ?? []) {
    if (!AOVS.includes(aov)) refuse('an AOV', aov, `one of ${AOVS.join(', ')}`);
  }
}

export function checkWork(settings: RenderSettings, { rect, sampleStart, sampleEnd, earlierSums }: Work): void {
  const { width, height, spp, noise } = settings;
  checkInteger('rect.x', rect.x, 0, width - 1);
  checkInteger('rect.y', rect.y, 0, height - 1);
  checkInteger('rect.width', rect.width, 1, width - rect.x);
  checkInteger('rect.height', rect.height, 1, height - rect.y);
  checkInteger('sampleStart', sampleStart, 0, spp - 1);
  checkInteger('sampleEnd', sampleEnd, sampleStart + 1, spp);
  const range = `[${sampleStart}, ${sampleEnd})`;
  if (noise !== undefined && sampleEnd - sampleStart < spp) {
    refuse('the sample range', range, 'all the samples, since sampling is adaptive');
  }
  if (sampleStart > 0 && earlierSums?.length !== rect.width * rect.height * channelCount(settings)) {
    refuse('the sample range', range, 'from 0, or come with the sums of the earlier samples');
  }
}

export function checkStripes({ width, height }: RenderSettings, { period, count, start, end }: Stripes): void {
  checkInteger('period', period, 1, width * height);
  checkInteger('the number of periods', count, 1, Math.ceil((width * height) / period));
  checkInteger('start', start, 0, period - 1);
  checkInteger('end', end, start + 1, period);
}
