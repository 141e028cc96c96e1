import { encodeImage, type Film, Frame, type Picture, type Rect } from '@rayfabric/film';
import { nodeColor } from './node-color.js';
import type { Snapshot } from './snapshot.js';

/** A larger frame is shown by every second or third pixel, so that watching costs the coordinator little. */
const MAX_SIDE = 1280;
const NOBODY = -1;
const FILL_OPACITY = 0.1;
const OUTLINE_OPACITY = 0.85;

/** A small copy of a frame in progress, and of who rendered it. */
export class Preview {
  private readonly step: number;
  private readonly small: Frame;
  private readonly owners: Int32Array;
  /** 1 on a tile's top and left edges. */
  private readonly outlines: Uint8Array;

  constructor(private readonly frame: Frame) {
    this.step = Math.ceil(Math.max(frame.width, frame.height) / MAX_SIDE);
    const width = Math.ceil(frame.width / this.step);
    const height = Math.ceil(frame.height / this.step);
    this.small = new Frame({ width, height, channels: frame.channels });
    this.owners = new Int32Array(width * height).fill(NOBODY);
    this.outlines = new Uint8Array(width * height);
    this.update(frame, NOBODY);
  }

  update(rect: Rect, nodeId: number): void {
    const { frame, small, step } = this;
    const [left, right] = [rect.x, rect.x + rect.width].map((x) => Math.ceil((x - frame.x) / step));
    const [top, bottom] = [rect.y, rect.y + rect.height].map((y) => Math.ceil((y - frame.y) / step));
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const from = step * (y * frame.width + x);
        const to = y * small.width + x;
        for (let c = 0; c < frame.channels; c++)
          small.sums[to * frame.channels + c] = frame.sums[from * frame.channels + c];
        small.samples[to] = frame.samples[from];
        this.owners[to] = nodeId;
        this.outlines[to] = x === left || y === top ? 1 : 0;
      }
    }
  }

  fewestSamples(): number {
    return this.small.samples.reduce((fewest, samples) => Math.min(fewest, samples));
  }

  async encode(develop: (frame: Frame) => Film): Promise<Snapshot['picture']> {
    const display = develop(this.small).display();
    const [image, owners] = await Promise.all([
      dataUrl(display, display.hasAlpha ? 'png' : 'jpeg'),
      dataUrl(this.ownerMap(), 'png'),
    ]);
    return { width: this.frame.width, height: this.frame.height, image, owners };
  }

  private ownerMap(): Picture {
    const { width, height } = this.small;
    const readRow = (y: number, rgba: Float32Array): void => {
      let color = nodeColor(NOBODY);
      for (let x = 0, pixel = y * width; x < width; x++, pixel++) {
        const owner = this.owners[pixel];
        if (x === 0 || owner !== this.owners[pixel - 1]) color = nodeColor(owner);
        for (let c = 0; c < 3; c++) rgba[4 * x + c] = color[c];
        rgba[4 * x + 3] = owner === NOBODY ? 0 : this.outlines[pixel] ? OUTLINE_OPACITY : FILL_OPACITY;
      }
    };
    return { width, height, hasAlpha: true, readRow };
  }
}

async function dataUrl(picture: Picture, format: 'png' | 'jpeg'): Promise<string> {
  return `data:image/${format};base64,${(await encodeImage(picture, format)).toString('base64')}`;
}
