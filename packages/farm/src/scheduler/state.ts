import type { Ratio } from './ratio.js';
import type { Task, TileQueue } from './tile-queue.js';

/** A task from when it is first leased until it is in the frame. */
export interface Job {
  readonly task: Task;
  readonly frame: ScheduledFrame;
  /** More than one while a straggler is being raced; none while it waits in `retries`. */
  leases: Lease[];
  /** The node of each attempt that ended in an error. */
  readonly failedOn: number[];
}

export interface Lease {
  readonly id: number;
  readonly job: Job;
  readonly node: ScheduledNode;
  /** When a thread must have come free for it; undefined while it is queued behind the node's other leases. */
  startedMs: number | undefined;
}

export interface ScheduledNode {
  readonly id: number;
  readonly threads: number;
  /** In the order in which the node will run them. */
  readonly leases: Map<number, Lease>;
  /** Time from the start of a lease to its result, against counted work. */
  readonly pace: Ratio;
  failuresInARow: number;
}

export interface ScheduledFrame {
  readonly id: number;
  readonly queue: TileQueue;
  readonly tilesInFlight: number | undefined;
  /** The nodes that have its scene. */
  readonly ready: Set<ScheduledNode>;
  readonly retries: Job[];
  /** Counted work against samples. */
  readonly cost: Ratio;
}
