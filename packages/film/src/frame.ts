import assert from 'node:assert';

/** Pixels of the whole image, counted from its top left corner. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The sums of the samples that have arrived for a rectangle of the image: all of it, or a region. */
export class Frame implements Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  readonly channels: number;
  /** Interleaved, top row first. Those of a pixel with no samples mean nothing. */
  readonly sums: Float32Array;
  /** How many samples each pixel's sums hold. */
  readonly samples: Uint32Array;

  constructor(shape: { x?: number; y?: number; width: number; height: number; channels: number }) {
    this.x = shape.x ?? 0;
    this.y = shape.y ?? 0;
    this.width = shape.width;
    this.height = shape.height;
    this.channels = shape.channels;
    this.sums = new Float32Array(this.width * this.height * this.channels);
    this.samples = new Uint32Array(this.width * this.height);
  }

  /** Replaces what a rectangle holds. */
  put(rect: Rect, sums: Float32Array, sampleCount: number): void {
    const rowFloats = rect.width * this.channels;
    assert(sums.length === rowFloats * rect.height, 'a tile does not fill its rectangle');
    for (let row = 0; row < rect.height; row++) {
      const pixel = this.firstPixel(rect, row);
      this.sums.set(sums.subarray(row * rowFloats, (row + 1) * rowFloats), pixel * this.channels);
      this.samples.fill(sampleCount, pixel, pixel + rect.width);
    }
  }

  /** A copy of a rectangle's sums. */
  read(rect: Rect): Float32Array {
    const rowFloats = rect.width * this.channels;
    const sums = new Float32Array(rowFloats * rect.height);
    for (let row = 0; row < rect.height; row++) {
      const from = this.firstPixel(rect, row) * this.channels;
      sums.set(this.sums.subarray(from, from + rowFloats), row * rowFloats);
    }
    return sums;
  }

  private firstPixel(rect: Rect, row: number): number {
    const x = rect.x - this.x;
    const y = rect.y - this.y;
    const inside = x >= 0 && y >= 0 && x + rect.width <= this.width && y + rect.height <= this.height;
    assert(inside, 'a tile lies outside the frame');
    return (y + row) * this.width + x;
  }
}
