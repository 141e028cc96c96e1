import { setMaxListeners } from 'node:events';
import { encodeTile, type Rect } from '@rayfabric/film';
import { ADAPTIVE_PATCH, type Manifest, type PackedScene, type Tracer } from '@rayfabric/tracer';
import type { CountedTile } from '../engine/simulated-engine.js';
import { FarmError } from '../errors.js';
import type { Assignment } from '../protocol.js';
import type { Task } from '../scheduler/tile-queue.js';

/** Tiles rendered before they are leased, for each real thread: enough to keep it busy while one tile runs long. */
const AHEAD_A_THREAD = 8;
/** Looking at a tile fixes its size, so how far we look must not depend on this machine, or simulated time would. */
const LOOK_AHEAD = 64;
/** Real threads that the tiles of one simulated thread can keep busy without being cut into strips. */
const THREADS_A_SIMULATED_THREAD = 2;

interface OpenFrame {
  readonly scene: PackedScene;
  readonly over: AbortController;
  /** From when they are first wanted until they are merged, so that a duplicate costs no real time. */
  readonly tiles: Map<string, Promise<CountedTile>>;
}

/**
 * Real pixels for simulated nodes. The simulation cannot pass a tile's start until it knows its cost, so rendering on
 * demand would keep one thread busy. Tiles come out the same whoever renders them, so the tracer runs a bounded way
 * ahead in the scheduler's order, and a node takes the tile and is charged its counted work.
 */
export class RenderAhead {
  private readonly tracer: Tracer;
  private readonly upcoming: () => Iterable<Assignment>;
  private readonly stripsATile: number;
  private readonly frames = new Map<number, OpenFrame>();

  constructor(tracer: Tracer, simulatedThreads: number, upcoming: () => Iterable<Assignment>) {
    this.tracer = tracer;
    this.upcoming = upcoming;
    this.stripsATile = Math.ceil(tracer.threads / (THREADS_A_SIMULATED_THREAD * simulatedThreads));
  }

  openFrame(frameId: number, manifest: Manifest): void {
    const over = new AbortController();
    setMaxListeners(0, over.signal);
    this.frames.set(frameId, { scene: this.tracer.open(manifest), over, tiles: new Map() });
  }

  closeFrame(frameId: number): void {
    const frame = this.frames.get(frameId);
    this.frames.delete(frameId);
    frame?.over.abort();
    frame?.scene.release();
  }

  tile(assignment: Assignment): Promise<CountedTile> {
    const tile = this.start(assignment);
    this.runAhead();
    return tile;
  }

  forget(task: Task): void {
    this.frames.get(task.frameId)?.tiles.delete(keyOf(task));
  }

  /** Starts on the tiles that will be leased next. */
  runAhead(): void {
    const depth = (AHEAD_A_THREAD * this.tracer.threads) / this.stripsATile;
    let seen = 0;
    for (const assignment of this.upcoming()) {
      if (seen < depth) void this.start(assignment);
      if (++seen === LOOK_AHEAD) return;
    }
  }

  private start(assignment: Assignment): Promise<CountedTile> {
    const frame = this.frames.get(assignment.frameId);
    const key = keyOf(assignment);
    let tile = frame?.tiles.get(key);
    if (!tile) {
      tile = this.render(frame, assignment);
      frame?.tiles.set(key, tile);
      // A tile that failed is rendered afresh when it is retried.
      tile.catch(() => frame?.tiles.delete(key));
    }
    return tile;
  }

  private async render(frame: OpenFrame | undefined, assignment: Assignment): Promise<CountedTile> {
    if (!frame) throw new FarmError('closed', 'the frame is over');
    const { settings, sampleStart, sampleEnd, format } = assignment;
    const strips = await Promise.all(
      stripsOf(assignment.rect, this.stripsATile).map((rect) =>
        this.tracer.render(frame.scene, settings, { rect, sampleStart, sampleEnd }, { signal: frame.over.signal }),
      ),
    );
    const encoded = strips.map(({ sums }) => encodeTile(sums, sampleEnd - sampleStart, format));
    const work = strips.reduce((sum, strip) => sum + strip.work, 0);
    return { bytes: encoded.length === 1 ? encoded[0] : Buffer.concat(encoded), work };
  }
}

/** A frame's tasks never overlap, so where one starts names it. */
const keyOf = ({ rect, sampleStart }: Task): string => `${rect.x},${rect.y},${sampleStart}`;

function stripsOf(rect: Rect, count: number): Rect[] {
  if (count === 1) return [rect];
  const rows = Math.ceil(rect.height / count / ADAPTIVE_PATCH) * ADAPTIVE_PATCH;
  const bottom = rect.y + rect.height;
  const strips = [];
  for (let y = rect.y, end = y - (y % ADAPTIVE_PATCH) + rows; y < bottom; y = end, end += rows) {
    strips.push({ ...rect, y, height: Math.min(end, bottom) - y });
  }
  return strips;
}
