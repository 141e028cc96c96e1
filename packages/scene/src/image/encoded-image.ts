import { createHash } from 'node:crypto';
import { extname } from 'node:path';
import { checkLimit, LIMITS } from '../limits.js';
import { type DecodeOptions, openImageFile } from './decoders.js';
import type { BytePixels, OpenImage, Size } from './pixels.js';

interface Conversion {
  /** Tells it from any other. */
  key: string;
  /** In place. */
  rewrite(rgba: Uint8Array): void;
}

/** Files are opened for their sizes one after another, so that only one is in memory. */
let sizing: Promise<unknown> = Promise.resolve();

/** A three.js texture's `image` that is read and decoded only if something drawn uses it. Its first row is its top. */
export class EncodedImage {
  readonly isEncodedImage = true;

  constructor(
    readonly name: string,
    private readonly read: () => Buffer | Promise<Buffer>,
    private readonly convert?: Conversion,
  ) {}

  /** Whether it holds linear floats. This must be known before the file is read, and so goes by its name. */
  get isFloat(): boolean {
    return /\.(exr|hdr)$/i.test(this.name);
  }

  /** The same picture, rewritten as it is decoded. */
  converted(convert: Conversion): EncodedImage {
    return new EncodedImage(this.name, this.read, convert);
  }

  /** A name for its pixels, and an image that fails to open if the file no longer has them. */
  async pinned(): Promise<{ key: string; image: EncodedImage }> {
    const hashOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
    const hash = hashOf(await this.read());
    const read = async (): Promise<Buffer> => {
      const bytes = await this.read();
      if (hashOf(bytes) !== hash) throw new Error('it changed while the scene was open');
      return bytes;
    };
    const key = JSON.stringify([hash, extname(this.name).toLowerCase(), this.convert?.key]);
    return { key, image: new EncodedImage(this.name, read, this.convert) };
  }

  /** The file is read again for decoding, so that a scene's images are never all held in both forms. */
  async open(options: DecodeOptions = { encodeSrgb: false }): Promise<OpenImage> {
    const openFile = async (): Promise<OpenImage> => openImageFile(this.name, await this.read(), options);
    const sized = sizing.then(openFile).then(({ width, height }) => ({ width, height }));
    sizing = sized.catch(() => {});
    const { width, height } = await sized;
    const place = `texture "${this.name}", at ${width}x${height},`;
    checkLimit(place, width * height, 'pixels', LIMITS.imagePixels, 'Scale it down in an image editor');
    const decode = async (size?: Size): Promise<BytePixels> => {
      const pixels = await (await openFile()).decode(size);
      this.convert?.rewrite(pixels.data);
      return pixels;
    };
    return { width, height, decode };
  }
}

/** By a flag, since a scene module that imports `rayfabric` gets another copy of this class than the command has. */
export function isEncoded(image: unknown): image is EncodedImage {
  return (image as Partial<EncodedImage> | null | undefined)?.isEncodedImage === true;
}
