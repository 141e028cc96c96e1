// A scan-line OpenEXR writer: half or full floats, ZIP compression. It streams a few rows at a time, where three.js's
// exporter holds several copies of the whole frame.
import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { deflateSync } from 'node:zlib';
import { toHalf } from './half.js';
import { type Picture, RGBA } from './picture.js';

export interface ExrChannel {
  name: string;
  picture: Picture;
  /** Which of the picture's r, g, b and a. */
  lane: number;
  isHalf: boolean;
}

export interface ExrImage {
  /** Their pictures are all of one size. */
  channels: readonly ExrChannel[];
  /** Where they lie in a larger image. */
  place?: { x: number; y: number; imageWidth: number; imageHeight: number };
  /** Text, or a matrix of 16 numbers. */
  attributes?: readonly [name: string, value: string | readonly number[]][];
}

const MAGIC = 20000630;
const VERSION = 2;
const HALF_PIXELS = 1;
const FLOAT_PIXELS = 2;
const ZIP_COMPRESSION = 3;
const ROWS_PER_BLOCK = 16;
const INCREASING_Y = 0;
/** The low bits of a path-traced float are noise, so trying harder saves next to nothing. */
const ZIP_LEVEL = 1;

export async function writeExr(path: string, image: ExrImage): Promise<void> {
  const file = await open(path, 'w');
  try {
    const { offsets, at } = await emit(image, (part) => file.appendFile(part));
    await file.write(offsets, 0, offsets.length, at);
  } finally {
    await file.close();
  }
}

export async function encodeExr(image: ExrImage): Promise<Buffer> {
  const parts: Buffer[] = [];
  await emit(image, (part) => setImmediate(parts.push(part)));
  return Buffer.concat(parts);
}

/** Gives `write` the file's parts in order. The table of offsets among them is complete only at the end. */
async function emit(
  image: ExrImage,
  write: (part: Buffer) => Promise<unknown>,
): Promise<{ offsets: Buffer; at: number }> {
  // The format orders channels by name.
  const channels = image.channels.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const { picture } = channels[0];
  const head = header({ ...image, channels });
  const offsets = Buffer.alloc(8 * Math.ceil(picture.height / ROWS_PER_BLOCK));
  await write(head);
  await write(offsets);
  let position = head.length + offsets.length;
  for (let y = 0; y < picture.height; y += ROWS_PER_BLOCK) {
    const data = compress(planarRows(channels, y));
    const block = Buffer.concat([ints((image.place?.y ?? 0) + y, data.length), data]);
    offsets.writeBigUInt64LE(BigInt(position), (8 * y) / ROWS_PER_BLOCK);
    await write(block);
    position += block.length;
  }
  return { offsets, at: head.length };
}

const ints = (...values: number[]): Buffer => Buffer.from(Int32Array.from(values).buffer);
const floats = (...values: number[]): Buffer => Buffer.from(Float32Array.from(values).buffer);
const text = (value: string): Buffer => Buffer.from(`${value}\0`);

function attribute(name: string, type: string, value: Buffer): Buffer {
  return Buffer.concat([text(name), text(type), ints(value.length), value]);
}

function header({ channels, place, attributes = [] }: ExrImage): Buffer {
  const { width, height } = channels[0].picture;
  const { x, y, imageWidth, imageHeight } = place ?? { x: 0, y: 0, imageWidth: width, imageHeight: height };
  const [flags, xSampling, ySampling] = [0, 1, 1];
  const channelList = channels.flatMap(({ name, isHalf }) => [
    text(name),
    ints(isHalf ? HALF_PIXELS : FLOAT_PIXELS, flags, xSampling, ySampling),
  ]);
  return Buffer.concat([
    ints(MAGIC, VERSION),
    attribute('channels', 'chlist', Buffer.concat([...channelList, text('')])),
    attribute('compression', 'compression', Buffer.of(ZIP_COMPRESSION)),
    attribute('dataWindow', 'box2i', ints(x, y, x + width - 1, y + height - 1)),
    attribute('displayWindow', 'box2i', ints(0, 0, imageWidth - 1, imageHeight - 1)),
    attribute('lineOrder', 'lineOrder', Buffer.of(INCREASING_Y)),
    attribute('pixelAspectRatio', 'float', floats(1)),
    attribute('screenWindowCenter', 'v2f', floats(0, 0)),
    attribute('screenWindowWidth', 'float', floats(1)),
    ...attributes.map(([name, value]) =>
      typeof value === 'string'
        ? attribute(name, 'string', Buffer.from(value))
        : attribute(name, 'm44f', floats(...value)),
    ),
    text(''),
  ]);
}

/** One block's rows, each holding all of one channel and then all of the next. */
function planarRows(channels: readonly ExrChannel[], firstRow: number): Uint8Array {
  const { width, height } = channels[0].picture;
  const rows = new Map(channels.map(({ picture }) => [picture, new Float32Array(width * RGBA)]));
  const planes: Uint8Array[] = [];
  for (let y = firstRow; y < Math.min(firstRow + ROWS_PER_BLOCK, height); y++) {
    for (const [picture, rgba] of rows) picture.readRow(y, rgba);
    for (const { picture, lane, isHalf } of channels) {
      const rgba = rows.get(picture) as Float32Array;
      const plane = isHalf ? new Uint16Array(width) : new Float32Array(width);
      if (isHalf) for (let x = 0; x < width; x++) plane[x] = toHalf(rgba[RGBA * x + lane]);
      else for (let x = 0; x < width; x++) plane[x] = rgba[RGBA * x + lane];
      planes.push(new Uint8Array(plane.buffer));
    }
  }
  return Buffer.concat(planes);
}

/** Even bytes then odd bytes, as differences, deflated. Readers take a block that is no shorter to be raw. */
function compress(raw: Uint8Array): Uint8Array {
  const half = raw.length / 2;
  const split = new Uint8Array(raw.length);
  for (let i = 0; i < half; i++) {
    split[i] = raw[2 * i];
    split[half + i] = raw[2 * i + 1];
  }
  for (let i = split.length - 1; i > 0; i--) split[i] += 128 - split[i - 1];
  const packed = deflateSync(split, { level: ZIP_LEVEL });
  return packed.length < raw.length ? packed : raw;
}
