import type { Clock, Timer } from '@rayfabric/transport';
import { DEFAULT_WAIT_MS } from '../api.js';
import { FarmError } from '../errors.js';
import type { NodeRegistry } from './node-registry.js';
import { isBeingRendered, type Scene, type Scenes } from './scenes.js';

/** Workers that are starting or rejoining get this long before anything is said. */
const GRACE_MS = 1000;
/** Connections that each node may lose with no tile finished by anyone. */
const MAX_LOSSES_WITHOUT_PROGRESS = 10;

export interface WorkerWatchdogOptions {
  clock: Clock;
  registry: NodeRegistry;
  scenes: Scenes;
  waitForWorkersMs?: number;
  /** Whether a worker that is not connected now may yet join. */
  expectsWorkers(): boolean;
  onWaiting(timeoutMs: number): void;
  onNoUsableWorkers(scene: Scene, error: FarmError): void;
}

/** Ends work that cannot get on: it has no workers, none that can load its scene, or ones that only join and drop out. */
export class WorkerWatchdog {
  private readonly timers = new Map<Scene, Timer>();
  private lossesWithoutProgress = 0;

  constructor(private readonly options: WorkerWatchdogOptions) {}

  /** To be called whenever a frame or a node comes or goes, and when an engine has tried to load a scene. */
  check(): void {
    const { clock, scenes, expectsWorkers } = this.options;
    for (const [scene, timer] of this.timers) {
      if (this.isStalled(scene)) continue;
      timer.cancel();
      this.timers.delete(scene);
    }
    for (const scene of scenes.byId.values()) {
      if (!this.isStalled(scene)) continue;
      if (scene.failures.size > 0 && !expectsWorkers()) this.giveUp(scene);
      else if (!this.timers.has(scene))
        this.timers.set(
          scene,
          clock.setTimer(GRACE_MS, () => this.wait(scene)),
        );
    }
  }

  madeProgress(): void {
    this.lossesWithoutProgress = 0;
  }

  lostConnection(reason: string): void {
    const { registry, scenes, onNoUsableWorkers } = this.options;
    this.check();
    const inUse = [...scenes.byId.values()].filter(isBeingRendered);
    if (inUse.length === 0 || ++this.lossesWithoutProgress < MAX_LOSSES_WITHOUT_PROGRESS * registry.nodes.length)
      return;
    this.lossesWithoutProgress = 0;
    const error = new FarmError('no-workers', `workers keep dropping out and finish nothing: ${reason}`);
    for (const scene of inUse) onNoUsableWorkers(scene, error);
  }

  private get waitMs(): number {
    return this.options.waitForWorkersMs ?? DEFAULT_WAIT_MS;
  }

  /** Only connected engines have failures, so this also holds when there are none. */
  private isStalled(scene: Scene): boolean {
    return isBeingRendered(scene) && scene.failures.size === this.options.registry.connectedEngines;
  }

  private wait(scene: Scene): void {
    this.timers.set(
      scene,
      this.options.clock.setTimer(this.waitMs, () => this.giveUp(scene)),
    );
    this.options.onWaiting(this.waitMs);
  }

  private giveUp(scene: Scene): void {
    const [failure] = scene.failures.values();
    const error = failure
      ? new FarmError('scene-failed', failure)
      : new FarmError('no-workers', `there are no workers, and none joined in ${this.waitMs / 1000} s`);
    this.options.onNoUsableWorkers(scene, error);
  }
}
