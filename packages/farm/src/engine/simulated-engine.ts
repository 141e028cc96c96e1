import { type Manifest, WORK_PER_SECOND, workItemCount } from '@rayfabric/tracer';
import type { SimulatedDevice } from '@rayfabric/transport';
import type { EngineInfo } from '../api.js';
import type { SimulatedPaging } from '../local/simulated-paging.js';
import {
  type Cancel,
  type Done,
  type DrawOrder,
  type Engine,
  type EngineScene,
  processorInfo,
  type Rendered,
  type TileOrder,
} from './engine.js';

export type CountedTile = Pick<Rendered, 'bytes' | 'work' | 'pageRuns'>;
/** Asked for as soon as an order arrives. The simulated clock waits for a promise when the work's turn comes. */
type Counted = CountedTile | Promise<CountedTile>;

export interface SimulatedShare {
  refine(order: DrawOrder): Counted;
  release(): void;
}

export interface SimulatedProcessor {
  threads: number;
  /** 1 is a thread that does `WORK_PER_SECOND`. Like a real node, it does not tell the coordinator. */
  speed: number;
  tile(order: TileOrder, manifest: Manifest): Counted;
  share(order: DrawOrder, manifest: Manifest): SimulatedShare;
  paging?: SimulatedPaging;
  onBusyThreads?(count: number): void;
}

interface QueuedTile {
  readonly tile: CountedTile | Error | Promise<CountedTile | Error>;
  readonly done: Done;
  /** Its work is shared equally by this many threads, each as it comes free. */
  readonly parts: number;
  unstartedParts: number;
  runningParts: number;
  cancelled: boolean;
  /** Resolves when its pages have come, or with why they cannot. */
  paged?: Promise<unknown>;
}

/** Threads on the simulated clock. A tile occupies them for as long as its counted work would take. */
export class SimulatedEngine implements Engine {
  readonly info: EngineInfo;
  private readonly waiting = { shares: new Set<QueuedTile>(), tiles: new Set<QueuedTile>() };
  private busyThreads = 0;

  constructor(
    private readonly device: SimulatedDevice,
    private readonly processor: SimulatedProcessor,
  ) {
    this.info = processorInfo(processor.threads);
  }

  open(manifest: Manifest): EngineScene {
    const { processor, waiting } = this;
    processor.paging?.open(manifest);
    return {
      render: (order, done) => this.enqueue(waiting.tiles, processor.tile(order, manifest), workItemCount(order), done),
      share: (first) => {
        const share = processor.share(first, manifest);
        return {
          refine: (order, done) => this.enqueue(waiting.shares, share.refine(order), workItemCount(order), done),
          release: () => share.release(),
        };
      },
      release() {},
    };
  }

  private enqueue(queue: Set<QueuedTile>, counted: Counted, workItems: number, done: Done): Cancel {
    const tile = counted instanceof Promise ? counted.catch((error: Error) => error) : counted;
    const parts = Math.min(workItems, this.info.threads);
    const queued = { tile, done, parts, unstartedParts: parts, runningParts: 0, cancelled: false };
    queue.add(queued);
    this.fillThreads();
    return () => {
      queue.delete(queued);
      this.busyThreads -= queued.runningParts;
      Object.assign(queued, { cancelled: true, runningParts: 0 });
      this.fillThreads();
    };
  }

  private fillThreads(): void {
    for (const queue of [this.waiting.shares, this.waiting.tiles]) {
      for (const queued of queue) {
        const parts = Math.min(queued.unstartedParts, this.info.threads - this.busyThreads);
        if (parts === 0) break;
        this.busyThreads += parts;
        queued.runningParts += parts;
        queued.unstartedParts -= parts;
        if (queued.unstartedParts === 0) queue.delete(queued);
        void this.run(queued, parts);
      }
    }
    this.processor.onBusyThreads?.(this.busyThreads);
  }

  /** Parts that start together end together, so one event serves them all. */
  private async run(queued: QueuedTile, parts: number): Promise<void> {
    let tile = queued.tile instanceof Promise ? await this.device.clock.hold(queued.tile) : queued.tile;
    if (!(tile instanceof Error) && tile.pageRuns) {
      queued.paged ??= this.processor.paging?.fetch(tile.pageRuns, queued.parts).catch((error) => error);
      const failure = await queued.paged;
      if (failure instanceof Error) tile = failure;
    }
    const seconds = tile instanceof Error ? 0 : tile.work / WORK_PER_SECOND / this.processor.speed;
    await this.device.compute((1000 * seconds) / queued.parts, this.info.threads);
    if (queued.cancelled) return;
    this.busyThreads -= parts;
    queued.runningParts -= parts;
    this.fillThreads();
    if (queued.runningParts + queued.unstartedParts > 0) return;
    queued.done(tile instanceof Error ? tile : { bytes: tile.bytes, work: tile.work, seconds });
  }
}
