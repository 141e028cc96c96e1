import type { Activity } from '@rayfabric/farm';
import type { Settings } from './settings.js';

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
  /** It includes delivering the scene. The other figures are of the frames after it. */
  firstFrameSeconds: number;
  framesPerSecond: number;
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
  /** One simulated frame, with its scene's delivery; or the median of several frames, without the first. */
  frameSeconds: number;
  /** The share of the nodes' thread time that went on rendering tiles that were used. */
  efficiency: number;
  /** Against the same settings on the sweep's fewest nodes. */
  speedup?: number;
  /** With several frames, and on real transports. */
  pace?: Pace;
  /** On real transports: the frame time of each repeat. */
  repeatSeconds?: number[];
  /** On real transports: the thread time that the kernel took for a frame. Only a disturbed machine varies it much. */
  kernelSeconds?: number;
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

/** By nearest rank, so that it is always one of the values. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

export interface FrameSpan {
  readonly startSeconds: number;
  readonly endSeconds: number;
}

/** Sets apart the first frame, and any that overlapped it and so waited for the scene too. One must be left. */
export function paceOf(frames: readonly FrameSpan[]): Pace {
  const [first] = frames;
  const isLater = ({ startSeconds }: FrameSpan): boolean => startSeconds >= first.endSeconds;
  const endOf = (some: readonly FrameSpan[]): number => some.reduce((end, frame) => Math.max(end, frame.endSeconds), 0);
  const later = frames.filter(isLater);
  const latencies = later.map(({ startSeconds, endSeconds }) => endSeconds - startSeconds);
  return {
    firstFrameSeconds: first.endSeconds - first.startSeconds,
    framesPerSecond: later.length / (endOf(later) - endOf(frames.filter((frame) => !isLater(frame)))),
    medianSeconds: percentile(latencies, 0.5),
    p99Seconds: percentile(latencies, 0.99),
  };
}
