import { channelCount, firstChannel } from '@rayfabric/film/aovs';
import { MAX_SIDE } from '../check.js';
import type { RenderSettings } from '../settings.js';

// A training frame is an ordinary one, of one sample a pixel, whose only AOV holds the vertices of that pixel's path.

const AOVS = ['vertices'] as const;
export const PATH_CHANNELS = channelCount({ aovs: AOVS });
export const VERTEX_CHANNEL = firstChannel('vertices', AOVS);

/** Multiples of this give each training frame a seed far from those that users choose. */
const SEED_STEP = 0x9e3779b9;

/** The whole view in about so many paths. The picture's size, region, passes and look have no part in it. */
export function trainingSettings(picture: RenderSettings, paths: number, round: number): RenderSettings {
  const { bounces, camera } = picture;
  const aspect = picture.width / picture.height;
  const height = Math.min(Math.ceil(Math.sqrt(paths / aspect)), MAX_SIDE);
  const width = Math.min(Math.ceil(height * aspect), MAX_SIDE);
  const seed = (picture.seed + (round + 1) * SEED_STEP) % 2 ** 32;
  return { width, height, spp: 1, bounces, seed, filter: 'box', aovs: AOVS, camera };
}
