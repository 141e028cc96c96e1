import { setImmediate } from 'node:timers/promises';

export type Rgb = readonly [r: number, g: number, b: number];

export const RGBA = 4;
const PIXELS_A_TURN = 2 ** 15;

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

/** `step` changes a row in place. Each has a loop of its own, since a call for each pixel would take most of the time. */
export function mapRows(source: Picture, step: (rgba: Float32Array) => void, hasAlpha = source.hasAlpha): Picture {
  return {
    width: source.width,
    height: source.height,
    hasAlpha,
    readRow(y, rgba) {
      source.readRow(y, rgba);
      step(rgba);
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
  const codes = codesFor(picture, bitDepth, channels);
  quantizeRows(picture, codes, 0, picture.height);
  return codes;
}

/** The same, letting the event loop run every few milliseconds. */
export async function quantizeInTurns(
  picture: Picture,
  bitDepth: 8 | 16,
  channels: 3 | 4,
): Promise<Uint8Array | Uint16Array> {
  const codes = codesFor(picture, bitDepth, channels);
  const rows = Math.ceil(PIXELS_A_TURN / picture.width);
  for (let y = 0; y < picture.height; y += rows) {
    if (y > 0) await setImmediate();
    quantizeRows(picture, codes, y, Math.min(y + rows, picture.height));
  }
  return codes;
}

function codesFor({ width, height }: Picture, bitDepth: 8 | 16, channels: number): Uint8Array | Uint16Array {
  return new (bitDepth === 8 ? Uint8Array : Uint16Array)(width * height * channels);
}

function quantizeRows(picture: Picture, codes: Uint8Array | Uint16Array, from: number, end: number): void {
  const channels = codes.length / picture.width / picture.height;
  const top = 2 ** (8 * codes.BYTES_PER_ELEMENT) - 1;
  const rgba = new Float32Array(picture.width * RGBA);
  for (let y = from, to = from * picture.width * channels; y < end; y++) {
    picture.readRow(y, rgba);
    for (let at = 0; at < rgba.length; at += RGBA) {
      for (let c = 0; c < channels; c++) codes[to++] = saturate(rgba[at + c]) * top + 0.5;
    }
  }
}

/** Clamps to 0..1, and NaN to 0. */
export function saturate(value: number): number {
  return value > 0 ? Math.min(value, 1) : 0;
}
