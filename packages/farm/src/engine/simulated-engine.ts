import { WORK_PER_SECOND } from '@rayfabric/tracer';
import type { SimulatedDevice } from '@rayfabric/transport';
import type { Assignment } from '../protocol.js';
import type { BlobMemory, Cancel, Engine, EngineScene, RenderedTile } from './engine.js';

export type CountedTile = Omit<RenderedTile, 'seconds'>;

export interface SimulatedMachine {
  threads: number;
  /** 1 is a thread that does `WORK_PER_SECOND`. */
  speed: number;
  blobs: BlobMemory;
  /** Asked as soon as a lease arrives. The simulated clock waits for a promise when the tile's turn comes. */
  tile(assignment: Assignment): CountedTile | Promise<CountedTile>;
  onBusyThreads?(count: number): void;
}

interface QueuedTile {
  readonly tile: CountedTile | Error | Promise<CountedTile | Error>;
  readonly done: (outcome: RenderedTile | Error) => void;
}

/** Threads on the simulated clock. A tile occupies one for as long as its counted work would take. */
export class SimulatedEngine implements Engine {
  readonly threads: number;
  readonly blobs: BlobMemory;
  private readonly device: SimulatedDevice;
  private readonly machine: SimulatedMachine;
  private readonly waiting = new Set<QueuedTile>();
  private readonly running = new Set<QueuedTile>();

  constructor(device: SimulatedDevice, machine: SimulatedMachine) {
    this.threads = machine.threads;
    this.blobs = machine.blobs;
    this.device = device;
    this.machine = machine;
  }

  open(): EngineScene {
    return { render: (assignment, done) => this.render(assignment, done), release() {} };
  }

  private render(assignment: Assignment, done: QueuedTile['done']): Cancel {
    const tile = this.machine.tile(assignment);
    const queued = { tile: tile instanceof Promise ? tile.catch((error: Error) => error) : tile, done };
    this.waiting.add(queued);
    this.fillThreads();
    return () => {
      this.waiting.delete(queued);
      if (this.running.delete(queued)) this.fillThreads();
    };
  }

  private fillThreads(): void {
    for (const queued of this.waiting) {
      if (this.running.size === this.threads) break;
      this.waiting.delete(queued);
      this.running.add(queued);
      void this.run(queued);
    }
    this.machine.onBusyThreads?.(this.running.size);
  }

  private async run(queued: QueuedTile): Promise<void> {
    const { clock } = this.device;
    const tile = queued.tile instanceof Promise ? await clock.hold(queued.tile) : queued.tile;
    const seconds = tile instanceof Error ? 0 : tile.work / WORK_PER_SECOND / this.machine.speed;
    await this.device.compute(1000 * seconds, this.threads);
    if (!this.running.delete(queued)) return;
    this.fillThreads();
    queued.done(tile instanceof Error ? tile : { bytes: tile.bytes, work: tile.work, seconds });
  }
}
