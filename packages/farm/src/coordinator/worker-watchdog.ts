import type { Clock, Timer } from '@rayfabric/transport';
import { DEFAULT_WAIT_MS } from '../api.js';
import { FarmError } from '../errors.js';
import type { ActiveFrames } from './frames.js';
import type { NodeRegistry } from './node-registry.js';

/** Workers that are starting or rejoining get this long before anything is said. */
const GRACE_MS = 1000;
/** Connections that each node may lose with no tile finished by anyone. */
const MAX_LOSSES_WITHOUT_PROGRESS = 10;

export interface WorkerWatchdogOptions {
  clock: Clock;
  registry: NodeRegistry;
  frames: ActiveFrames;
  waitForWorkersMs?: number;
  onWaiting(timeoutMs: number): void;
  onNoUsableWorkers(error: FarmError): void;
}

/** Ends a job that cannot get on: one that has no workers, or whose workers do nothing but join and drop out. */
export class WorkerWatchdog {
  private readonly options: WorkerWatchdogOptions;
  private timer: Timer | undefined;
  private lossesWithoutProgress = 0;

  constructor(options: WorkerWatchdogOptions) {
    this.options = options;
  }

  /** To be called whenever a frame or a node comes or goes. */
  check(): void {
    const { clock, registry, frames } = this.options;
    if (frames.size > 0 && registry.connectedCount === 0) {
      this.timer ??= clock.setTimer(GRACE_MS, () => this.wait());
    } else {
      this.timer?.cancel();
      this.timer = undefined;
    }
  }

  madeProgress(): void {
    this.lossesWithoutProgress = 0;
  }

  lostConnection(reason: string): void {
    const { registry, frames, onNoUsableWorkers } = this.options;
    this.check();
    if (frames.size === 0 || ++this.lossesWithoutProgress < MAX_LOSSES_WITHOUT_PROGRESS * registry.nodes.length) return;
    this.lossesWithoutProgress = 0;
    onNoUsableWorkers(new FarmError('no-workers', `workers keep dropping out and finish nothing: ${reason}`));
  }

  private wait(): void {
    const { clock, waitForWorkersMs = DEFAULT_WAIT_MS, onWaiting, onNoUsableWorkers } = this.options;
    const message = `there are no workers, and none joined in ${waitForWorkersMs / 1000} s`;
    this.timer = clock.setTimer(waitForWorkersMs, () => onNoUsableWorkers(new FarmError('no-workers', message)));
    onWaiting(waitForWorkersMs);
  }
}
