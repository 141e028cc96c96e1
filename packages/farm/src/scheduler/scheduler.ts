import assert from 'node:assert';
import { type Job, type Lease, Ratio, type ScheduledFrame, type ScheduledNode } from './state.js';
import { reviewStragglers } from './stragglers.js';
import { type FramePlan, samplesIn, type Task, TileQueue } from './tile-queue.js';

export type SchedulerEvent =
  | { kind: 'node-joined'; nodeId: number; threads: number }
  | { kind: 'node-lost'; nodeId: number }
  | { kind: 'frame-added'; plan: FramePlan; tilesInFlight?: number; readyNodes: Iterable<number> }
  | { kind: 'frame-removed'; frameId: number }
  | { kind: 'node-ready'; nodeId: number; frameId: number }
  /** The lease's result is in the frame. */
  | { kind: 'merged'; nodeId: number; leaseId: number; work: number }
  | { kind: 'failed'; nodeId: number; leaseId: number; reason: string }
  | { kind: 'deadline' };

export type SchedulerAction =
  | { kind: 'lease'; nodeId: number; leaseId: number; task: Task }
  | { kind: 'cancel'; nodeId: number; leaseId: number }
  | { kind: 'frame-done'; frameId: number }
  | { kind: 'frame-failed'; task: Task; nodeId: number; attempts: number; reason: string };

/** Errors after which a task fails its frame, or a node is given no more of that frame. */
const MOST_ATTEMPTS = 3;
/** However short the tiles, looking for stragglers more often than this would cost more than it saved. */
const SHORTEST_REVIEW_MS = 0.1;

/** Decides who renders what. It does no I/O and keeps no timer: events and the time go in, and actions come out. */
export class Scheduler {
  /** When a `deadline` event is next due. */
  nextDeadlineMs: number | undefined;
  private readonly nodes = new Map<number, ScheduledNode>();
  private readonly frames = new Map<number, ScheduledFrame>();
  /** Nodes that would take another lease if there were one. */
  private readonly hungry = new Set<ScheduledNode>();
  private readonly fleetPace = new Ratio();
  private readonly expectedThreads: number;
  private actions: SchedulerAction[] = [];
  private joinedThreads = 0;
  private nextLeaseId = 0;
  private nowMs = 0;

  constructor(expectedThreads: number) {
    this.expectedThreads = expectedThreads;
  }

  handle(event: SchedulerEvent, nowMs: number): void {
    this.nowMs = nowMs;
    switch (event.kind) {
      case 'node-joined':
        return this.addNode(event.nodeId, event.threads);
      case 'node-lost':
        return this.removeNode(this.node(event.nodeId));
      case 'frame-added':
        return this.addFrame(event.plan, event.tilesInFlight, event.readyNodes);
      case 'frame-removed':
        return this.removeFrame(event.frameId);
      case 'node-ready':
        this.frames.get(event.frameId)?.ready.add(this.node(event.nodeId));
        return this.feed([this.node(event.nodeId)]);
      case 'merged':
        return this.finish(this.lease(event.nodeId, event.leaseId), event.work);
      case 'failed':
        return this.fail(this.lease(event.nodeId, event.leaseId), event.reason);
      case 'deadline':
        return this.raceStragglers();
    }
  }

  takeActions(): SchedulerAction[] {
    return this.actions.splice(0);
  }

  /** The task of a lease that the node still holds. A result for any other lease is late, and must be dropped. */
  taskOf(nodeId: number, leaseId: number): Task | undefined {
    return this.nodes.get(nodeId)?.leases.get(leaseId)?.job.task;
  }

  leaseCount(nodeId: number): number {
    return this.nodes.get(nodeId)?.leases.size ?? 0;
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
    assert(node, 'an event names a node that has not joined');
    return node;
  }

  private lease(nodeId: number, leaseId: number): Lease {
    const lease = this.node(nodeId).leases.get(leaseId);
    assert(lease, 'an event names a lease that has ended');
    return lease;
  }

  private addNode(id: number, threads: number): void {
    this.nodes.set(id, { id, threads, leases: new Map(), pace: new Ratio(), failuresInARow: 0 });
    this.joinedThreads += threads;
  }

  private removeNode(node: ScheduledNode): void {
    this.nodes.delete(node.id);
    this.hungry.delete(node);
    this.joinedThreads -= node.threads;
    for (const frame of this.frames.values()) frame.ready.delete(node);
    for (const lease of [...node.leases.values()]) this.giveBack(lease);
    this.feed(this.hungry);
  }

  private addFrame(plan: FramePlan, tilesInFlight: number | undefined, readyNodes: Iterable<number>): void {
    const queue = new TileQueue(plan, this.threads);
    const ready = new Set(Array.from(readyNodes, (id) => this.node(id)));
    if (queue.unfinishedSamples === 0) {
      this.actions.push({ kind: 'frame-done', frameId: plan.frameId });
      return;
    }
    this.frames.set(plan.frameId, { id: plan.frameId, queue, tilesInFlight, ready, retries: [], cost: new Ratio() });
    this.feed(ready);
  }

  private removeFrame(frameId: number): void {
    if (!this.frames.delete(frameId)) return;
    for (const node of this.nodes.values()) {
      for (const lease of node.leases.values()) if (lease.job.frame.id === frameId) this.cancel(lease);
    }
    this.feed([...this.nodes.values()]);
  }

  private finish(lease: Lease, work: number): void {
    const { job, node } = lease;
    const { frame } = job;
    if (lease.startedMs !== undefined) {
      node.pace.add(this.nowMs - lease.startedMs, work);
      this.fleetPace.add(this.nowMs - lease.startedMs, work);
    }
    node.failuresInARow = 0;
    frame.cost.add(work, samplesIn(job.task));

    const holders = job.leases.map((each) => each.node);
    this.end(lease);
    for (const loser of job.leases) this.cancel(loser);
    const madeWork = frame.queue.finish(job.task);
    if (frame.queue.unfinishedSamples === 0) {
      this.frames.delete(frame.id);
      this.actions.push({ kind: 'frame-done', frameId: frame.id });
    }
    this.feed(holders);
    if (madeWork) this.feed(this.hungry);
  }

  private fail(lease: Lease, reason: string): void {
    const { job, node } = lease;
    if (job.failedOn.push(node.id) >= MOST_ATTEMPTS) {
      this.actions.push({ kind: 'frame-failed', task: job.task, nodeId: node.id, attempts: MOST_ATTEMPTS, reason });
      this.removeFrame(job.frame.id);
      return;
    }
    // One broken machine fails tiles as fast as it gets them, and must not use up their attempts.
    if (++node.failuresInARow >= MOST_ATTEMPTS && job.frame.ready.size > 1) job.frame.ready.delete(node);
    this.giveBack(lease);
    this.feed(this.hungry.add(node));
  }

  private giveBack(lease: Lease): void {
    this.end(lease);
    if (lease.job.leases.length === 0) lease.job.frame.retries.push(lease.job);
  }

  private cancel(lease: Lease): void {
    this.end(lease);
    this.actions.push({ kind: 'cancel', nodeId: lease.node.id, leaseId: lease.id });
  }

  private end(lease: Lease): void {
    const { job, node } = lease;
    job.leases = job.leases.filter((other) => other !== lease);
    node.leases.delete(lease.id);
    let threads = node.threads;
    for (const next of node.leases.values()) {
      if (threads-- === 0) break;
      next.startedMs ??= this.nowMs;
    }
  }

  private grant(job: Job, node: ScheduledNode): void {
    const startedMs = node.leases.size < node.threads ? this.nowMs : undefined;
    const lease = { id: this.nextLeaseId++, job, node, startedMs };
    job.leases.push(lease);
    node.leases.set(lease.id, lease);
    this.actions.push({ kind: 'lease', nodeId: node.id, leaseId: lease.id, task: job.task });
  }

  /** Gives every idle thread a lease before any node gets one in advance. */
  private feed(nodes: Iterable<ScheduledNode>): void {
    for (const node of nodes) {
      while (node.leases.size < node.threads && this.leaseNext(node));
    }
    for (const node of nodes) {
      while (this.leaseNext(node));
      if (node.leases.size > node.threads) this.hungry.delete(node);
      else this.hungry.add(node);
      if (node.leases.size < node.threads && this.frames.size > 0) this.nextDeadlineMs ??= this.nowMs + SHORTEST_REVIEW_MS;
    }
  }

  private leaseNext(node: ScheduledNode): boolean {
    for (const frame of this.frames.values()) {
      if (!frame.ready.has(node) || node.leases.size >= windowOf(frame, node)) continue;
      const job = takeRetry(frame, node) ?? this.takeFresh(frame, node);
      if (!job) continue;
      this.grant(job, node);
      return true;
    }
    return false;
  }

  private takeFresh(frame: ScheduledFrame, node: ScheduledNode): Job | undefined {
    const next = frame.queue.peek(0, this.threads);
    if (!next) return undefined;
    // The last round of tiles goes to threads as they come free, not to wait behind a tile that may run long.
    const inAdvance = node.leases.size >= node.threads;
    if (inAdvance && frame.queue.untakenSamples <= samplesIn(next) * this.threads && this.frames.size === 1) return undefined;
    frame.queue.take(this.threads);
    return { task: next, frame, leases: [], failedOn: [] };
  }

  private raceStragglers(): void {
    this.nextDeadlineMs = undefined;
    const fleetPace = this.fleetPace.value;
    if (fleetPace === undefined) return;
    const { copies, againInMs } = reviewStragglers([...this.nodes.values()], fleetPace, this.nowMs);
    for (const { job, node } of copies) this.grant(job, node);
    if (againInMs !== undefined) this.nextDeadlineMs = this.nowMs + Math.max(againInMs, SHORTEST_REVIEW_MS);
  }
}

function windowOf(frame: ScheduledFrame, node: ScheduledNode): number {
  return frame.tilesInFlight === undefined ? 2 * node.threads + 1 : frame.tilesInFlight * node.threads;
}

/** A task that failed goes back to the same node only if it has failed on all of them. */
function takeRetry({ retries, ready }: ScheduledFrame, node: ScheduledNode): Job | undefined {
  const index = retries.findIndex(
    ({ failedOn }) => !failedOn.includes(node.id) || [...ready].every(({ id }) => failedOn.includes(id)),
  );
  return index < 0 ? undefined : retries.splice(index, 1)[0];
}
