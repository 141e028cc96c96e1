import assert from 'node:assert';
import { Leases, type LeaseWatcher, type SchedulerAction } from './leases.js';
import { nextJob } from './next-job.js';
import { Ratio } from './ratio.js';
import {
  type EngineId,
  hasIdleThreads,
  type Lease,
  powerOf,
  type ScheduledEngine,
  type ScheduledFrame,
} from './state.js';
import { reviewStragglers } from './stragglers.js';
import { type FramePlan, samplesIn, type Task, TileQueue } from './tile-queue.js';
import type { CoordinatorTimes, Fleet } from './tile-size.js';

/** Errors after which a task fails its frame. */
const MAX_ATTEMPTS = 3;
/** However short the tiles, looking for stragglers more often than this would cost more than it saved. */
const MIN_REVIEW_MS = 0.1;
/** Those from which paces and costs are estimated. */
const RECENT_TILES = 10;

/**
 * Decides who renders what. It does no I/O and sets no timer: it is told what happened, and its driver then carries out
 * `takeActions()` and calls `review()` at `nextReviewMs`.
 */
export class Scheduler {
  nextReviewMs: number | undefined;
  private readonly nodes = new Map<number, ScheduledEngine[]>();
  private readonly frames = new Map<number, ScheduledFrame>();
  /** Engines with no lease in advance, which are the ones to offer new work to. */
  private readonly wantingWork = new Set<ScheduledEngine>();
  private readonly fleetPace = new Ratio(RECENT_TILES);
  private readonly actions: SchedulerAction[] = [];
  private readonly leases: Leases;
  private joinedPower = 0;
  private joinedEngines = 0;
  private secondsPerSample: number | undefined;

  /** Until `expectedThreads` have joined, tiles are cut as if they had. */
  constructor(
    private readonly now: () => number,
    private readonly expectedThreads: number,
    watcher?: LeaseWatcher,
    private readonly coordinator?: CoordinatorTimes,
  ) {
    this.leases = new Leases(this.actions, now, watcher);
  }

  addNode(nodeId: number, declared: readonly { threads: number; speed: number }[]): void {
    const engines = declared.map(({ threads, speed }, index) => {
      const pace = new Ratio(RECENT_TILES);
      return { nodeId, index, threads, speed, leases: new Map(), leasedThreads: 0, pace, failuresInARow: 0 };
    });
    this.nodes.set(nodeId, engines);
    for (const engine of engines) this.joinedPower += powerOf(engine);
    this.joinedEngines += engines.length;
  }

  /** Returns how many leases it held. */
  removeNode(nodeId: number): number {
    const engines = this.nodes.get(nodeId) ?? [];
    const held = engines.flatMap((engine) => [...engine.leases.values()]);
    this.nodes.delete(nodeId);
    this.joinedEngines -= engines.length;
    for (const engine of engines) {
      this.wantingWork.delete(engine);
      this.joinedPower -= powerOf(engine);
      for (const frame of this.frames.values()) frame.ready.delete(engine);
    }
    for (const lease of held) this.leases.giveBack(lease);
    this.offerWork(this.wantingWork);
    return held.length;
  }

  addFrame(plan: FramePlan, readyEngines: Iterable<EngineId>, tilesInFlight?: number): void {
    const queue = new TileQueue(plan, this.secondsPerSample);
    const ready = new Set(Array.from(readyEngines, (id) => this.engine(id)));
    const frame = { id: plan.frameId, queue, tilesInFlight, ready, retries: [], cost: new Ratio(RECENT_TILES) };
    this.frames.set(frame.id, frame);
    this.retireIfDone(frame);
    this.offerWork(ready);
  }

  removeFrame(frameId: number): void {
    if (!this.frames.delete(frameId)) return;
    const engines = this.allEngines();
    for (const engine of engines) {
      for (const lease of engine.leases.values()) if (lease.job.frame.id === frameId) this.leases.cancel(lease);
    }
    this.offerWork(engines);
  }

  /** The engine has the frame's scene. */
  markReady(id: EngineId, frameId: number): void {
    const engine = this.engine(id);
    this.frames.get(frameId)?.ready.add(engine);
    this.leases.report(engine);
    this.offerWork([engine]);
  }

  /** The engine cannot render the frame after all. Its leases on it go to others, and count as no attempt. */
  markUnable(id: EngineId, frameId: number): void {
    const engine = this.engine(id);
    if (!this.frames.get(frameId)?.ready.delete(engine)) return;
    for (const lease of engine.leases.values()) if (lease.job.frame.id === frameId) this.leases.giveBack(lease);
    this.offerWork(this.wantingWork.add(engine));
  }

  /** The task of a lease that the node still holds. A result for any other lease is late, and must be dropped. */
  taskOf(nodeId: number, leaseId: number): Task | undefined {
    return this.leases.find(nodeId, leaseId)?.job.task;
  }

  /** The lease's result, which took this much counted work and thread time, goes into the frame. */
  finish(nodeId: number, leaseId: number, work: number, seconds: number): { task: Task; engine: EngineId } {
    const lease = this.lease(nodeId, leaseId);
    const { job, engine, startedMs, threads } = lease;
    if (startedMs !== undefined) {
      const threadMs = threads * (this.now() - startedMs);
      engine.pace.add(threadMs, work);
      this.fleetPace.add(threadMs * engine.speed, work);
    }
    job.frame.cost.add(work, samplesIn(job.task));
    engine.failuresInARow = 0;

    const holders = job.leases.map((each) => each.engine);
    this.leases.end(lease);
    for (const loser of job.leases) this.leases.cancel(loser);
    const madeWork = job.frame.queue.finish(job.task, seconds * engine.speed, engine.nodeId);
    this.retireIfDone(job.frame);
    this.offerWork(holders);
    if (madeWork) this.offerWork(this.wantingWork);
    return { task: job.task, engine };
  }

  fail(nodeId: number, leaseId: number, reason: string): Task {
    const lease = this.lease(nodeId, leaseId);
    const { job, engine } = lease;
    this.leases.giveBack(lease);
    if (job.failedOn.push(engine) >= MAX_ATTEMPTS) {
      this.actions.push({ kind: 'frame-failed', task: job.task, nodeId, attempts: MAX_ATTEMPTS, reason });
      this.removeFrame(job.frame.id);
    } else {
      engine.failuresInARow++;
      this.offerWork(this.wantingWork.add(engine));
    }
    return job.task;
  }

  review(): void {
    this.nextReviewMs = undefined;
    const fleetPace = this.fleetPace.value;
    if (fleetPace === undefined) return;
    const { copies, againInMs } = reviewStragglers(this.allEngines(), fleetPace, this.now());
    for (const { job, engine } of copies) this.leases.grant(job, engine);
    if (againInMs !== undefined) this.nextReviewMs = this.now() + Math.max(againInMs, MIN_REVIEW_MS);
  }

  takeActions(): SchedulerAction[] {
    return this.actions.splice(0);
  }

  /** Tasks that nobody has been given yet, in the order in which a fleet of equal engines will get them. */
  *upcoming(): Generator<Task> {
    for (const { queue } of this.frames.values()) {
      for (let skip = 0, task = queue.peek(0, this.fleet); task; task = queue.peek(++skip, this.fleet)) yield task;
    }
  }

  /** Threads that are still expected are taken to come in engines like those that have joined. */
  private get fleet(): Fleet {
    const power = Math.max(1, this.expectedThreads, this.joinedPower);
    const engines = this.joinedEngines > 0 ? (this.joinedEngines * power) / this.joinedPower : power;
    return { power, engines, coordinator: this.coordinator };
  }

  private allEngines(): ScheduledEngine[] {
    return [...this.nodes.values()].flat();
  }

  private engine({ nodeId, index }: EngineId): ScheduledEngine {
    const engine = this.nodes.get(nodeId)?.[index];
    assert(engine, 'the scheduler was told of an engine that has not joined');
    return engine;
  }

  private lease(nodeId: number, leaseId: number): Lease {
    const lease = this.leases.find(nodeId, leaseId);
    assert(lease, 'the scheduler was told of a lease that has ended');
    return lease;
  }

  private retireIfDone(frame: ScheduledFrame): void {
    if (frame.queue.unfinishedSamples > 0) return;
    this.frames.delete(frame.id);
    this.secondsPerSample = frame.queue.secondsPerSample.value ?? this.secondsPerSample;
    this.nextReviewMs = this.frames.size > 0 ? this.now() + MIN_REVIEW_MS : undefined;
    this.actions.push({ kind: 'frame-done', frameId: frame.id });
  }

  /** Gives every idle thread work before any engine gets a lease in advance. */
  private offerWork(engines: Iterable<ScheduledEngine>): void {
    for (const engine of engines) {
      while (hasIdleThreads(engine) && this.leaseNext(engine));
    }
    for (const engine of engines) {
      while (this.leaseNext(engine));
      if (engine.leasedThreads > engine.threads) this.wantingWork.delete(engine);
      else this.wantingWork.add(engine);
      if (hasIdleThreads(engine) && this.frames.size > 0) this.nextReviewMs ??= this.now() + MIN_REVIEW_MS;
    }
  }

  private leaseNext(engine: ScheduledEngine): boolean {
    for (const frame of this.frames.values()) {
      const job = nextJob(frame, engine, this.fleet, this.frames.size === 1);
      if (!job) continue;
      this.leases.grant(job, engine);
      return true;
    }
    return false;
  }
}
