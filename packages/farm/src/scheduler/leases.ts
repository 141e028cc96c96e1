import type { Job, Lease, ScheduledNode } from './state.js';
import type { Task } from './tile-queue.js';

export type SchedulerAction =
  | { kind: 'lease'; nodeId: number; leaseId: number; task: Task }
  | { kind: 'cancel'; nodeId: number; leaseId: number }
  | { kind: 'frame-done'; frameId: number }
  | { kind: 'frame-failed'; task: Task; nodeId: number; attempts: number; reason: string };

/** Told how many leases a node holds, whenever that changes and when the node is known to have a scene. */
export type LeaseWatcher = (nodeId: number, count: number) => void;

/** Starts and ends leases, keeping jobs and nodes in step. Ids are never reused, so a late result names no lease. */
export class Leases {
  private readonly actions: SchedulerAction[];
  private readonly now: () => number;
  private readonly watcher: LeaseWatcher | undefined;
  private nextId = 0;

  constructor(actions: SchedulerAction[], now: () => number, watcher?: LeaseWatcher) {
    this.actions = actions;
    this.now = now;
    this.watcher = watcher;
  }

  grant(job: Job, node: ScheduledNode): void {
    const startedMs = node.leases.size < node.threads ? this.now() : undefined;
    const lease = { id: this.nextId++, job, node, startedMs };
    job.leases.push(lease);
    node.leases.set(lease.id, lease);
    this.report(node);
    this.actions.push({ kind: 'lease', nodeId: node.id, leaseId: lease.id, task: job.task });
  }

  end(lease: Lease): void {
    const { job, node } = lease;
    job.leases = job.leases.filter((other) => other !== lease);
    node.leases.delete(lease.id);
    this.report(node);
    let threads = node.threads;
    for (const next of node.leases.values()) {
      if (threads-- === 0) break;
      next.startedMs ??= this.now();
    }
  }

  /** Ends a lease whose node is still at work on it. */
  cancel(lease: Lease): void {
    this.end(lease);
    this.actions.push({ kind: 'cancel', nodeId: lease.node.id, leaseId: lease.id });
  }

  /** Ends a lease that brought no result. */
  giveBack(lease: Lease): void {
    this.end(lease);
    if (lease.job.leases.length === 0) lease.job.frame.retries.push(lease.job);
  }

  report(node: ScheduledNode): void {
    this.watcher?.(node.id, node.leases.size);
  }
}
