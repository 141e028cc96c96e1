/** What a frame of a moving camera should take: with encoding and decoding, some 25 pictures a second. */
const MOVING_FRAME_MS = 25;
/** The picture gets no coarser than this until a frame would take the longer time, and never coarser than the last. */
const COARSE = { pixels: 240 * 135, frameMs: 100, fewestPixels: 80 * 45 };
const LEARNING_RATE = 0.3;

export interface Size {
  width: number;
  height: number;
}

/** Chooses the size of the frames of a moving camera, from what recent ones cost. */
export class MovingResolution {
  private msPerPixel: number | undefined;

  /** Of a frame with one sample. */
  learn({ width, height }: Size, ms: number): void {
    const measured = ms / (width * height);
    this.msPerPixel = (1 - LEARNING_RATE) * (this.msPerPixel ?? measured) + LEARNING_RATE * measured;
  }

  sizeFor({ width, height }: Size): Size {
    const { msPerPixel = MOVING_FRAME_MS / COARSE.pixels } = this;
    const floor = Math.max(COARSE.fewestPixels, Math.min(COARSE.pixels, COARSE.frameMs / msPerPixel));
    const pixelsAt = (divisor: number): number => (width * height) / divisor ** 2;
    let divisor = 1;
    while (pixelsAt(divisor) * msPerPixel > MOVING_FRAME_MS && pixelsAt(divisor + 1) >= floor) divisor++;
    return { width: Math.ceil(width / divisor), height: Math.ceil(height / divisor) };
  }
}
