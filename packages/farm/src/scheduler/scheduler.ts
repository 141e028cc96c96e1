import assert from 'node:assert';
import { Leases, type LeaseWatcher, type SchedulerAction } from './leases.js';
import { nextJob } from './next-job.js';
import { Ratio } from './ratio.js';
import type { Lease, ScheduledFrame, ScheduledNode } from './state.js';
import { reviewStragglers } from './stragglers.js';
import { type FramePlan, samplesIn, type Task, TileQueue } from './tile-queue.js';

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
  private readonly nodes = new Map<number, ScheduledNode>();
  private readonly frames = new Map<number, ScheduledFrame>();
  /** Nodes with no lease in advance, which are the ones to offer new work to. */
  private readonly wantingWork = new Set<ScheduledNode>();
  private readonly fleetPace = new Ratio(RECENT_TILES);
  private readonly actions: SchedulerAction[] = [];
  private readonly leases: Leases;
  private readonly now: () => number;
  private readonly expectedThreads: number;
  private joinedThreads = 0;
  private secondsPerSample: number | undefined;

  constructor(now: () => number, expectedThreads: number, watcher?: LeaseWatcher) {
    this.now = now;
    this.expectedThreads = expectedThreads;
    this.leases = new Leases(this.actions, now, watcher);
  }

  addNode(id: number, threads: number): void {
    this.nodes.set(id, { id, threads, leases: new Map(), pace: new Ratio(RECENT_TILES), failuresInARow: 0 });
    this.joinedThreads += threads;
  }

  /** Returns how many leases it held. */
  removeNode(nodeId: number): number {
    const node = this.node(nodeId);
    const held = [...node.leases.values()];
    this.nodes.delete(nodeId);
    this.wantingWork.delete(node);
    this.joinedThreads -= node.threads;
    for (const frame of this.frames.values()) frame.ready.delete(node);
    for (const lease of held) this.leases.giveBack(lease);
    this.offerWork(this.wantingWork);
    return held.length;
  }

  addFrame(plan: FramePlan, readyNodes: Iterable<number>, tilesInFlight?: number): void {
    const queue = new TileQueue(plan, this.threads, this.secondsPerSample);
    const ready = new Set(Array.from(readyNodes, (id) => this.node(id)));
    const frame = { id: plan.frameId, queue, tilesInFlight, ready, retries: [], cost: new Ratio(RECENT_TILES) };
    this.frames.set(frame.id, frame);
    this.retireIfDone(frame);
    this.offerWork(ready);
  }

  removeFrame(frameId: number): void {
    if (!this.frames.delete(frameId)) return;
    for (const node of this.nodes.values()) {
      for (const lease of node.leases.values()) if (lease.job.frame.id === frameId) this.leases.cancel(lease);
    }
    this.offerWork([...this.nodes.values()]);
  }

  /** The node has the frame's scene. */
  markReady(nodeId: number, frameId: number): void {
    const node = this.node(nodeId);
    this.frames.get(frameId)?.ready.add(node);
    this.leases.report(node);
    this.offerWork([node]);
  }

  /** The task of a lease that the node still holds. A result for any other lease is late, and must be dropped. */
  taskOf(nodeId: number, leaseId: number): Task | undefined {
    return this.nodes.get(nodeId)?.leases.get(leaseId)?.job.task;
  }

  /** The lease's result, which took this much counted work and thread time, goes into the frame. */
  finish(nodeId: number, leaseId: number, work: number, seconds: number): Task {
    const lease = this.lease(nodeId, leaseId);
    const { job, node, startedMs } = lease;
    if (startedMs !== undefined) for (const pace of [node.pace, this.fleetPace]) pace.add(this.now() - startedMs, work);
    job.frame.cost.add(work, samplesIn(job.task));
    node.failuresInARow = 0;

    const holders = job.leases.map((each) => each.node);
    this.leases.end(lease);
    for (const loser of job.leases) this.leases.cancel(loser);
    const madeWork = job.frame.queue.finish(job.task, seconds);
    this.retireIfDone(job.frame);
    this.offerWork(holders);
    if (madeWork) this.offerWork(this.wantingWork);
    return job.task;
  }

  fail(nodeId: number, leaseId: number, reason: string): Task {
    const lease = this.lease(nodeId, leaseId);
    const { job, node } = lease;
    this.leases.giveBack(lease);
    if (job.failedOn.push(nodeId) >= MAX_ATTEMPTS) {
      this.actions.push({ kind: 'frame-failed', task: job.task, nodeId, attempts: MAX_ATTEMPTS, reason });
      this.removeFrame(job.frame.id);
    } else {
      node.failuresInARow++;
      this.offerWork(this.wantingWork.add(node));
    }
    return job.task;
  }

  review(): void {
    this.nextReviewMs = undefined;
    const fleetPace = this.fleetPace.value;
    if (fleetPace === undefined) return;
    const { copies, againInMs } = reviewStragglers([...this.nodes.values()], fleetPace, this.now());
    for (const { job, node } of copies) this.leases.grant(job, node);
    if (againInMs !== undefined) this.nextReviewMs = this.now() + Math.max(againInMs, MIN_REVIEW_MS);
  }

  takeActions(): SchedulerAction[] {
    return this.actions.splice(0);
  }

  /** Tasks that nobody has been given yet, in the order in which they will be. */
  *upcoming(): Generator<Task> {
    for (const { queue } of this.frames.values()) {
      for (let skip = 0, task = queue.peek(0, this.threads); task; task = queue.peek(++skip, this.threads)) yield task;
    }
  }

  private get threads(): number {
    return Math.max(1, this.expectedThreads, this.joinedThreads);
  }

  private node(nodeId: number): ScheduledNode {
    const node = this.nodes.get(nodeId);
    assert(node, 'the scheduler was told of a node that has not joined');
    return node;
  }

  private lease(nodeId: number, leaseId: number): Lease {
    const lease = this.node(nodeId).leases.get(leaseId);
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

  /** Gives every idle thread a lease before any node gets one in advance. */
  private offerWork(nodes: Iterable<ScheduledNode>): void {
    for (const node of nodes) {
      while (node.leases.size < node.threads && this.leaseNext(node));
    }
    for (const node of nodes) {
      while (this.leaseNext(node));
      if (node.leases.size > node.threads) this.wantingWork.delete(node);
      else this.wantingWork.add(node);
      if (node.leases.size < node.threads && this.frames.size > 0) this.nextReviewMs ??= this.now() + MIN_REVIEW_MS;
    }
  }

  private leaseNext(node: ScheduledNode): boolean {
    for (const frame of this.frames.values()) {
      const job = nextJob(frame, node, this.threads, this.frames.size === 1);
      if (!job) continue;
      this.leases.grant(job, node);
      return true;
    }
    return false;
  }
}
