/** What tiles are cut to suit. */
export interface Fleet {
  engines: number;
  /** Of all the engines, in processor threads. */
  power: number;
  /** Default: a typical machine's. */
  coordinator?: CoordinatorTimes;
}

export interface CoordinatorTimes {
  /** For a tile's lease and its result. */
  secondsPerTile: number;
  /** To put a pixel in the frame, whatever the tiles. */
  secondsPerPixel: number;
}

const TYPICAL_COORDINATOR: CoordinatorTimes = { secondsPerTile: 30e-6, secondsPerPixel: 10e-9 };

/** Of one processor thread: over the whole of the last frame, and over the latest tiles of this one. */
export interface SecondsPerSample {
  typical: number;
  recent: number;
}

/** A typical scene's, for the first frame. */
export const ASSUMED_SECONDS_PER_SAMPLE = 1e-6;

/** For each thread: the most that a lost lease wastes, and the grain of the progress bar. */
const MAX_SAMPLES = 2 ** 19;
/** For each thread. Below a few milliseconds, a tile's messages start to count for the worker. */
const MIN_WORTHWHILE_SAMPLES = 2 ** 14;
/** For each thread. Cutting a tile finer than this costs more in messages than an uneven share could. */
const MIN_BALANCING_SAMPLES = 300;
/** With every engine returning tiles, each takes this many times what it costs the coordinator, which is half idle. */
const HEADROOM = 2;
/** About how many times the mean the costliest tile of a frame takes. */
const UNEVENNESS = 4;
/** Up to so many engines each get a tile, however little that is worth. */
const HARMLESS_TILES = 256;
/** Tiles for each engine: in a small frame, at the start of a large one, and if all were as small as its last. */
const TILES_AN_ENGINE = { several: 4, opening: 16, closing: 128 };
/** A tile is at most this part of one engine's share of what is left, so that all engines finish together. */
const TAPER = 1 / 12;

export interface TileLimits {
  samples: number;
  pixels: number;
}

/** The state of a frame that decides its next tile. Samples are counted as pixels × samples a pixel. */
export interface FrameProgress {
  pixels: number;
  spp: number;
  uncutSamples: number;
  secondsPerSample: SecondsPerSample;
}

/** The largest tile to cut next for an engine of this power: one that takes it as long as any other's takes. */
export function tileLimits(frame: FrameProgress, fleet: Fleet, power: number): TileLimits {
  const scale = power / meanPower(fleet);
  return { samples: scale * meanTileSamples(frame, fleet), pixels: (scale * frame.pixels) / fewestTiles(frame, fleet) };
}

export const meanPower = ({ power, engines }: Fleet): number => power / engines;

/** Guided self-scheduling. */
function meanTileSamples({ pixels, spp, uncutSamples, secondsPerSample }: FrameProgress, fleet: Fleet): number {
  const threads = meanPower(fleet);
  const share = (pixels * spp) / fleet.engines;
  const tapered = Math.min(share / TILES_AN_ENGINE.opening, (TAPER * uncutSamples) / fleet.engines);
  const floor = Math.max(share / TILES_AN_ENGINE.closing, threads * MIN_WORTHWHILE_SAMPLES);
  // Tiles are cut by halving, so they come out between half the limit and the limit.
  const { secondsPerTile } = fleet.coordinator ?? TYPICAL_COORDINATOR;
  const coordinatorsFloor = (2 * fleet.power * HEADROOM * secondsPerTile) / secondsPerSample.recent;
  return Math.max(Math.min(threads * MAX_SAMPLES, Math.max(tapered, floor)), coordinatorsFloor);
}

/** A small frame is still cut into several tiles for each engine, as far as the coordinator can take them. */
function fewestTiles({ pixels, spp, secondsPerSample }: FrameProgress, fleet: Fleet): number {
  const { secondsPerTile, secondsPerPixel } = fleet.coordinator ?? TYPICAL_COORDINATOR;
  const threadSeconds = pixels * spp * secondsPerSample.typical;
  // So many cost nothing, as the coordinator deals with them while the engines are rendering.
  const hidden = (threadSeconds / fleet.power - pixels * secondsPerPixel) / secondsPerTile;
  // Past that, the costliest tile's time plus the coordinator's, unevenness × frame / n + n × cost, is least at this n.
  const balanced = Math.sqrt((UNEVENNESS * threadSeconds) / meanPower(fleet) / (HEADROOM * secondsPerTile));
  // Halving makes between once and twice as many as are asked for.
  const affordable = Math.max(hidden || 0, balanced) / Math.SQRT2;
  const several = Math.max(1, Math.min(TILES_AN_ENGINE.several, (pixels * spp) / fleet.power / MIN_BALANCING_SAMPLES));
  return Math.min(several * fleet.engines, Math.max(Math.min(HARMLESS_TILES, fleet.engines), affordable));
}
