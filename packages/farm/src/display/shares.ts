// Who draws which part of a display frame. No I/O happens here.
import type { EngineRecord } from '../coordinator/node-registry.js';
import { powerOf } from '../scheduler/state.js';

/** Enough that every share sees all of the picture. It is prime, so that the stripes seldom line up in columns. */
const PERIODS = 31;
/** In pixels. Each stripe is a work request, and a small frame is not worth so many. */
const MIN_PERIOD = 2053;
/** A lost share goes to so many engines: each new piece costs an order in every frame. */
const MAX_HEIRS = 8;
/** How much of an engine's speed each frame's measurement replaces. */
const LEARNING_RATE = 0.3;
/** No engine is believed to be slower than this part of what it declares, so that it keeps work to be measured by. */
const MIN_EFFICIENCY = 0.02;

/** The pixels from `start` to `end` of every period, and the engine that holds their sums. */
export interface Share {
  readonly start: number;
  readonly end: number;
  /** Absent once the engine, and so the sums, are lost. */
  engine: EngineRecord | undefined;
  samples: number;
}

export function periodsOf(pixels: number): { period: number; count: number } {
  const period = Math.max(Math.min(pixels, MIN_PERIOD), Math.ceil(pixels / PERIODS));
  return { period, count: Math.ceil(pixels / period) };
}

export interface Timing {
  engine: EngineRecord;
  /** Pixels × samples, and the thread time that they took. */
  samples: number;
  seconds: number;
}

/** Divides pixels among engines so that they finish together, by how fast each was in the last frames. */
export class Balancer {
  /** Each engine's speed against what it declares. The fleet's mean is about 1. */
  private readonly efficiencies = new Map<EngineRecord, number>();
  /** Those whose efficiency is more than a guess. */
  private readonly measured = new Set<EngineRecord>();

  speedOf(engine: EngineRecord): number {
    return powerOf(engine.info) * (this.efficiencies.get(engine) ?? 1);
  }

  totalSpeed(engines: Iterable<EngineRecord>): number {
    let total = 0;
    for (const engine of engines) total += this.speedOf(engine);
    return total;
  }

  divide({ start, end }: Pick<Share, 'start' | 'end'>, engines: readonly EngineRecord[]): Share[] {
    const total = this.totalSpeed(engines);
    const shares: Share[] = [];
    let [speed, from] = [0, start];
    for (const engine of engines) {
      speed += this.speedOf(engine);
      const to = start + Math.round(((end - start) * speed) / total);
      if (to > from) shares.push({ start: from, end: to, engine, samples: 0 });
      from = to;
    }
    return shares;
  }

  bequeath(lost: Share, engines: readonly EngineRecord[]): Share[] {
    return this.divide(lost, engines.toSorted((a, b) => this.speedOf(b) - this.speedOf(a)).slice(0, MAX_HEIRS));
  }

  /** Views differ in cost, so engines are compared only within a frame. */
  learn(timings: readonly Timing[]): void {
    const timed = timings.filter(({ samples, seconds }) => samples > 0 && seconds > 0);
    const rateOf = ({ engine, samples, seconds }: Timing): number => samples / seconds / engine.info.speed;
    const known = ({ engine }: Timing): number => this.efficiencies.get(engine) ?? 1;
    const unit =
      timed.reduce((sum, timing) => sum + rateOf(timing), 0) / timed.reduce((sum, timing) => sum + known(timing), 0);
    for (const timing of timed) {
      const rate = this.measured.has(timing.engine) ? LEARNING_RATE : 1;
      if (timed.length > 1) this.measured.add(timing.engine);
      this.believe(timing.engine, (1 - rate) * known(timing) + (rate * rateOf(timing)) / unit);
    }
  }

  /** The engine was given up on after taking this many times as long as it should. */
  slowBy(engine: EngineRecord, factor: number): void {
    this.measured.delete(engine);
    this.believe(engine, (this.efficiencies.get(engine) ?? 1) / factor);
  }

  private believe(engine: EngineRecord, efficiency: number): void {
    this.efficiencies.set(engine, Math.max(MIN_EFFICIENCY, efficiency));
  }
}
