import type { Rect, TileFormat } from '@rayfabric/film';
import type { PortCounters, TransportOptions } from '@rayfabric/transport';
import type { FarmOptions, FarmStatistics, Tiling } from '../api.js';
import type { FrameSpan } from './steady-state.js';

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

/** What a main thread spends on each farm message that it sends or receives, and on each tile and its bytes. */
export interface ThreadCost {
  secondsPerMessage: number;
  secondsPerTile?: number;
  secondsPerByte: number;
}

export interface ReplayOptions
  extends Omit<Tiling, 'progressive' | 'tileFormat'>,
    Pick<FarmOptions, 'coordinatorTimes'> {
  /** With `display` there are no tiles: each node draws a share of a display frame. */
  tileFormat?: TileFormat | 'display';
  workload: Workload;
  nodes: readonly ReplayNode[];
  /** The simulated fabric and the messaging on it. */
  transport?: TransportOptions;
  /** The topology's machines to use, the coordinator's first. Default: in the topology's order. */
  machines?: readonly string[];
  /** Default: nothing. */
  coordinatorCost?: ThreadCost;
  nodeCost?: ThreadCost;
  /** After the warm-up. Default 1. */
  frames?: number;
  /** Frames in progress at a time. Default 1. */
  overlap?: number;
  /** The scene is delivered once. Otherwise every frame has a new one of the same size. Default true. */
  resident?: boolean;
  /** Frames that end before `seconds`, `timelines`, `coordinator` and `ports` are counted. Default 0. */
  warmUp?: number;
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
  /** In the order in which they ended, with the warm-up. */
  frames: (FrameSpan & { tiles: number })[];
  /** Of the busiest node's main thread. */
  nodeMainThreadSeconds: number;
  /** By node id. */
  timelines: NodeTimeline[];
  /** Its busy time includes the transport's, which for TCP is much of it. */
  coordinator: { busySeconds: number; messages: number; tileBytes: number };
  /** The two ends of the coordinator's cable are marked. */
  ports: (PortCounters & { ofCoordinator: boolean })[];
}
