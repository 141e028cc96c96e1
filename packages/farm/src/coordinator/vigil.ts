import type { Clock, Timer } from '@rayfabric/transport';
import { DEFAULT_WAIT_MS } from '../api.js';
import { FarmError } from '../errors.js';
import type { ActiveFrames } from './frames.js';
import type { Roster } from './roster.js';

/** Workers that are starting or rejoining get this long before anything is said. */
const GRACE_MS = 1000;
/** Connections that each node may lose with no tile finished by anyone. */
const FRUITLESS_LOSSES_A_NODE = 10;

export interface VigilOptions {
  clock: Clock;
  roster: Roster;
  frames: ActiveFrames;
  waitForWorkersMs?: number;
  onWaiting(timeoutMs: number): void;
  onHopeless(error: FarmError): void;
}

/** Ends a job that cannot get on: one that has no workers, or whose workers do nothing but join and drop out. */
export class Vigil {
  private readonly options: VigilOptions;
  private timer: Timer | undefined;
  private fruitlessLosses = 0;

  constructor(options: VigilOptions) {
    this.options = options;
  }

  /** To be called whenever a frame or a node comes or goes. */
  check(): void {
    const { clock, roster, frames } = this.options;
    if (frames.size > 0 && roster.connectedCount === 0) {
      this.timer ??= clock.setTimer(GRACE_MS, () => this.wait());
    } else {
      this.timer?.cancel();
      this.timer = undefined;
    }
  }

  madeProgress(): void {
    this.fruitlessLosses = 0;
  }

  lostConnection(reason: string): void {
    const { roster, frames, onHopeless } = this.options;
    this.check();
    if (frames.size === 0 || ++this.fruitlessLosses < FRUITLESS_LOSSES_A_NODE * roster.nodes.length) return;
    this.fruitlessLosses = 0;
    onHopeless(new FarmError('no-workers', `workers keep dropping out and finish nothing: ${reason}`));
  }

  private wait(): void {
    const { clock, waitForWorkersMs = DEFAULT_WAIT_MS, onWaiting, onHopeless } = this.options;
    const message = `there are no workers, and none joined in ${waitForWorkersMs / 1000} s`;
    this.timer = clock.setTimer(waitForWorkersMs, () => onHopeless(new FarmError('no-workers', message)));
    onWaiting(waitForWorkersMs);
  }
}
