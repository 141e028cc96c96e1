import { type Film, Frame, quantize, type Rect } from '@rayfabric/film';
import { nodeColor } from '../node-color.js';
import { Bitmap } from '../server/bitmap.js';

/** A larger frame is shown by every second or third pixel, so that watching costs the coordinator little. */
const MAX_SIDE = 1280;
const FILL_ALPHA = 20;
const OUTLINE_ALPHA = 170;

/** A small copy of a frame in progress, and of who rendered it. A new frame is drawn over the one before. */
export class Preview {
  /** The fewest that any pixel had, when the frame was last developed. */
  samplesPerPixel = 0;
  private readonly step: number;
  private readonly small: Frame;
  /** rgba, a word to a pixel. */
  private readonly owners: Uint32Array;

  constructor(public frame: Frame) {
    this.step = Math.ceil(Math.max(frame.width, frame.height) / MAX_SIDE);
    const width = Math.ceil(frame.width / this.step);
    const height = Math.ceil(frame.height / this.step);
    this.small = new Frame({ width, height, channels: frame.channels });
    this.owners = new Uint32Array(width * height);
  }

  /** Tints a tile in the node's colour, with a line along its top and left. */
  markOwner(rect: Rect, nodeId: number): void {
    const { frame, small, step } = this;
    const [left, right] = [rect.x, rect.x + rect.width].map((x) => Math.ceil((x - frame.x) / step));
    const [top, bottom] = [rect.y, rect.y + rect.height].map((y) => Math.ceil((y - frame.y) / step));
    const color = nodeColor(nodeId);
    const [fill, outline] = new Uint32Array(Uint8Array.of(...color, FILL_ALPHA, ...color, OUTLINE_ALPHA).buffer);
    for (let y = top; y < bottom && left < right; y++) {
      this.owners.fill(y === top ? outline : fill, y * small.width + left, y * small.width + right);
      this.owners[y * small.width + left] = outline;
    }
  }

  ownerMap(): Bitmap {
    return new Bitmap(new Uint8Array(this.owners.slice().buffer), this.small.width, this.small.height, true);
  }

  develop(filmOf: (frame: Frame) => Film): Bitmap {
    this.copyFrame();
    const display = filmOf(this.small).display();
    return new Bitmap(quantize(display, 8, 4) as Uint8Array, display.width, display.height, display.hasAlpha);
  }

  private copyFrame(): void {
    const { frame, small, step } = this;
    const { channels, sums, samples } = frame;
    let fewest = Infinity;
    for (let y = 0, to = 0; y < small.height; y++) {
      for (let x = 0; x < small.width; x++, to++) {
        const from = step * (y * frame.width + x);
        fewest = Math.min(fewest, samples[from]);
        if (samples[from] === 0) continue;
        for (let c = 0; c < channels; c++) small.sums[to * channels + c] = sums[from * channels + c];
        small.samples[to] = samples[from];
      }
    }
    this.samplesPerPixel = fewest;
  }
}
