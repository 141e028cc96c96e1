import type { Activity, FrameSpan } from '@rayfabric/farm';
import { percentile } from './collections.js';
import { powerOf, type Settings } from './settings.js';

export interface LinkUse {
  /** Such as `leaf0[1] -> host0[1]`. Host 0 is the coordinator, and node n is host n + 1. */
  name: string;
  /** It leads to or from the coordinator. */
  ofCoordinator: boolean;
  /** The shares of the time that it spent sending, and holding a packet for which the far end had no room. */
  busy: number;
  blocked: number;
  bytes: number;
}

export interface Pace {
  /** It includes delivering the scene. The other figures are of the steady state. */
  firstFrameSeconds: number;
  framesPerSecond: number;
  /** Latencies, from a frame's start to its end. */
  medianSeconds: number;
  p99Seconds: number;
}

/** What some of the nodes were doing: for each, one letter for each equal step of time. */
export interface Timeline {
  seconds: number;
  /** A digit is an index into ACTIVITIES. */
  nodes: { id: number; steps: string }[];
}

export interface Completed {
  settings: Settings;
  /** True if every time here is simulated, false if every one is measured. */
  simulated: boolean;
  /** One simulated frame, with its scene's delivery; or the median latency in the steady state. */
  frameSeconds: number;
  /** The share of the nodes' thread time that went on rendering tiles that were used. */
  efficiency: number;
  /** Against the same settings on the sweep's fewest nodes. */
  speedup?: number;
  /** With several frames, and on real transports. */
  pace?: Pace;
  /** The time between frames in each repeat of a real run, or with each seed of a simulated one. */
  repeatSeconds?: number[];
  /** On real transports: the thread time that the kernel took for a frame. Only a disturbed machine varies it much. */
  kernelSeconds?: number;
  /** On real transports: those of the nodes that took part. */
  threads?: number;
  tiles: number;
  /** The coordinator's receive buffers, at their peak. */
  bufferBytes: number;
  rnrNaks: number;
  retransmittedBytes: number;
  /** Simulated only: the shares of the nodes' thread time. They add up to 1. */
  timeShares?: Record<Activity, number>;
  /** Simulated only: the share of the time that the coordinator's thread was busy, and that it spent on pixels. */
  coordinatorBusy?: number;
  coordinatorMerging?: number;
  /** Simulated only: the same of the busiest node's main thread. */
  nodeMainThreadBusy?: number;
  /** Simulated only: busiest first. */
  hottestLinks?: LinkUse[];
  timeline?: Timeline;
}

export interface Failed {
  settings: Settings;
  simulated: boolean;
  frameSeconds: null;
  error: string;
}

/** One row of `results.json`. */
export type Result = Completed | Failed;

export const isCompleted = (result: Result): result is Completed => result.frameSeconds !== null;

export function failure(settings: Settings, error: unknown): Failed {
  const cause = error instanceof Error ? error.message : String(error);
  return { settings, simulated: settings.transport === 'sim', frameSeconds: null, error: cause };
}

/** The time between frames, which is less than a frame's latency when frames overlap. */
export const secondsPerFrame = ({ pace, frameSeconds }: Completed): number =>
  pace ? 1 / pace.framesPerSecond : frameSeconds;

/** Whether its frames are best described by a rate and a latency. */
export const hasLatency = ({ pace, settings, frameSeconds }: Completed): boolean =>
  pace !== undefined && (frameSeconds < 1 || (settings.framesInFlight ?? 1) > 1);

/** In threads of this machine. */
export const computingPowerOf = (run: Completed): number => run.threads ?? powerOf(run.settings);

export const kindOf = ({ simulated }: Result): string => (simulated ? 'simulated' : 'measured');

export const kindsOf = (results: readonly Result[]): string => [...new Set(results.map(kindOf))].sort().join(' and ');

/** Rounds before the steady state. The nodes' shares of display frames take longest to settle. */
const WARM_UP_ROUNDS = { alone: 1, overlapping: 2, display: 8 };

/** Overlapping frames end in bursts, so the steady state is measured over whole rounds. */
export function steadyFrames(
  wanted: number,
  { framesInFlight: overlap = 1, tileFormat }: Settings,
): { warmUp: number; frames: number; overlap: number } {
  const rounds = WARM_UP_ROUNDS[tileFormat === 'display' ? 'display' : overlap > 1 ? 'overlapping' : 'alone'];
  return { warmUp: rounds * overlap, frames: overlap * Math.ceil(wanted / overlap), overlap };
}

/** `frames` are in the order in which they ended, and the first `warmUp` do not count. */
export function paceOf(frames: readonly FrameSpan[], warmUp: number): Pace {
  const counted = frames.slice(warmUp);
  const latencies = counted.map(({ startSeconds, endSeconds }) => endSeconds - startSeconds);
  return {
    firstFrameSeconds: frames[0].endSeconds - frames[0].startSeconds,
    framesPerSecond: counted.length / (frames[frames.length - 1].endSeconds - frames[warmUp - 1].endSeconds),
    medianSeconds: percentile(latencies, 0.5),
    p99Seconds: percentile(latencies, 0.99),
  };
}
