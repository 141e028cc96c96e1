import type { Rect } from '@rayfabric/film';
import type { PortCounters, TransportOptions } from '@rayfabric/transport';
import type { FarmStatistics, Tiling } from '../api.js';

/** A frame known only by its sizes and costs. */
export interface Workload {
  width: number;
  height: number;
  spp: number;
  /** Floats a pixel. Default 4. */
  channels?: number;
  /** The size of each of the scene's blobs. */
  blobBytes: readonly number[];
  /** Seconds that a thread of speed 1 spends on all the samples of a rectangle. Called once for each lease. */
  seconds(rect: Rect): number;
}

export interface ReplayNode {
  /** Default 1. */
  threads?: number;
  /** Of each thread. Default 1. */
  speed?: number;
}

/** What the coordinator's one thread spends on each farm message that it sends or receives, and on each tile byte. */
export interface CoordinatorCost {
  secondsPerMessage: number;
  secondsPerByte: number;
}

export interface ReplayOptions extends Omit<Tiling, 'progressive'> {
  workload: Workload;
  nodes: readonly ReplayNode[];
  /** The simulated fabric and the messaging on it. The coordinator is host 0, and node n is host n + 1. */
  transport?: TransportOptions;
  /** Default: nothing. */
  coordinatorCost?: CoordinatorCost;
  /** Default 1. */
  frames?: number;
  /** Frames in progress at a time. Default 1. */
  overlap?: number;
  /** The scene is delivered once. Otherwise every frame has a new one of the same size. Default true. */
  resident?: boolean;
  /** Counts `seconds`, `timelines`, `coordinator` and `ports` from the end of the first frame: the steady state. */
  warmUp?: boolean;
  /** `bytes` moves real (zero) bytes, to show that `sizes`, the default, takes the same time. */
  payloads?: 'sizes' | 'bytes';
}

/**
 * What a thread is doing: waiting for the `scene`; rendering (`compute`); idle while a tile or a lease is on its way,
 * with the `coordinator` busy or not (`transfer`); or `waiting` with nothing left for it to do.
 */
export const ACTIVITIES = ['compute', 'scene', 'transfer', 'coordinator', 'waiting'] as const;
export type Activity = (typeof ACTIVITIES)[number];

export interface NodeTimeline {
  /** Averaged over the node's threads; they add up to the replay's `seconds`. */
  seconds: Record<Activity, number>;
  /** What most of the node's threads were doing, in order and without gaps. */
  spans: { activity: Activity; startSeconds: number; endSeconds: number }[];
}

/** Every time is simulated, and counted from the start of the first frame, when all nodes have joined. */
export interface Replay extends FarmStatistics {
  seconds: number;
  frames: { startSeconds: number; endSeconds: number; tiles: number }[];
  /** By node id. */
  timelines: NodeTimeline[];
  /** Its busy time includes the transport's, which for TCP is much of it. */
  coordinator: { busySeconds: number; messages: number; tileBytes: number };
  /** The two ends of the coordinator's cable are marked. */
  ports: (PortCounters & { ofCoordinator: boolean })[];
}
