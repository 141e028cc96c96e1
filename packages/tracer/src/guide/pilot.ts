import { VERTEX } from '../generated/layouts.js';
import { PATH_CHANNELS, VERTEX_CHANNEL } from './paths.js';

// Whether a guide would repay its cost is judged by counting, in a few unguided paths, the vertices that find light.

export const PILOT_PATHS = 2048;
/** Paths that are shorter, on average, have little to be guided in. */
const MIN_VERTICES_A_PATH = 2;
/**
 * Guiding pays if `light` of the light is found at fewer than `vertices` of the vertices. In rooms lit through an opening
 * or by a hidden lamp that takes under 5% of them; in open scenes, and in rooms whose lamps are in sight, over 19%.
 */
const RARELY_FOUND = { light: 0.8, vertices: 0.1 };

/** The light that each vertex found: by a light sample, and by its next ray. */
function lightAtVertices(sums: Float32Array): Float64Array {
  const found: number[] = [];
  for (let path = 0; path < sums.length; path += PATH_CHANNELS) {
    for (let at = path + VERTEX_CHANNEL; at < path + PATH_CHANNELS; at += VERTEX.bytes / 4) {
      const field = (name: keyof typeof VERTEX.offsets, lane = 0): number => sums[at + VERTEX.offsets[name] / 4 + lane];
      if (field('tag') === 0) break;
      found.push(field('direct') + (field('pdf') && (field('position', 3) * field('cosine')) / field('pdf')));
    }
  }
  return Float64Array.from(found);
}

export function isLightRarelyFound(sums: Float32Array): boolean {
  const found = lightAtVertices(sums).sort();
  const total = (lights: Float64Array): number => lights.reduce((sum, light) => sum + light, 0);
  const brightest = found.subarray(Math.floor((1 - RARELY_FOUND.vertices) * found.length));
  const paths = sums.length / PATH_CHANNELS;
  return found.length >= MIN_VERTICES_A_PATH * paths && total(brightest) > RARELY_FOUND.light * total(found);
}
