import { ACTIVITIES, type Activity, type Replay, replayFarm, type Workload } from '@rayfabric/farm';
import { type TileFormat, tileBytes } from '@rayfabric/film';
import { type WorkMap, workIn } from '../profile/work-map.js';
import { type Completed, type LinkUse, paceOf } from '../results.js';
import { nodesOf, powerOf, type Settings, transportOptionsOf } from '../settings.js';
import { sampleTimeline } from './timeline.js';

const LINKS_KEPT = 8;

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
  const { tile, tilesInFlight, tileFormat = 'f32', framesInFlight } = settings;
  const { secondsPerMessage, decodeSecondsPerByte, workPerSecond } = map.costs;
  const run = await replayFarm({
    workload: workloadOf(map, tileFormat),
    nodes: nodesOf(settings),
    transport: transportOptionsOf(settings),
    tile,
    tilesInFlight,
    tileFormat,
    coordinatorCost: { secondsPerMessage, secondsPerByte: decodeSecondsPerByte[tileFormat] },
    frames,
    overlap: framesInFlight,
    resident,
    warmUp: frames > 1,
  });
  const pace = frames > 1 ? paceOf(run.frames) : undefined;
  const frameSeconds = pace?.medianSeconds ?? run.seconds;
  const idealSeconds = workIn(map, { x: 0, y: 0, ...map.frame }) / workPerSecond / powerOf(settings);
  const { bufferBytes, rnrNaks, retransmittedBytes } = run.transport;
  return {
    settings,
    simulated: true,
    frameSeconds,
    efficiency: idealSeconds * (pace?.framesPerSecond ?? 1 / frameSeconds),
    pace,
    tiles: run.frames[frames - 1].tiles,
    bufferBytes,
    rnrNaks,
    retransmittedBytes,
    timeShares: timeSharesOf(run),
    coordinatorBusy: run.coordinator.busySeconds / run.seconds,
    coordinatorMerging: (run.coordinator.tileBytes * decodeSecondsPerByte[tileFormat]) / run.seconds,
    hottestLinks: hottestLinksOf(run),
    timeline: sampleTimeline(run.timelines, run.seconds),
  };
}

function workloadOf(map: WorkMap, format: TileFormat): Workload {
  const { frame, channels, blobBytes, costs } = map;
  const encodeSecondsPerPixel = tileBytes(channels, format) * costs.encodeSecondsPerByte[format];
  return {
    ...frame,
    channels,
    blobBytes,
    seconds: (rect) => workIn(map, rect) / costs.workPerSecond + rect.width * rect.height * encodeSecondsPerPixel,
  };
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
