import type { FrameOrder } from '../coordinator/frames.js';
import type { Cancel, Engine, EngineScene, TileOrder } from '../engine/engine.js';
import type { CountedTile } from '../engine/simulated-engine.js';
import { FarmError } from '../errors.js';
import type { Task } from '../scheduler/tile-queue.js';

/** Tiles rendered before they are leased, for each real thread: enough to keep it busy while one tile runs long. */
const AHEAD_A_THREAD = 8;
/** Looking at a tile fixes its size, so how far we look must not depend on this machine, or simulated time would. */
const LOOK_AHEAD = 64;

interface OpenFrame {
  readonly scene: EngineScene;
  readonly read: FrameOrder['read'];
  /** From when they are first wanted until they are merged, so that a duplicate costs no real time. */
  readonly tiles: Map<string, Promise<CountedTile>>;
  /** Each ends a tile that is being rendered. */
  readonly running: Set<Cancel>;
}

/**
 * Real pixels for simulated nodes. The simulation cannot pass a tile's start until it knows its cost, so rendering on
 * demand would keep one thread busy. Tiles come out the same whoever renders them, so the real engine runs a bounded way
 * ahead in the scheduler's order, and a node takes the tile and is charged its counted work.
 */
export class RenderAhead {
  private readonly frames = new Map<number, OpenFrame>();

  constructor(
    private readonly engine: Engine,
    private readonly upcoming: () => Iterable<TileOrder>,
    private readonly listsPages = false,
  ) {}

  openFrame({ frameId, manifest, read }: FrameOrder): void {
    this.frames.set(frameId, { scene: this.engine.open(manifest), read, tiles: new Map(), running: new Set() });
  }

  closeFrame(frameId: number): void {
    const frame = this.frames.get(frameId);
    this.frames.delete(frameId);
    for (const cancel of frame?.running ?? []) cancel();
    frame?.scene.release();
  }

  tile(order: TileOrder): Promise<CountedTile> {
    const tile = this.start(order);
    this.runAhead();
    return tile;
  }

  forget(task: Task): void {
    this.frames.get(task.frameId)?.tiles.delete(keyOf(task));
  }

  /** Starts on the tiles that will be leased next. */
  runAhead(): void {
    const depth = AHEAD_A_THREAD * this.engine.info.threads;
    let seen = 0;
    for (const order of this.upcoming()) {
      if (seen < depth) void this.start(order);
      if (++seen === LOOK_AHEAD) return;
    }
  }

  private start(order: TileOrder): Promise<CountedTile> {
    const frame = this.frames.get(order.frameId);
    const key = keyOf(order);
    let tile = frame?.tiles.get(key);
    if (!tile) {
      tile = this.render(frame, order);
      frame?.tiles.set(key, tile);
      // A tile that failed is rendered afresh when it is retried.
      tile.catch(() => frame?.tiles.delete(key));
    }
    return tile;
  }

  private render(frame: OpenFrame | undefined, order: TileOrder): Promise<CountedTile> {
    return new Promise((resolve, reject) => {
      const over = (): void => reject(new FarmError('closed', 'the frame is over'));
      if (!frame) return over();
      const { sampleStart, rect, earlierSums = sampleStart > 0 ? frame.read?.(rect) : undefined } = order;
      const cancelTile = frame.scene.render({ ...order, earlierSums, listsPages: this.listsPages }, (outcome) => {
        frame.running.delete(cancel);
        if (!('bytes' in outcome)) return reject(outcome);
        // Any number of nodes may send it, at any time.
        resolve({ bytes: new Uint8Array(outcome.bytes as Uint8Array), work: outcome.work, pageRuns: outcome.pageRuns });
        outcome.release?.();
      });
      const cancel = (): void => {
        cancelTile();
        over();
      };
      frame.running.add(cancel);
    });
  }
}

/** A frame's tasks never overlap, so where one starts names it. */
const keyOf = ({ rect, sampleStart }: Task): string => `${rect.x},${rect.y},${sampleStart}`;
