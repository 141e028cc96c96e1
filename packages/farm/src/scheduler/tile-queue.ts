import type { Rect } from '@rayfabric/film';
import { type Lane, Lanes } from './lanes.js';
import { Ratio } from './ratio.js';
import {
  areaOf,
  cellsFromCentre,
  cellsInHilbertOrder,
  evenRects,
  halve,
  type SampleCounts,
  sampleTotal,
} from './rects.js';
import { ASSUMED_SECONDS_PER_SAMPLE, type Fleet, meanPower, type TileLimits, tileLimits } from './tile-size.js';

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
  /** A fixed side for tiles. Without it they are cut to suit each engine. */
  tile?: number;
  /** What a resumed frame already has. */
  done?: SampleCounts;
  /** Whether to keep each node's tiles near one another, or start all from the centre. Asked before the first is cut. */
  keepsTogether?(): boolean;
}

/** Pixels × samples: the measure of work before its cost is known. */
export const samplesIn = (task: Task): number => areaOf(task.rect) * (task.sampleEnd - task.sampleStart);

/** The side of the largest automatic tile, for one thread and for any engine. */
const MAX_SIDE = { thread: 128, engine: 512 };
const MIN_CELL_SIDE = 16;
const RECENT_TILES = 200;

/**
 * The work of one frame that nobody holds yet. A tile is cut only when an engine asks for one, so its size suits that
 * engine, follows the fleet as it grows, and shrinks with what is left. A pass over a rectangle is queued only once the
 * pass before it is in the frame, so passes merge in order and no result ever has to wait.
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
  private firstPasses: Generator<Task> | undefined;
  private chosenLanes: Lanes | undefined;

  constructor(plan: FramePlan, secondsPerSample = ASSUMED_SECONDS_PER_SAMPLE) {
    this.plan = plan;
    this.typicalSecondsPerSample = secondsPerSample;
    this.unfinishedSamples = areaOf(plan.region) * plan.spp - (plan.done ? sampleTotal(plan.done) : 0);
    this.untakenSamples = this.uncutSamples = this.unfinishedSamples;
  }

  /** The task that `take` will give after `skip` others, cut for the mean engine. Once looked at, it keeps its size. */
  peek(skip: number, fleet: Fleet): Task | undefined {
    const { all } = this.lanes;
    const [lane, place] = [all[skip % all.length], Math.floor(skip / all.length)];
    while (lane.cut.length <= place) {
      const task = this.cutNext(lane, fleet, meanPower(fleet));
      if (!task) return undefined;
      lane.cut.push(task);
    }
    return lane.cut[place];
  }

  /** The next task for an engine of this power, unless it is not `wanted`. */
  take(fleet: Fleet, power: number, wanted: (task: Task) => boolean = () => true, nodeId = 0): Task | undefined {
    const lane = this.lanes.of(nodeId);
    const fresh = lane.cut.length === 0 ? this.cutNext(lane, fleet, power) : undefined;
    const cut = fresh ? [fresh] : [lane, ...this.lanes.all].find((each) => each.cut.length > 0)?.cut;
    if (!cut) return undefined;
    if (wanted(cut[0])) {
      this.untakenSamples -= samplesIn(cut[0]);
      return cut.shift();
    }
    if (fresh) {
      lane.uncut.push(fresh);
      this.uncutSamples += samplesIn(fresh);
    }
    return undefined;
  }

  /** The task is in the frame. Returns whether that made a later pass available. */
  finish(task: Task, seconds: number, nodeId = 0): boolean {
    for (const rate of [this.secondsPerSample, this.recentSecondsPerSample]) rate.add(seconds, samplesIn(task));
    this.unfinishedSamples -= samplesIn(task);
    if (task.sampleEnd === this.plan.spp) return false;
    this.lanes.of(nodeId).laterPasses.push(this.passOver(task.rect, task.sampleEnd));
    return true;
  }

  private get lanes(): Lanes {
    this.chosenLanes ??= new Lanes(this.plan.keepsTogether?.() ?? false);
    return this.chosenLanes;
  }

  /** Each progressive pass doubles the samples. */
  private passOver(rect: Rect, sampleStart: number): Task {
    const { frameId, spp, progressive } = this.plan;
    const sampleEnd = progressive ? Math.min(Math.max(1, 2 * sampleStart), spp) : spp;
    return { frameId, rect, sampleStart, sampleEnd };
  }

  private *listFirstPasses(side: number): Generator<Task> {
    const { region, done, spp } = this.plan;
    for (const cell of (this.lanes.isOneForEachNode ? cellsInHilbertOrder : cellsFromCentre)(region, side)) {
      for (const { rect, samples } of done ? evenRects(done, cell) : [{ rect: cell, samples: 0 }]) {
        if (samples < spp) yield this.passOver(rect, samples);
      }
    }
  }

  private cutNext(lane: Lane, fleet: Fleet, power: number): Task | undefined {
    if (!this.firstPasses) {
      this.firstPasses = this.listFirstPasses(this.plan.tile ?? this.cellSide(fleet));
      // Lanes can share them out only if they are all there.
      if (this.lanes.isOneForEachNode) lane.uncut = [...this.firstPasses].reverse();
    }
    const limits = this.plan.tile === undefined ? this.limits(fleet, power) : undefined;
    const isTooLarge = (task: Task, times = 1): boolean =>
      limits !== undefined && (times * samplesIn(task) > limits.samples || times * areaOf(task.rect) > limits.pixels);
    // A strong engine leaves the offcuts of weak ones to them.
    const isWorthwhile = (task: Task): boolean => !limits || power <= meanPower(fleet) || isTooLarge(task, 4);
    let task = this.nextUncut(lane, this.firstPasses, isWorthwhile);
    while (task && isTooLarge(task)) {
      const halves = halve(task.rect);
      if (!halves) break;
      lane.uncut.push({ ...task, rect: halves[1] });
      task = { ...task, rect: halves[0] };
    }
    if (task) this.uncutSamples -= samplesIn(task);
    return task;
  }

  private nextUncut(lane: Lane, firstPasses: Iterator<Task>, isWorthwhile: (task: Task) => boolean): Task | undefined {
    const index = lane.uncut.findLastIndex(isWorthwhile);
    if (index >= 0) return lane.uncut.splice(index, 1)[0];
    const first = firstPasses.next();
    if (!first.done) return first.value;
    if (lane.uncut.length === 0) this.lanes.refill(lane);
    return lane.uncut.pop();
  }

  private limits(fleet: Fleet, power: number): TileLimits {
    const { region, spp } = this.plan;
    const typical = this.typicalSecondsPerSample;
    const secondsPerSample = { typical, recent: this.recentSecondsPerSample.value ?? typical };
    return tileLimits({ pixels: areaOf(region), spp, uncutSamples: this.uncutSamples, secondsPerSample }, fleet, power);
  }

  /** Cells decide only the order of tiles, so they are kept to a few tiles each. */
  private cellSide(fleet: Fleet): number {
    const power = meanPower(fleet);
    const maxSamples = 4 * this.limits(fleet, power).samples;
    const isTooLarge = (side: number): boolean =>
      side ** 2 > power * MAX_SIDE.thread ** 2 || side ** 2 * this.plan.spp > maxSamples;
    let side = MAX_SIDE.engine;
    while (side > MIN_CELL_SIDE && isTooLarge(side)) side /= 2;
    return side;
  }
}
