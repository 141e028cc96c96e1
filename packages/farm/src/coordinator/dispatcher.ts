import type { Clock, Timer } from '@rayfabric/transport';
import { FarmError } from '../errors.js';
import type { SchedulerAction } from '../scheduler/leases.js';
import type { Scheduler } from '../scheduler/scheduler.js';
import type { Task } from '../scheduler/tile-queue.js';
import type { ActiveFrames } from './frames.js';
import { describeNode, type NodeRegistry } from './node-registry.js';

/** Carries out what the scheduler has decided, and wakes it when it asks. */
export class Dispatcher {
  private readonly scheduler: Scheduler;
  private readonly clock: Clock;
  private readonly registry: NodeRegistry;
  private readonly frames: ActiveFrames;
  private reviewTimer: Timer | undefined;
  private reviewTimerMs: number | undefined;

  constructor(scheduler: Scheduler, clock: Clock, registry: NodeRegistry, frames: ActiveFrames) {
    this.scheduler = scheduler;
    this.clock = clock;
    this.registry = registry;
    this.frames = frames;
  }

  /** To be called after each thing that the scheduler is told. */
  dispatch(): void {
    for (const action of this.scheduler.takeActions()) this.perform(action);
    const { nextReviewMs } = this.scheduler;
    if (nextReviewMs === this.reviewTimerMs) return;
    this.reviewTimer?.cancel();
    this.reviewTimerMs = nextReviewMs;
    if (nextReviewMs === undefined) return;
    const delayMs = Math.max(0, nextReviewMs - this.clock.now());
    this.reviewTimer = this.clock.setTimer(delayMs, () => this.review(), { background: true });
  }

  /** By default, all of them. */
  failFrames(error: unknown, frameIds: Iterable<number> = this.frames.keys()): void {
    // Last first, so that the threads that one frame frees are not given a later one that is about to fail too.
    for (const frameId of [...frameIds].reverse()) {
      this.scheduler.removeFrame(frameId);
      this.dispatch();
      this.frames.get(frameId)?.fail(error);
    }
  }

  private review(): void {
    this.reviewTimerMs = undefined;
    this.scheduler.review();
    this.dispatch();
  }

  private perform(action: SchedulerAction): void {
    switch (action.kind) {
      case 'lease': {
        const { task, leaseId: lease, engine } = action;
        const assignment = { ...this.frames.tileOrder(task), settings: this.frames.of(task).sentSettings };
        const { link } = this.registry.nodes[action.nodeId];
        link?.send({ type: 'lease', lease, engine, assignment }, this.frames.earlierSums(task));
        break;
      }
      case 'cancel':
        this.registry.nodes[action.nodeId].link?.send({ type: 'cancel', lease: action.leaseId });
        break;
      case 'frame-done':
        this.frames.get(action.frameId)?.finish();
        break;
      case 'frame-failed': {
        const { task, attempts, nodeId, reason } = action;
        const node = describeNode(this.registry.nodes[nodeId].info);
        const message = `${describeTile(task)} failed ${attempts} times, last on ${node}: ${reason}`;
        this.frames.of(task).fail(new FarmError('tile-failed', message));
      }
    }
  }
}

export function describeTile({ rect, sampleStart, sampleEnd }: Task): string {
  return `the ${rect.width}x${rect.height} tile at ${rect.x},${rect.y} (samples ${sampleStart} to ${sampleEnd - 1})`;
}
