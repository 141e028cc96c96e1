import type { Rect } from '@rayfabric/film';
import { Ratio } from './ratio.js';
import { areaOf, cellsFromCentre, evenRects, halve, type SampleCounts, sampleTotal } from './rects.js';
import { ASSUMED_SECONDS_PER_SAMPLE, type TileLimits, tileLimits } from './tile-size.js';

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
const MAX_SIDE = 128;
const MIN_CELL_SIDE = 16;
const RECENT_TILES = 200;

/**
 * The work of one frame that nobody holds yet. Tiles are cut only when asked for, so their size follows the fleet as it
 * grows, and shrinks with what is left. A pass over a rectangle is queued only once the pass
 * before it is in the frame, so passes merge in order and no result ever has to wait.
 */
export class TileQueue {
  /** A thread's time, over the tiles that are in the frame. */
  readonly secondsPerSample = new Ratio();
  /** Not yet in the frame. */
  unfinishedSamples: number;
  /** Not yet taken, later passes included. */
  untakenSamples: number;
  private uncutSamples: number;
  private readonly plan: FramePlan;
  private readonly typicalSecondsPerSample: number;
  private readonly recentSecondsPerSample = new Ratio(RECENT_TILES);
  private readonly firstPasses: Iterator<Task>;
  private laterPasses: Task[] = [];
  /** The next uncut tasks, last first. */
  private uncut: Task[] = [];
  private readonly cut: Task[] = [];

  constructor(plan: FramePlan, threads: number, secondsPerSample = ASSUMED_SECONDS_PER_SAMPLE) {
    this.plan = plan;
    this.typicalSecondsPerSample = secondsPerSample;
    this.unfinishedSamples = areaOf(plan.region) * plan.spp - (plan.done ? sampleTotal(plan.done) : 0);
    this.untakenSamples = this.uncutSamples = this.unfinishedSamples;
    this.firstPasses = this.listFirstPasses(plan.tile ?? this.cellSide(threads));
  }

  /** The task that `take` will give after `skip` others. Once looked at, a tile keeps its size. */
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
  finish(task: Task, seconds: number): boolean {
    for (const rate of [this.secondsPerSample, this.recentSecondsPerSample]) rate.add(seconds, samplesIn(task));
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
      const most = this.limits(threads);
      while (samplesIn(task) > most.samples || areaOf(task.rect) > most.pixels) {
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

  private limits(threads: number): TileLimits {
    const { region, spp } = this.plan;
    const typical = this.typicalSecondsPerSample;
    const secondsPerSample = { typical, recent: this.recentSecondsPerSample.value ?? typical };
    return tileLimits(areaOf(region), spp, this.uncutSamples, { threads, secondsPerSample });
  }

  /** Cells decide only the order of tiles, so they are kept to a few tiles each. */
  private cellSide(threads: number): number {
    let side = MAX_SIDE;
    while (side > MIN_CELL_SIDE && side * side * this.plan.spp > 4 * this.limits(threads).samples) side /= 2;
    return side;
  }
}
