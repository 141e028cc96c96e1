import { arrayBufferOf } from '../bytes.js';
import { SceneError } from '../errors.js';
import type { Size } from './pixels.js';

/** Where one attribute of the header lies: its name, its value, and the end of that. */
interface Attribute {
  start: number;
  value: number;
  end: number;
}

interface ExrHeader extends Size {
  channels: { name: string; layout: Buffer }[];
  channelList: Attribute;
  /** An attribute that every file has, and that decoding has no use for. */
  spare: Attribute;
}

const HEADER_START = 8;
const CHANNEL_LAYOUT_BYTES = 16;
/** What renderers call the layer that holds the finished picture. */
const MAIN_LAYER = /(^|\.)(combined|beauty|rgba?|colou?r|composite)\.$/i;

/** The header of a file's first part. */
export function readExrHeader(bytes: Buffer): ExrHeader {
  const afterText = (at: number): number => {
    const zero = bytes.indexOf(0, at);
    if (zero < 0) throw new Error('the header is truncated');
    return zero + 1;
  };
  const textAt = (at: number): string => bytes.toString('latin1', at, afterText(at) - 1);
  const attributes = new Map<string, Attribute>();
  for (let start = HEADER_START; bytes[start] !== 0; ) {
    const value = afterText(afterText(start)) + 4;
    const end = value + bytes.readUInt32LE(value - 4);
    attributes.set(textAt(start), { start, value, end });
    start = end;
  }
  const [box, channelList, spare] = ['dataWindow', 'channels', 'screenWindowWidth'].map((name) => {
    const attribute = attributes.get(name);
    if (!attribute) throw new Error(`it has no ${name}`);
    return attribute;
  });
  const channels: ExrHeader['channels'] = [];
  for (let at = channelList.value; bytes[at] !== 0; at = afterText(at) + CHANNEL_LAYOUT_BYTES) {
    channels.push({ name: textAt(at), layout: bytes.subarray(afterText(at), afterText(at) + CHANNEL_LAYOUT_BYTES) });
  }
  const [left, top, right, bottom] = [0, 4, 8, 12].map((offset) => bytes.readInt32LE(box.value + offset));
  return { width: right - left + 1, height: bottom - top + 1, channels, channelList, spare };
}

/** Linear rgba, from the bottom row up. */
export async function decodeExr(path: string, bytes: Buffer): Promise<Float32Array> {
  const [{ EXRLoader }, { FloatType }] = await Promise.all([
    import('three/addons/loaders/EXRLoader.js'),
    import('three'),
  ]);
  const header = readExrHeader(bytes);
  const names = header.channels.map(({ name }) => name);
  const isPlain = names.includes('Y') || ['R', 'G', 'B'].every((name) => names.includes(name));
  const plain = isPlain ? bytes : withLayerAsRgba(bytes, header, chooseLayer(path, names));
  return new EXRLoader().setDataType(FloatType).parse(arrayBufferOf(plain)).data as Float32Array;
}

/** The prefix, such as `View.Combined.`, of the channels that hold the picture. */
function chooseLayer(path: string, names: readonly string[]): string {
  const prefixes = new Set(names.map((name) => name.slice(0, name.lastIndexOf('.') + 1)));
  const has = (prefix: string, letter: string): boolean => names.some((name) => letterOf(name, prefix) === letter);
  const layers = [...prefixes].filter((prefix) => ['R', 'G', 'B'].every((letter) => has(prefix, letter)));
  const candidates = layers.length > 1 ? layers.filter((layer) => MAIN_LAYER.test(layer)) : layers;
  if (candidates.length === 1) return candidates[0];
  const problem =
    layers.length === 0
      ? `no layer with R, G and B: its channels are ${names.join(', ')}`
      : `several colour layers: ${layers.map((layer) => layer.slice(0, -1)).join(', ')}`;
  throw new SceneError('unknown-format', `${path} has ${problem}. Save the layer that you want as a plain RGB image.`);
}

/** R, G, B or A, for a channel of the layer that is one of those. */
function letterOf(name: string, layer: string): string | undefined {
  const suffix = name.startsWith(layer) ? name.slice(layer.length) : '';
  return /^(r(ed)?|g(reen)?|b(lue)?|a(lpha)?)$/i.test(suffix) ? suffix[0].toUpperCase() : undefined;
}

/**
 * A copy of the file with the layer's channels renamed R, G, B and A, the only names that EXRLoader knows. The file
 * holds offsets into itself, so the spare attribute's name grows by as much as the channels' names shrink.
 */
function withLayerAsRgba(bytes: Buffer, { channels, channelList, spare }: ExrHeader, layer: string): Buffer {
  const entries = channels.map(({ name, layout }) => [
    Buffer.from(`${letterOf(name, layer) ?? name}\0`, 'latin1'),
    layout,
  ]);
  const list = Buffer.concat([Buffer.alloc(4), ...entries.flat(), Buffer.alloc(1)]);
  list.writeUInt32LE(list.length - 4);
  const [from, to] = [channelList.value - 4, channelList.end];
  const padding = Buffer.alloc(to - from - list.length, '_');
  return Buffer.concat(
    spare.start < from
      ? [bytes.subarray(0, spare.start), padding, bytes.subarray(spare.start, from), list, bytes.subarray(to)]
      : [bytes.subarray(0, from), list, bytes.subarray(to, spare.start), padding, bytes.subarray(spare.start)],
  );
}
