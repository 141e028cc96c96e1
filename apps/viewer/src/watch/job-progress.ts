import { RateMeter } from './rate-meter.js';

/** Tiles arrive too unevenly for a shorter memory. */
const RATE_MEMORY_SECONDS = 4;
/** Long enough to span cheap and costly parts of a picture, and short enough to notice a node that comes or goes. */
const FORECAST_MEMORY_SECONDS = 20;

/** How far a still or an animation has got, and who did the work. Samples are pixels × samples a pixel. */
export class JobProgress {
  readonly nodes = new Map<number, { tiles: number; samples: number; meter: RateMeter }>();
  /** The samples done in each frame that has started and is not yet saved, by its number, oldest first. */
  readonly open = new Map<number, number>();
  savedFrames = 0;
  readonly skipped = new Set<number>();
  private readonly forecast = new RateMeter(FORECAST_MEMORY_SECONDS);
  private frameSamples = 1;
  private lastStarted: number;

  constructor(private readonly frames: { first: number; last: number }) {
    this.lastStarted = frames.first - 1;
  }

  /** Gives the frame's number: frames start in order, apart from those that are skipped. */
  start(doneSamples: number, totalSamples: number): number {
    do this.lastStarted++;
    while (this.skipped.has(this.lastStarted));
    this.frameSamples = totalSamples;
    this.open.set(this.lastStarted, doneSamples);
    return this.lastStarted;
  }

  addTile(frame: number, nodeId: number, samples: number, seconds: number): void {
    const node = this.nodes.get(nodeId) ?? { tiles: 0, samples: 0, meter: new RateMeter(RATE_MEMORY_SECONDS) };
    this.nodes.set(nodeId, node);
    node.tiles++;
    node.samples += samples;
    node.meter.add(samples, seconds);
    this.forecast.add(samples, seconds);
    this.open.set(frame, (this.open.get(frame) ?? 0) + samples);
  }

  save(frame: number): void {
    this.open.delete(frame);
    this.savedFrames++;
  }

  /** The oldest frame that still lacks samples. */
  get current(): number | undefined {
    return [...this.open].find(([, samples]) => samples < this.frameSamples)?.[0];
  }

  get fraction(): number {
    const open = [...this.open.values()].reduce((sum, samples) => sum + samples, 0);
    return (this.savedFrames + this.skipped.size + open / this.frameSamples) / this.frameCount;
  }

  secondsLeft(seconds: number): number | undefined {
    const rate = this.forecast.rate(seconds);
    return rate > 0 ? ((1 - this.fraction) * this.frameCount * this.frameSamples) / rate : undefined;
  }

  private get frameCount(): number {
    return this.frames.last - this.frames.first + 1;
  }
}
