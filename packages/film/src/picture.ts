export type Rgb = readonly [r: number, g: number, b: number];

export const RGBA = 4;

/** An image that is worked out a row at a time, so that a large frame is never held twice. */
export interface Picture {
  readonly width: number;
  readonly height: number;
  /** When false, every alpha is 1. */
  readonly hasAlpha: boolean;
  /** Fills `rgba` with row `y`, counted from the top. */
  readRow(y: number, rgba: Float32Array): void;
}

/** Changes, in place, the pixel that starts at `rgba[at]`. */
export type PixelStep = (rgba: Float32Array, at: number) => void;

export function mapPixels(source: Picture, step: PixelStep, hasAlpha = source.hasAlpha): Picture {
  return {
    width: source.width,
    height: source.height,
    hasAlpha,
    readRow(y, rgba) {
      source.readRow(y, rgba);
      for (let at = 0; at < rgba.length; at += RGBA) step(rgba, at);
    },
  };
}

/** Each row in turn, in one array that is reused. */
export function* rowsOf(picture: Picture, step = 1): Generator<Float32Array> {
  const rgba = new Float32Array(picture.width * RGBA);
  for (let y = 0; y < picture.height; y += step) {
    picture.readRow(y, rgba);
    yield rgba;
  }
}

export function toFloats(picture: Picture): Float32Array {
  const rowFloats = picture.width * RGBA;
  const rgba = new Float32Array(rowFloats * picture.height);
  for (let y = 0; y < picture.height; y++) picture.readRow(y, rgba.subarray(y * rowFloats, (y + 1) * rowFloats));
  return rgba;
}

/** Rounds values in 0..1 to whole numbers that span the depth, keeping the first `channels` of each pixel. */
export function quantize(picture: Picture, bitDepth: 8 | 16, channels: 3 | 4): Uint8Array | Uint16Array {
  const length = picture.width * picture.height * channels;
  const codes = bitDepth === 8 ? new Uint8Array(length) : new Uint16Array(length);
  const top = 2 ** bitDepth - 1;
  let to = 0;
  for (const rgba of rowsOf(picture)) {
    for (let at = 0; at < rgba.length; at += RGBA) {
      for (let c = 0; c < channels; c++) codes[to++] = saturate(rgba[at + c]) * top + 0.5;
    }
  }
  return codes;
}

/** Clamps to 0..1, and NaN to 0. */
export function saturate(value: number): number {
  return value > 0 ? Math.min(value, 1) : 0;
}
