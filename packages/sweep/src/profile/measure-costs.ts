// Times what main threads do, on this machine. Each thing is timed in many stretches that are well within a time slice,
// and one of the quicker counts, so other load makes little difference.
import { performance } from 'node:perf_hooks';
import { type ReplayOptions, replayFarm } from '@rayfabric/farm';
import { decodeTile, encodeTile, Frame, type Rect, TILE_FORMATS, type TileFormat } from '@rayfabric/film';
import { RunDeveloper } from '@rayfabric/film/develop';
import { percentile } from '../collections.js';
import type { PreparedScene } from '../prepared-scene.js';
import type { Costs } from './profile.js';

const UNDISTURBED = 0.15;
/** A cost is measured until its two quickest measurements are this close. */
export const MAX_COST_SPREAD = 1.15;
const MAX_MEASUREMENTS = 6;
/** Larger than a processor's caches, as a real frame is. */
const FRAME = { width: 2048, height: 1024, channels: 4 };
const TILE = 128;
const SUMS = Float32Array.from({ length: TILE * TILE * FRAME.channels }, (_, index) => (index % 251) / 200);

export async function measureCosts(prepared: PreparedScene): Promise<Omit<Costs, 'workPerSecond'>> {
  let spread = 1;
  async function steady(measure: () => number | Promise<number>): Promise<number> {
    const found = [await measure()];
    do found.push(await measure());
    while (found.sort((a, b) => a - b)[1] > MAX_COST_SPREAD * found[0] && found.length < MAX_MEASUREMENTS);
    spread = Math.max(spread, found[1] / found[0]);
    return found[0];
  }
  const frame = new Frame(FRAME);
  frame.sums.fill(0);
  const [decodeSecondsPerByte, encodeSecondsPerByte] = [0, 1].map(() => ({ f32: 0, f16: 0, rgba8: 0 }));
  for (const format of TILE_FORMATS) {
    decodeSecondsPerByte[format] = await steady(() => timeMerging(frame, format));
    // An f32 tile is sent as it is.
    if (format !== 'f32')
      encodeSecondsPerByte[format] = await steady(() => quickly(24, () => encodeTile(SUMS, 1, format).length));
  }
  const costs = {
    secondsPerMessage: await steady(timeTileMessages),
    secondsPerDisplayMessage: await steady(timeDisplayMessages),
    secondsPerHandOver: await steady(() => timeHandOver(prepared)),
    developSecondsPerPixel: await steady(timeDeveloping),
  };
  return { ...costs, decodeSecondsPerByte, encodeSecondsPerByte, spread };
}

/** Seconds for each unit, where a stretch gives the number of units that it did. */
function quickly(stretches: number, stretch: (index: number) => number): number {
  const timeOne = (_: unknown, index: number): number => {
    const startMs = performance.now();
    const units = stretch(index);
    return (performance.now() - startMs) / 1000 / units;
  };
  return percentile(Array.from({ length: stretches }, timeOne), UNDISTURBED);
}

function timeMerging(frame: Frame, format: TileFormat): number {
  const tile = encodeTile(SUMS, 1, format);
  const columns = frame.width / TILE;
  return quickly((columns * frame.height) / TILE, (index) => {
    const rect = { x: TILE * (index % columns), y: TILE * Math.floor(index / columns), width: TILE, height: TILE };
    frame.put(rect, decodeTile(tile, 1, format), 1);
    return tile.length;
  });
}

function timeDeveloping(): number {
  const pixels = 1024;
  const [developer, bytes] = [new RunDeveloper(pixels, 1, [], { exposure: 0 }), new Uint8Array(4 * pixels)];
  return quickly(100, () => {
    developer.develop(SUMS.subarray(0, 4 * pixels), bytes);
    return pixels;
  });
}

/**
 * Runs the real coordinator, workers and messaging over work that costs nothing. Both ends of each message run on this
 * thread, so each is charged half. The simulated adapter's share of that takes the place of a real provider's.
 */
async function timeMessages(
  options: Omit<ReplayOptions, 'workload'>,
  startsStretch: (rect: Rect) => boolean,
): Promise<number> {
  const marksMs: number[] = [];
  const seconds = (rect: Rect): number => {
    if (startsStretch(rect)) marksMs.push(performance.now());
    return 1e-4 * rect.width * rect.height;
  };
  const { coordinator } = await replayFarm({
    ...options,
    workload: { width: 48, height: 40, spp: 1, blobBytes: [1], seconds },
  });
  const stretchesMs = marksMs.slice(1).map((endMs, index) => endMs - marksMs[index]);
  return percentile(stretchesMs, UNDISTURBED) / 1000 / (coordinator.messages / marksMs.length) / 2;
}

function timeTileMessages(): Promise<number> {
  let tiles = 0;
  return timeMessages({ nodes: Array(4).fill({}), tile: 4, frames: 20 }, () => tiles++ % 8 === 0);
}

function timeDisplayMessages(): Promise<number> {
  return timeMessages({ nodes: Array(8).fill({}), tileFormat: 'display', frames: 200 }, ({ x, y }) => x + y === 0);
}

async function timeHandOver({ tracer, scene, settings }: PreparedScene): Promise<number> {
  const [work, jobs] = [{ rect: { x: 0, y: 0, width: 1, height: 1 }, sampleStart: 0, sampleEnd: 1 }, 4];
  const cheap = { ...settings, spp: 1, noise: undefined };
  const stretches: number[] = [];
  while (stretches.length < 100) {
    const before = performance.eventLoopUtilization();
    await Promise.all(
      Array.from({ length: jobs }, async () => (await tracer.renderInPlace(scene, cheap, work)).release()),
    );
    stretches.push(performance.eventLoopUtilization(before).active / 1000 / jobs);
  }
  return percentile(stretches, UNDISTURBED);
}
