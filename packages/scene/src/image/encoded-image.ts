import { checkLimit, LIMITS } from '../limits.js';
import { type DecodeOptions, openImageFile } from './decoders.js';
import type { BytePixels, OpenImage, Size } from './pixels.js';

/** Files are opened for their sizes one after another, so that only one is in memory. */
let sizing: Promise<unknown> = Promise.resolve();

/** A three.js texture's `image` that is read and decoded only if something drawn uses it. Its first row is its top. */
export class EncodedImage {
  readonly isEncodedImage = true;

  constructor(
    readonly name: string,
    private readonly read: () => Buffer | Promise<Buffer>,
    /** Rewrites the decoded rgba in place. */
    private readonly convert?: (rgba: Uint8Array) => void,
  ) {}

  /** Whether it holds linear floats. This must be known before the file is read, and so goes by its name. */
  get isFloat(): boolean {
    return /\.(exr|hdr)$/i.test(this.name);
  }

  /** The same picture, rewritten as it is decoded. */
  converted(convert: (rgba: Uint8Array) => void): EncodedImage {
    return new EncodedImage(this.name, this.read, convert);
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
      this.convert?.(pixels.data);
      return pixels;
    };
    return { width, height, decode };
  }
}

/** By a flag, since a scene module that imports `rayfabric` gets another copy of this class than the command has. */
export function isEncoded(image: unknown): image is EncodedImage {
  return (image as Partial<EncodedImage> | null | undefined)?.isEncodedImage === true;
}
