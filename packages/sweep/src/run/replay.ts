import { ACTIVITIES, type Activity, type Replay, replayFarm, type Workload } from '@rayfabric/farm';
import type { Rect } from '@rayfabric/film';
import { spreadOf } from '../collections.js';
import { type WorkMap, workIn } from '../profile/work-map.js';
import { type Completed, type LinkUse, paceOf, steadyFrames } from '../results.js';
import { nodesOf, powerOf, type Settings, transportOptionsOf } from '../settings.js';
import { chargesOf } from './charges.js';
import { sampleTimeline } from './timeline.js';

const LINKS_KEPT = 8;
/** After the first frame, which brings the scene: tile sizes settle, and memory is registered, in this many more. */
const SETTLING_FRAMES = 2;
/** Rounds of overlapping frames. If they differ by more than `spread`, a longer run averages them, within a budget. */
const MIN_ROUNDS = 2;
const UNEVEN = { spread: 1.01, rounds: 32, maxTiles: 20_000 };
/** With a seed, each tile takes up to this share more or less time, as on a real machine. */
const JITTER = 0.02;

/** How many frames each run renders. */
export interface FrameSequence {
  readonly frames: number;
  /** The scene is delivered once, rather than anew for each frame. */
  readonly resident: boolean;
}

/** Runs the real coordinator, scheduler and messaging over the simulated fabric, with tiles that cost what they did. */
export async function replay(
  map: WorkMap,
  settings: Settings,
  { frames, resident }: FrameSequence,
): Promise<Completed> {
  const { tile, tilesInFlight, tileFormat, machines } = settings;
  const { workPerSecond } = map.costs;
  const charges = chargesOf(map, settings);
  const steady = steadyFrames(frames - 1, settings);
  const warmUp = Math.max(steady.warmUp, 1 + SETTLING_FRAMES);
  const attempt = (counted: number): Promise<Replay> =>
    replayFarm({
      ...{ tile, tilesInFlight, tileFormat, resident, ...charges },
      ...(frames > 1 && { frames: counted, overlap: steady.overlap, warmUp }),
      workload: workloadOf(map, settings),
      nodes: nodesOf(settings),
      transport: transportOptionsOf(settings),
      machines: machines?.split(','),
    });
  let run = await attempt(Math.max(steady.frames, MIN_ROUNDS * steady.overlap));
  const longer = frames > 1 ? framesToAverage(run, warmUp, steady.overlap) : 0;
  if (longer > run.frames.length) run = await attempt(longer);
  const pace = frames > 1 ? paceOf(run.frames, warmUp) : undefined;
  const frameSeconds = pace?.medianSeconds ?? run.seconds;
  const idealSeconds = workIn(map, { x: 0, y: 0, ...map.frame }) / workPerSecond / powerOf(settings);
  const { bufferBytes, rnrNaks, retransmittedBytes } = run.transport;
  return {
    settings,
    simulated: true,
    frameSeconds,
    efficiency: idealSeconds * (pace?.framesPerSecond ?? 1 / frameSeconds),
    pace,
    tiles: run.frames[run.frames.length - 1].tiles,
    bufferBytes,
    rnrNaks,
    retransmittedBytes,
    timeShares: timeSharesOf(run),
    coordinatorBusy: run.coordinator.busySeconds / run.seconds,
    coordinatorMerging:
      Math.min(run.coordinator.busySeconds, run.coordinator.tileBytes * charges.coordinatorCost.secondsPerByte) /
      run.seconds,
    nodeMainThreadBusy: run.nodeMainThreadSeconds / run.seconds,
    hottestLinks: hottestLinksOf(run),
    timeline: sampleTimeline(run.timelines, run.seconds),
  };
}

function framesToAverage({ frames }: Replay, warmUp: number, overlap: number): number {
  const ends = frames.slice(warmUp - 1).map(({ endSeconds }) => endSeconds);
  const rounds = ends.slice(overlap).map((end, index) => end - ends[index]);
  if (spreadOf(rounds) <= UNEVEN.spread) return 0;
  const affordable = Math.floor(UNEVEN.maxTiles / frames[frames.length - 1].tiles / overlap);
  return overlap * Math.min(UNEVEN.rounds, affordable);
}

export function workloadOf(map: WorkMap, { tileFormat, seed }: Settings): Workload {
  const { frame, channels, blobBytes, costs } = map;
  const secondsPerPixel = tileFormat === 'display' ? (costs.developSecondsPerPixel ?? 0) : 0;
  const seconds = (rect: Rect): number =>
    workIn(map, rect) / costs.workPerSecond + rect.width * rect.height * secondsPerPixel;
  return {
    ...frame,
    channels,
    blobBytes,
    seconds: (rect) => seconds(rect) * (seed === undefined ? 1 : jitterOf(rect, seed)),
  };
}

function jitterOf({ x, y }: Rect, seed: number): number {
  const mixed = Math.imul(Math.imul(x + 1, 0x9e3779b1) ^ Math.imul(y + 1, 0x85ebca6b) ^ seed, 0xc2b2ae35);
  return 1 + (JITTER * mixed) / 2 ** 31;
}

function timeSharesOf({ timelines, seconds }: Replay): Record<Activity, number> {
  const share = (activity: Activity): number =>
    timelines.reduce((sum, node) => sum + node.seconds[activity], 0) / (timelines.length * seconds);
  return Object.fromEntries(ACTIVITIES.map((activity) => [activity, share(activity)])) as Record<Activity, number>;
}

function hottestLinksOf({ ports, seconds }: Replay): LinkUse[] {
  const runMs = 1000 * seconds;
  return ports
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.busyMs - a.busyMs)
    .slice(0, LINKS_KEPT)
    .map(({ name, ofCoordinator, busyMs, creditWaitMs, bytes }) => ({
      name,
      ofCoordinator,
      busy: busyMs / runMs,
      blocked: creditWaitMs / runMs,
      bytes,
    }));
}
