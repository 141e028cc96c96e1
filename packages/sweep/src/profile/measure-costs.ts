import { replayFarm } from '@rayfabric/farm';
import { decodeTile, encodeTile, Frame, TILE_FORMATS, type TileFormat } from '@rayfabric/film';
import { percentile } from '../results.js';
import type { Costs } from './profile.js';

/** The quickest round counts: the first ones wait for the compiler, and others for whatever else the machine runs. */
const ROUNDS = 8;
/** Messages are timed over stretches of this many tiles, well within a time slice, and one of the quicker counts. */
const STRETCH = 8;
const UNDISTURBED = 0.1;
const FRAME = { width: 1024, height: 128, channels: 4 };
const TILE = 64;

/** Times, on this machine, what the coordinator does for a message and for a byte of a tile. */
export async function measureCoordinator(): Promise<Omit<Costs, 'workPerSecond'>> {
  const costs = {
    secondsPerMessage: await timeMessages(),
    decodeSecondsPerByte: { f32: 0, f16: 0, rgba8: 0 },
    encodeSecondsPerByte: { f32: 0, f16: 0, rgba8: 0 },
  };
  const sums = Float32Array.from({ length: TILE * TILE * FRAME.channels }, (_, index) => (index % 251) / 100);
  for (const format of TILE_FORMATS) {
    const bytes = encodeTile(sums, 1, format);
    costs.decodeSecondsPerByte[format] = quickest(() => fillFrame(bytes, format));
    // An f32 tile is sent as it is.
    if (format !== 'f32') costs.encodeSecondsPerByte[format] = quickest(() => encodeTile(sums, 1, format).length);
  }
  return costs;
}

/** Seconds for each byte, where a round gives the number of bytes that it did. */
function quickest(round: () => number): number {
  const timeOne = (): number => {
    const startMs = performance.now();
    const bytes = round();
    return (performance.now() - startMs) / 1000 / bytes;
  };
  return Math.min(...Array.from({ length: ROUNDS }, timeOne));
}

/**
 * Runs the real coordinator, workers and messaging over tiles that cost nothing. Both ends of each message run on this
 * thread, so the coordinator is charged half. The simulated adapter's share of that takes the place of a real provider's.
 */
async function timeMessages(): Promise<number> {
  const leasedMs: number[] = [];
  const seconds = (): number => {
    leasedMs.push(performance.now());
    return 1e-3;
  };
  const workload = { width: 256, height: 256, spp: 1, blobBytes: [1], seconds };
  const { coordinator } = await replayFarm({ workload, nodes: [{}, {}, {}, {}], tile: 4 });
  const stretchesMs = leasedMs.slice(STRETCH).map((endMs, index) => endMs - leasedMs[index]);
  const secondsPerTile = percentile(stretchesMs, UNDISTURBED) / 1000 / STRETCH;
  return secondsPerTile / (coordinator.messages / leasedMs.length) / 2;
}

/** A new frame each time, as the first touch of its memory is much of the cost. */
function fillFrame(tile: Uint8Array, format: TileFormat): number {
  const frame = new Frame(FRAME);
  for (let y = 0; y < frame.height; y += TILE) {
    for (let x = 0; x < frame.width; x += TILE)
      frame.put({ x, y, width: TILE, height: TILE }, decodeTile(tile, 1, format), 1);
  }
  return (tile.length * frame.width * frame.height) / TILE ** 2;
}
