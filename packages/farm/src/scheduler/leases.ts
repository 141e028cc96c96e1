import { type EngineId, hasIdleThreads, type Job, type Lease, type ScheduledEngine, threadsFor } from './state.js';
import type { Task } from './tile-queue.js';

export type SchedulerAction =
  | { kind: 'lease'; nodeId: number; engine: number; leaseId: number; task: Task }
  | { kind: 'cancel'; nodeId: number; leaseId: number }
  | { kind: 'frame-done'; frameId: number }
  | { kind: 'frame-failed'; task: Task; nodeId: number; attempts: number; reason: string };

/** Told how many threads an engine's leases can keep busy, whenever that changes and when it is known to have a scene. */
export type LeaseWatcher = (engine: EngineId, leasedThreads: number) => void;

/** Starts and ends leases, keeping jobs and engines in step. Ids are never reused, so a late result names no lease. */
export class Leases {
  private readonly byId = new Map<number, Lease>();
  private nextId = 0;

  constructor(
    private readonly actions: SchedulerAction[],
    private readonly now: () => number,
    private readonly watcher?: LeaseWatcher,
  ) {}

  /** Undefined unless this node holds it. */
  find(nodeId: number, leaseId: number): Lease | undefined {
    const lease = this.byId.get(leaseId);
    return lease?.engine.nodeId === nodeId ? lease : undefined;
  }

  grant(job: Job, engine: ScheduledEngine): void {
    const startedMs = hasIdleThreads(engine) ? this.now() : undefined;
    const lease = { id: this.nextId++, job, engine, threads: threadsFor(job.task, engine), startedMs };
    this.byId.set(lease.id, lease);
    job.leases.push(lease);
    engine.leases.set(lease.id, lease);
    engine.leasedThreads += lease.threads;
    this.report(engine);
    this.actions.push({
      kind: 'lease',
      nodeId: engine.nodeId,
      engine: engine.index,
      leaseId: lease.id,
      task: job.task,
    });
  }

  end(lease: Lease): void {
    const { job, engine } = lease;
    this.byId.delete(lease.id);
    job.leases = job.leases.filter((other) => other !== lease);
    engine.leases.delete(lease.id);
    engine.leasedThreads -= lease.threads;
    this.report(engine);
    let freeThreads = engine.threads;
    for (const next of engine.leases.values()) {
      if (freeThreads <= 0) break;
      next.startedMs ??= this.now();
      freeThreads -= next.threads;
    }
  }

  /** Ends a lease whose engine is still at work on it. */
  cancel(lease: Lease): void {
    this.end(lease);
    this.actions.push({ kind: 'cancel', nodeId: lease.engine.nodeId, leaseId: lease.id });
  }

  /** Ends a lease that brought no result. */
  giveBack(lease: Lease): void {
    this.end(lease);
    if (lease.job.leases.length === 0) lease.job.frame.retries.push(lease.job);
  }

  report(engine: ScheduledEngine): void {
    this.watcher?.(engine, engine.leasedThreads);
  }
}
