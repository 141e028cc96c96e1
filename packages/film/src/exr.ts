// A scan-line OpenEXR writer: 32-bit floats, ZIP compression. It streams a few rows at a time, where three.js's
// exporter holds several copies of the whole frame.
import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { deflateSync } from 'node:zlib';
import { type Picture, RGBA } from './picture.js';

const MAGIC = 20000630;
const VERSION = 2;
const FLOAT_PIXELS = 2;
const ZIP_COMPRESSION = 3;
const ROWS_PER_BLOCK = 16;
const INCREASING_Y = 0;
/** The low bits of a path-traced float are noise, so trying harder saves next to nothing. */
const ZIP_LEVEL = 1;

export async function writeExr(path: string, picture: Picture): Promise<void> {
  const file = await open(path, 'w');
  try {
    const { offsets, at } = await emit(picture, (part) => file.appendFile(part));
    await file.write(offsets, 0, offsets.length, at);
  } finally {
    await file.close();
  }
}

export async function encodeExr(picture: Picture): Promise<Buffer> {
  const parts: Buffer[] = [];
  await emit(picture, (part) => setImmediate(parts.push(part)));
  return Buffer.concat(parts);
}

/** Gives `write` the file's parts in order. The table of offsets among them is complete only at the end. */
async function emit(
  picture: Picture,
  write: (part: Buffer) => Promise<unknown>,
): Promise<{ offsets: Buffer; at: number }> {
  // The format orders channels by name.
  const channels = [...(picture.hasAlpha ? 'ABGR' : 'BGR')];
  const head = header(picture, channels);
  const offsets = Buffer.alloc(8 * Math.ceil(picture.height / ROWS_PER_BLOCK));
  await write(head);
  await write(offsets);
  let position = head.length + offsets.length;
  for (let y = 0; y < picture.height; y += ROWS_PER_BLOCK) {
    const data = compress(planarRows(picture, channels, y));
    const block = Buffer.concat([ints(y, data.length), data]);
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

function header({ width, height }: Picture, channels: readonly string[]): Buffer {
  const [flags, xSampling, ySampling] = [0, 1, 1];
  const channelList = channels.flatMap((name) => [text(name), ints(FLOAT_PIXELS, flags, xSampling, ySampling)]);
  const window = ints(0, 0, width - 1, height - 1);
  return Buffer.concat([
    ints(MAGIC, VERSION),
    attribute('channels', 'chlist', Buffer.concat([...channelList, text('')])),
    attribute('compression', 'compression', Buffer.of(ZIP_COMPRESSION)),
    attribute('dataWindow', 'box2i', window),
    attribute('displayWindow', 'box2i', window),
    attribute('lineOrder', 'lineOrder', Buffer.of(INCREASING_Y)),
    attribute('pixelAspectRatio', 'float', floats(1)),
    attribute('screenWindowCenter', 'v2f', floats(0, 0)),
    attribute('screenWindowWidth', 'float', floats(1)),
    text(''),
  ]);
}

/** One block's rows, each holding all of one channel and then all of the next. */
function planarRows(picture: Picture, channels: readonly string[], firstRow: number): Uint8Array {
  const endRow = Math.min(firstRow + ROWS_PER_BLOCK, picture.height);
  const planes = new Float32Array((endRow - firstRow) * channels.length * picture.width);
  const rgba = new Float32Array(picture.width * RGBA);
  let to = 0;
  for (let y = firstRow; y < endRow; y++) {
    picture.readRow(y, rgba);
    for (const channel of channels) {
      for (let at = 'RGBA'.indexOf(channel); at < rgba.length; at += RGBA) planes[to++] = rgba[at];
    }
  }
  return new Uint8Array(planes.buffer);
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
