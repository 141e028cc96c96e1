import { arrayBufferOf, hasSignature } from '../bytes.js';
import { isHighDynamicRange, readHighDynamicRange, sizeOfHighDynamicRange } from './high-dynamic-range.js';
import { type BytePixels, flipRows, type OpenImage, type Size, toBytes } from './pixels.js';
import { resample, toRgba } from './resample.js';

export interface DecodeOptions {
  /** Stores linear floats as sRGB bytes, in which colours do not band. */
  encodeSrgb: boolean;
}

const UNREAD_FORMATS = [
  ['DDS ', 'DDS'],
  ['8BPS', 'Photoshop'],
  ['\xabKTX 11', 'KTX 1'],
];

/** Reads an image file's header. It decodes to eight-bit rgba, top row first. */
export async function openImageFile(name: string, bytes: Buffer, options: DecodeOptions): Promise<OpenImage> {
  const unread = UNREAD_FORMATS.find(([signature]) => hasSignature(bytes, signature));
  if (unread) throw new Error(`${unread[1]} images cannot be read. Convert it to PNG`);
  if (hasSignature(bytes, '\xabKTX 20')) {
    const { transcode, sizeOfKtx2 } = await import('./ktx2.js');
    return openPixels(sizeOfKtx2(bytes), () => transcode(bytes));
  }
  if (isHighDynamicRange(bytes)) {
    return openPixels(sizeOfHighDynamicRange(bytes), async () => {
      const floats = await readHighDynamicRange(name, bytes);
      return floats.flipY ? toBytes(floats, options) : flipRows(toBytes(floats, options));
    });
  }
  if (hasSignature(bytes, 'BM')) {
    return openPixels({ width: bytes.readInt32LE(18), height: Math.abs(bytes.readInt32LE(22)) }, () =>
      decodeBmp(bytes),
    );
  }
  // TGA has no signature.
  if (/\.tga$/i.test(name)) {
    const { TGALoader } = await import('three/addons/loaders/TGALoader.js');
    const size = { width: bytes.readUInt16LE(12), height: bytes.readUInt16LE(14) };
    return openPixels(size, async () => toBytes(new TGALoader().parse(arrayBufferOf(bytes)) as BytePixels, options));
  }
  const { default: sharp } = await import('sharp');
  // glTF says to ignore an image's colour profile and orientation.
  const image = sharp(bytes, { ignoreIcc: true, failOn: 'error', limitInputPixels: false });
  const { width, height, depth } = await image.metadata();
  if (depth === 'float') return openPixels({ width, height }, async () => toBytes(await readFloatTiff(bytes), options));
  return { width, height, decode: (size) => (size ? resample(image, size) : toRgba(image)) };
}

/** Gives pixels that sharp did not decode the same scaling. */
export function openPixels({ width, height }: Size, pixels: () => Promise<BytePixels>): OpenImage {
  const decode = async (size?: Size): Promise<BytePixels> => {
    if (!size) return pixels();
    const { default: sharp } = await import('sharp');
    const { data } = await pixels();
    return resample(sharp(data, { raw: { width, height, channels: 4 }, limitInputPixels: false }), size);
  };
  return { width, height, decode };
}

export async function isFloatTiff(bytes: Buffer): Promise<boolean> {
  if (!hasSignature(bytes, 'II') && !hasSignature(bytes, 'MM')) return false;
  const { default: sharp } = await import('sharp');
  return (await sharp(bytes, { limitInputPixels: false }).metadata()).depth === 'float';
}

/** Its levels as they are stored, as rgba from the top row down. */
export async function readFloatTiff(bytes: Buffer): Promise<Size & { data: Float32Array }> {
  const { default: sharp } = await import('sharp');
  const image = sharp(bytes, { ignoreIcc: true, limitInputPixels: false });
  // Naming the space that it is already in, for the pipeline and the output, leaves the levels alone.
  const { space } = await image.metadata();
  image.pipelineColourspace(space).toColourspace(space).raw({ depth: 'float' });
  const { data: stored, info } = await image.toUint8Array();
  const { width, height, channels } = info;
  const levels = new Float32Array(stored.buffer, stored.byteOffset, stored.length / 4);
  const data = new Float32Array(4 * width * height);
  for (let pixel = 0, from = 0; pixel < width * height; pixel++, from += channels) {
    for (let channel = 0; channel < 3; channel++)
      data[4 * pixel + channel] = levels[from + (channels < 3 ? 0 : channel)];
    data[4 * pixel + 3] = channels % 2 === 0 ? levels[from + channels - 1] : 1;
  }
  return { width, height, data };
}

async function decodeBmp(bytes: Buffer): Promise<BytePixels> {
  const { decode } = await import('bmp-ts');
  const { width, height, data } = decode(bytes, { toRGBA: true, maxResolutionInMP: Number.POSITIVE_INFINITY });
  // A file without alpha decodes with an alpha of 0.
  let hasAlpha = false;
  for (let i = 3; i < data.length && !hasAlpha; i += 4) hasAlpha = data[i] > 0;
  if (!hasAlpha) for (let i = 3; i < data.length; i += 4) data[i] = 255;
  return { width, height, data };
}
