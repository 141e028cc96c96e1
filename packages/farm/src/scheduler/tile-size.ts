/** What tiles are cut to suit. */
export interface Fleet {
  threads: number;
  /** Of one thread: over the whole of the last frame, and over the latest tiles of this one. */
  secondsPerSample: { typical: number; recent: number };
}

/** A typical scene's, for the first frame. */
export const ASSUMED_SECONDS_PER_SAMPLE = 1e-6;

/** The most that a lost lease wastes, and the grain of the progress bar. */
const MAX_SAMPLES = 2 ** 19;
/** Below a few milliseconds, a tile's messages start to count for the worker. */
const MIN_WORTHWHILE_SAMPLES = 2 ** 14;
/** With every thread returning tiles, this much time for each keeps the coordinator about half idle. */
const COORDINATOR_SECONDS_A_TILE = 60e-6;
/** What it takes to put a pixel in the frame, whatever the tiles. */
const COORDINATOR_SECONDS_A_PIXEL = 10e-9;
/** About how many times the mean the costliest tile of a frame takes. */
const UNEVENNESS = 4;
/** So few tiles in a frame never trouble the coordinator. */
const HARMLESS_TILES = 256;
/** Tiles for each thread: in a small frame, at the start of a large one, and if all were as small as its last. */
const TILES_A_THREAD = { several: 4, opening: 16, closing: 128 };
/** A tile is at most this part of one thread's share of what is left, so that all threads finish together. */
const TAPER = 1 / 12;

export interface TileLimits {
  samples: number;
  pixels: number;
}

/** The largest tile to cut next (guided self-scheduling). Samples are counted as pixels × samples a pixel. */
export function tileLimits(pixels: number, spp: number, uncutSamples: number, fleet: Fleet): TileLimits {
  const { threads, secondsPerSample } = fleet;
  const share = (pixels * spp) / threads;
  const tapered = Math.min(share / TILES_A_THREAD.opening, (TAPER * uncutSamples) / threads);
  const floor = Math.max(share / TILES_A_THREAD.closing, MIN_WORTHWHILE_SAMPLES);
  // Tiles are cut by halving, so they come out between half the limit and the limit.
  const coordinatorsFloor = (2 * threads * COORDINATOR_SECONDS_A_TILE) / secondsPerSample.recent;
  const samples = Math.max(Math.min(MAX_SAMPLES, Math.max(tapered, floor)), coordinatorsFloor);
  return { samples, pixels: pixels / fewestTiles(pixels, spp, fleet) };
}

/** A small frame is still cut into several tiles for each thread, as far as the coordinator can take them. */
function fewestTiles(pixels: number, spp: number, { threads, secondsPerSample }: Fleet): number {
  const frameSeconds = pixels * spp * secondsPerSample.typical;
  // So many cost nothing, as the coordinator deals with them while the threads are rendering.
  const hidden = (frameSeconds / threads - pixels * COORDINATOR_SECONDS_A_PIXEL) / (COORDINATOR_SECONDS_A_TILE / 2);
  // Past that, the costliest tile's time plus the coordinator's, unevenness × frame / n + n × cost, is least at this n.
  const balanced = Math.sqrt((UNEVENNESS * frameSeconds) / COORDINATOR_SECONDS_A_TILE);
  // Halving makes between once and twice as many as are asked for.
  const affordable = Math.max(hidden, balanced) / Math.SQRT2;
  return Math.min(TILES_A_THREAD.several * threads, Math.max(HARMLESS_TILES, affordable));
}
