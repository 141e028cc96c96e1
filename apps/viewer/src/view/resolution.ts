/** What a frame of a moving camera should take: with encoding and decoding, some 25 pictures a second. */
const MOVING_FRAME_MS = 25;
/** The picture gets no coarser than this until a frame would take the longer time, and never coarser than the last. */
const COARSE = { width: 240, height: 135, frameMs: 150, fewestPixels: 80 * 45 };
/** While even a coarse picture is slow, paths are cut to each of these in turn. Most of the light comes in so few. */
const MAX_COARSE_FRAME_MS = 35;
const BOUNCE_LIMITS = [Infinity, 2, 1];
/** A limit is lifted only if the frame would be in time at this many times the cost. */
const COST_OF_MORE_BOUNCES = 2;
/** One slow frame, such as a node's first, counts as no more than this many times the usual. */
const MAX_SURPRISE = 2;
const LEARNING_RATE = 0.3;

export interface Size {
  width: number;
  height: number;
}

/** Chooses the size and the bounces of the frames of a moving camera, from what recent ones cost. */
export class MovingResolution {
  private msPerPixel = MOVING_FRAME_MS / (COARSE.width * COARSE.height);
  private limit = 0;

  /** Of a frame with one sample. */
  learn({ width, height }: Size, ms: number): void {
    const measured = Math.min(ms / (width * height), MAX_SURPRISE * this.msPerPixel);
    this.msPerPixel += LEARNING_RATE * (measured - this.msPerPixel);
    const coarseMs = this.msPerPixel * COARSE.width * COARSE.height;
    if (coarseMs > MAX_COARSE_FRAME_MS) this.limit = Math.min(this.limit + 1, BOUNCE_LIMITS.length - 1);
    else if (coarseMs * COST_OF_MORE_BOUNCES < MAX_COARSE_FRAME_MS) this.limit = Math.max(this.limit - 1, 0);
  }

  optionsFor({ width, height }: Size, bounces: number): Size & { bounces: number } {
    const msAt = (divisor: number): number => (this.msPerPixel * width * height) / divisor ** 2;
    const mayGoTo = (divisor: number): boolean =>
      msAt(divisor - 1) > COARSE.frameMs
        ? (width * height) / divisor ** 2 >= COARSE.fewestPixels
        : width / divisor >= COARSE.width && height / divisor >= COARSE.height;
    let divisor = 1;
    while (msAt(divisor) > MOVING_FRAME_MS && mayGoTo(divisor + 1)) divisor++;
    const size = { width: Math.ceil(width / divisor), height: Math.ceil(height / divisor) };
    return { ...size, bounces: Math.min(bounces, BOUNCE_LIMITS[this.limit]) };
  }
}
