import { createHash } from 'node:crypto';
import { cpus } from 'node:os';
import type { Rect } from '@rayfabric/film';
import { channelCount, type RenderSettings } from '@rayfabric/tracer';
import { type PreparedScene, type ProgressOptions, regionOf } from '../prepared-scene.js';
import { measureCosts } from './measure-costs.js';
import { PROFILE_VERSION, type Profile } from './profile.js';

/** A few seconds of rendering. A frame with more samples than this is profiled at fewer, unless told otherwise. */
export const PROFILE_SAMPLES = 4_000_000;

/** With fewer, setting up each pixel would be a noticeable part of the time, and the rate would come out too low. */
const MIN_SPP = 4;
const TILE = 64;
/** Some systems count processor time in steps this long. */
const COARSEST_TICK_SECONDS = 0.016;
/** A frame that takes less thread time than this is rendered several times over, to be timed well. */
const MIN_TIMING_SECONDS = 0.2;
const MAX_PASSES = 100;

interface Effort {
  readonly work: number;
  /** Of all threads together. */
  readonly seconds: number;
}

/** The smaller render whose counts are scaled up to the frame. */
interface ReducedFrame {
  readonly settings: RenderSettings;
  readonly region: Rect;
}

/** Drops samples first, since tiles average out their noise, and then pixels. */
function reduceFrame(prepared: PreparedScene, maxSamples: number): ReducedFrame {
  const { settings } = prepared;
  const region = regionOf(prepared);
  const pixels = region.width * region.height;
  // Adaptive sampling's work is not in proportion to spp.
  const fewest = settings.noise === undefined ? MIN_SPP : settings.spp;
  const spp = Math.min(settings.spp, Math.max(fewest, Math.floor(maxSamples / pixels)));
  const scale = Math.min(1, Math.sqrt(maxSamples / (pixels * spp)));
  const start = (at: number): number => Math.floor(at * scale);
  const length = (of: number): number => Math.ceil(of * scale);
  const [width, height] = [length(settings.width), length(settings.height)];
  return {
    settings: { ...settings, width, height, spp },
    region: { x: start(region.x), y: start(region.y), width: length(region.width), height: length(region.height) },
  };
}

/** Equal for two frames only if one's profile serves the other. */
export function sourceOf(prepared: PreparedScene, maxSamples: number): string {
  const decisive = [
    prepared.scene.manifest.root,
    prepared.settings,
    regionOf(prepared),
    reduceFrame(prepared, maxSamples),
  ];
  return createHash('sha256').update(JSON.stringify(decisive)).digest('hex');
}

/** Renders the frame once, or a smaller version of it, counting each pixel's work and timing this machine. */
export async function recordProfile(
  prepared: PreparedScene,
  maxSamples: number,
  progress: ProgressOptions = {},
): Promise<Profile> {
  const reduced = reduceFrame(prepared, maxSamples);
  const { settings, region } = reduced;
  const work = new Uint32Array(region.width * region.height);
  const tiles = tilesOf(region);
  const render = (some: Rect[], told: ProgressOptions): Promise<Effort> =>
    countWork(prepared, reduced, some, work, told);
  const silently = { signal: progress.signal };
  // A thread's first tile waits for the kernel to be compiled, which is no part of the rate.
  await render(Array(2 * prepared.tracer.threads).fill(tiles[0]), silently);
  let timed = await render(tiles, progress);
  if (timed.seconds < MIN_TIMING_SECONDS) {
    const passes = Math.min(MAX_PASSES, Math.ceil(MIN_TIMING_SECONDS / timed.seconds));
    timed = await render(Array(passes).fill(tiles).flat(), silently);
  }
  const workPerSecond = timed.work / timed.seconds;

  const { width, height } = regionOf(prepared);
  return {
    format: 'rayfabric-profile',
    version: PROFILE_VERSION,
    scene: prepared.name,
    source: sourceOf(prepared, maxSamples),
    processor: cpus()[0]?.model.trim() ?? 'unknown',
    frame: { width, height, spp: prepared.settings.spp },
    rendered: { width: region.width, height: region.height, spp: settings.spp },
    channels: channelCount(settings),
    blobBytes: prepared.scene.manifest.blobs.map(({ size }) => size),
    costs: { workPerSecond, ...(await measureCosts(prepared)) },
    work: Array.from(work),
  };
}

/** Renders the tiles on every thread, and puts their pixels' counts in `counts`. */
async function countWork(
  { tracer, scene }: PreparedScene,
  { settings, region }: ReducedFrame,
  tiles: readonly Rect[],
  counts: Uint32Array,
  { signal, onProgress }: ProgressOptions,
): Promise<Effort> {
  const total = { work: 0, seconds: 0, tiles: 0 };
  const queue = tiles.values();
  const renderInTurn = async (): Promise<void> => {
    for (const rect of queue) {
      const unit = { rect, sampleStart: 0, sampleEnd: settings.spp, countPerPixel: true };
      const { work, seconds, pixelWork } = await tracer.render(scene, settings, unit, { signal });
      for (let row = 0; row < rect.height; row++) {
        const ofRow = (pixelWork as Uint32Array).subarray(row * rect.width, (row + 1) * rect.width);
        counts.set(ofRow, (rect.y - region.y + row) * region.width + rect.x - region.x);
      }
      total.work += work;
      total.seconds += seconds;
      onProgress?.(++total.tiles, tiles.length);
    }
  };
  const before = process.cpuUsage();
  await Promise.all(Array.from({ length: 2 * tracer.threads }, renderInTurn));
  return { work: total.work, seconds: threadSeconds(total.seconds, process.cpuUsage(before)) };
}

/** On a busy machine the kernel's clock runs on while its threads wait for a core, which processor time does not. */
function threadSeconds(kernelSeconds: number, { user, system }: NodeJS.CpuUsage): number {
  return Math.min(kernelSeconds, Math.max(COARSEST_TICK_SECONDS, (user + system) / 1e6));
}

function tilesOf({ x, y, width, height }: Rect): Rect[] {
  const tiles: Rect[] = [];
  for (let top = 0; top < height; top += TILE) {
    for (let left = 0; left < width; left += TILE) {
      tiles.push({
        x: x + left,
        y: y + top,
        width: Math.min(TILE, width - left),
        height: Math.min(TILE, height - top),
      });
    }
  }
  return tiles;
}
