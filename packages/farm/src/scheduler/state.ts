import { workItemCount } from '@rayfabric/tracer';
import type { Ratio } from './ratio.js';
import type { Task, TileQueue } from './tile-queue.js';

/** A task from when it is first leased until it is in the frame. */
export interface Job {
  readonly task: Task;
  readonly frame: ScheduledFrame;
  /** More than one while a straggler is being raced; none while it waits in `retries`. */
  leases: Lease[];
  /** The engine of each attempt that ended in an error. */
  readonly failedOn: EngineId[];
}

export interface Lease {
  readonly id: number;
  readonly job: Job;
  readonly engine: ScheduledEngine;
  /** How many of the engine's threads it can keep busy. */
  readonly threads: number;
  /** When a thread must have come free for it; undefined while it is queued behind the engine's other leases. */
  startedMs: number | undefined;
}

/** One of a node's engines, by its place in the node's list. */
export interface EngineId {
  readonly nodeId: number;
  readonly index: number;
}

export interface ScheduledEngine extends EngineId {
  readonly threads: number;
  /** Of each thread, as the engine declares it. */
  readonly speed: number;
  /** In the order in which the engine will run them. */
  readonly leases: Map<number, Lease>;
  /** The sum of its leases' threads. Below `threads`, some of its own are idle. */
  leasedThreads: number;
  /** Thread time from the start of a lease to its result, against counted work. */
  readonly pace: Ratio;
  failuresInARow: number;
}

export interface ScheduledFrame {
  readonly id: number;
  readonly queue: TileQueue;
  readonly tilesInFlight: number | undefined;
  /** The engines that have its scene. */
  readonly ready: Set<ScheduledEngine>;
  readonly retries: Job[];
  /** Counted work against samples. */
  readonly cost: Ratio;
}

/** In processor threads. */
export const powerOf = ({ threads, speed }: { threads: number; speed: number }): number => threads * speed;

export const threadsFor = (task: Task, { threads }: ScheduledEngine): number => Math.min(threads, workItemCount(task));

export const hasIdleThreads = (engine: ScheduledEngine): boolean => engine.leasedThreads < engine.threads;

export function hasFailedOn({ failedOn }: Job, engine: EngineId): boolean {
  return failedOn.some(({ nodeId, index }) => nodeId === engine.nodeId && index === engine.index);
}
