import type { Sharp } from 'sharp';
import { LIMITS } from '../limits.js';
import { arrayBufferOf } from '../load/files.js';
import { type BytePixels, type OpenImage, type Pixels, type Size, toBytes } from './pixels.js';

const KTX2_MAGIC = 'KTX 20';

/** A three.js texture's `image` that is read and decoded only if something drawn uses it. Its first row is its top. */
export class EncodedImage {
  readonly isEncodedImage = true;

  constructor(
    readonly name: string,
    private readonly read: () => Buffer | Promise<Buffer>,
    /** Rewrites the decoded rgba in place. */
    private readonly convert?: (rgba: Uint8Array) => void,
  ) {}

  /** The same picture, rewritten as it is decoded. */
  converted(convert: (rgba: Uint8Array) => void): EncodedImage {
    return new EncodedImage(this.name, this.read, convert);
  }

  async open(): Promise<OpenImage> {
    const image = await openBytes(this.name, await this.read());
    const decode = async (size?: Size): Promise<Pixels> => {
      const pixels = await image.decode(size);
      this.convert?.(pixels.data as Uint8Array);
      return pixels;
    };
    return { ...image, decode };
  }
}

/** By a flag, since a scene module that imports `rayfabric` gets another copy of this class than the command has. */
export function isEncoded(image: unknown): image is EncodedImage {
  return (image as Partial<EncodedImage> | null | undefined)?.isEncodedImage === true;
}

async function openBytes(name: string, bytes: Buffer): Promise<OpenImage> {
  if (bytes.toString('latin1', 1, 1 + KTX2_MAGIC.length) === KTX2_MAGIC) {
    const { transcode, sizeOfKtx2 } = await import('./ktx2.js');
    return openLazily(sizeOfKtx2(bytes), () => transcode(bytes));
  }
  // TGA has no signature, and sharp does not read it.
  if (/\.tga$/i.test(name)) {
    const { TGALoader } = await import('three/addons/loaders/TGALoader.js');
    const size = { width: bytes.readUInt16LE(12), height: bytes.readUInt16LE(14) };
    return openLazily(size, async () => new TGALoader().parse(arrayBufferOf(bytes)) as BytePixels);
  }
  const { default: sharp } = await import('sharp');
  // glTF says to ignore an image's colour profile and orientation.
  const image = sharp(bytes, { ignoreIcc: true, failOn: 'error', limitInputPixels: LIMITS.imagePixels });
  const { width, height } = await image.metadata();
  return { width, height, decode: (size) => decodeWithSharp(image, size) };
}

/** Gives pixels from any other source the same scaling. */
export function openLazily({ width, height }: Size, pixels: () => Promise<Pixels>): OpenImage {
  const decode = async (size?: Size): Promise<Pixels> => {
    if (!size) return pixels();
    const { default: sharp } = await import('sharp');
    const { data } = toBytes(await pixels(), { encodeSrgb: false });
    return decodeWithSharp(sharp(data, { raw: { width, height, channels: 4 }, limitInputPixels: false }), size);
  };
  return { width, height, decode };
}

async function decodeWithSharp(image: Sharp, size?: Size): Promise<BytePixels> {
  if (size) image.resize({ ...size, fit: 'fill' });
  const { data, info } = await image.toColourspace('srgb').ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { width: info.width, height: info.height, data };
}
