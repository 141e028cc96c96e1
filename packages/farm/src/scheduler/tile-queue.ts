import type { Rect } from '@rayfabric/film';
import { areaOf, cellsFromCentre, evenRects, halve, type SampleCounts, sampleTotal } from './rects.js';

/** A unit of work: a rectangle of one frame, and a range of its samples. */
export interface Task {
  readonly frameId: number;
  readonly rect: Rect;
  readonly sampleStart: number;
  readonly sampleEnd: number;
}

export interface FramePlan {
  frameId: number;
  region: Rect;
  spp: number;
  progressive: boolean;
  /** A fixed side for tiles. Without it they are cut to suit the fleet. */
  tile?: number;
  /** What a resumed frame already has. */
  done?: SampleCounts;
}

/** Pixels × samples: the measure of work before its cost is known. */
export const samplesIn = (task: Task): number => areaOf(task.rect) * (task.sampleEnd - task.sampleStart);

/** The side of the largest automatic tile. */
const LARGEST_SIDE = 128;
const SMALLEST_CELL_SIDE = 16;
/** About half a second of a thread: the most that a lost lease wastes, and the grain of the progress bar. */
const MOST_SAMPLES = 2 ** 20;
/** Below a few milliseconds of a thread, a tile's messages start to count. */
const FEWEST_WORTHWHILE_SAMPLES = 2 ** 14;
/** Tiles for each thread: at least, at the start of a frame, and if all were as small as those at its end. */
const TILES_A_THREAD = { least: 4, opening: 16, closing: 128 };
/** A tile is at most this part of one thread's share of what is left, so that all threads finish together. */
const TAPER = 1 / 6;

/**
 * The work of one frame that nobody holds yet. Tiles are cut only when asked for, so their size follows the fleet as it
 * grows, and shrinks with what is left (guided self-scheduling). A pass over a rectangle is queued only once the pass
 * before it is in the frame, so passes merge in order and no result ever has to wait.
 */
export class TileQueue {
  readonly totalSamples: number;
  /** Not yet in the frame. */
  unfinishedSamples: number;
  /** Not yet taken, later passes included. */
  untakenSamples: number;
  private uncutSamples: number;
  private readonly plan: FramePlan;
  private readonly firstPasses: Iterator<Task>;
  private laterPasses: Task[] = [];
  /** The next uncut tasks, last first. */
  private uncut: Task[] = [];
  private readonly cut: Task[] = [];

  constructor(plan: FramePlan, threads: number) {
    this.plan = plan;
    this.totalSamples = areaOf(plan.region) * plan.spp;
    this.unfinishedSamples = this.totalSamples - (plan.done ? sampleTotal(plan.done) : 0);
    this.untakenSamples = this.uncutSamples = this.unfinishedSamples;
    this.firstPasses = this.listFirstPasses(plan.tile ?? this.cellSide(threads));
  }

  /** The task that `take` will give after `skip` others. Looking does not change how tiles are cut. */
  peek(skip: number, threads: number): Task | undefined {
    while (this.cut.length <= skip) {
      const task = this.cutNext(threads);
      if (!task) return undefined;
      this.cut.push(task);
    }
    return this.cut[skip];
  }

  take(threads: number): Task | undefined {
    const task = this.cut.shift() ?? this.cutNext(threads);
    if (task) this.untakenSamples -= samplesIn(task);
    return task;
  }

  /** The task is in the frame. Returns whether that made a later pass available. */
  finish(task: Task): boolean {
    this.unfinishedSamples -= samplesIn(task);
    if (task.sampleEnd === this.plan.spp) return false;
    this.laterPasses.push(this.passOver(task.rect, task.sampleEnd));
    return true;
  }

  /** The tracer takes a prefix of its blocks of samples, or one later block. */
  private passOver(rect: Rect, sampleStart: number): Task {
    const { frameId, spp, progressive } = this.plan;
    const sampleEnd = sampleStart > 0 ? Math.min(2 * sampleStart, spp) : progressive ? 1 : spp;
    return { frameId, rect, sampleStart, sampleEnd };
  }

  private *listFirstPasses(side: number): Generator<Task> {
    const { region, done, spp } = this.plan;
    for (const cell of cellsFromCentre(region, side)) {
      for (const { rect, samples } of done ? evenRects(done, cell) : [{ rect: cell, samples: 0 }]) {
        if (samples < spp) yield this.passOver(rect, samples);
      }
    }
  }

  private cutNext(threads: number): Task | undefined {
    let task = this.nextUncut();
    if (!task) return undefined;
    if (this.plan.tile === undefined) {
      const mostSamples = this.mostSamples(threads);
      const mostPixels = areaOf(this.plan.region) / (TILES_A_THREAD.least * threads);
      while (samplesIn(task) > mostSamples || areaOf(task.rect) > mostPixels) {
        const halves = halve(task.rect);
        if (!halves) break;
        this.uncut.push({ ...task, rect: halves[1] });
        task = { ...task, rect: halves[0] };
      }
    }
    this.uncutSamples -= samplesIn(task);
    return task;
  }

  private nextUncut(): Task | undefined {
    if (this.uncut.length === 0) {
      const first = this.firstPasses.next();
      if (!first.done) return first.value;
      this.uncut = this.laterPasses.reverse();
      this.laterPasses = [];
    }
    return this.uncut.pop();
  }

  private mostSamples(threads: number): number {
    const share = this.totalSamples / threads;
    const tapered = Math.min(share / TILES_A_THREAD.opening, (TAPER * this.uncutSamples) / threads);
    return Math.min(MOST_SAMPLES, Math.max(tapered, share / TILES_A_THREAD.closing, FEWEST_WORTHWHILE_SAMPLES));
  }

  /** Cells decide only the order of tiles, so they are kept to a few tiles each. */
  private cellSide(threads: number): number {
    let side = LARGEST_SIDE;
    while (side > SMALLEST_CELL_SIDE && side * side * this.plan.spp > 4 * this.mostSamples(threads)) side /= 2;
    return side;
  }
}
