import type { Texture } from 'three';
import { type DecodeOptions, openPixels } from './decoders.js';
import { type EncodedImage, isEncoded } from './encoded-image.js';
import { channelsOf, type OpenImage, type Pixels, type Size, toBytes } from './pixels.js';

/** Whatever stands behind a three.js texture. */
export interface ImageSource {
  name: string;
  /** The same for textures that show the same image, as clones do. Names and URIs are not to be trusted for this. */
  identity: object;
  version: number;
  isFloat: boolean;
  /** Opens it as eight-bit rgba. Pixels in memory are copied at once, since their owner may change them. */
  open(options: DecodeOptions): Promise<OpenImage>;
  /** Set if it can be read again at any time. */
  encoded?: EncodedImage;
}

/** The canvas packages for Node all offer this much. */
interface Canvas extends Size {
  getContext(kind: '2d'): { getImageData(x: number, y: number, width: number, height: number): Pixels };
}

export function imageSourceOf(texture: Texture): ImageSource {
  const { image } = texture;
  if (isEncoded(image)) {
    return {
      name: image.name,
      identity: image,
      version: 0,
      isFloat: image.isFloat,
      open: (options) => image.open(options),
      encoded: image,
    };
  }
  return {
    name: texture.name || 'unnamed',
    identity: image ?? texture,
    version: texture.source.version,
    isFloat: ((image as Partial<Pixels> | null)?.data?.BYTES_PER_ELEMENT ?? 1) > 1,
    open: async (options) => {
      const pixels = pixelsOf(image);
      if (!pixels) throw new Error('its image is not a DataTexture, a canvas or a file from loadTexture');
      const bytes = toBytes(pixels, options);
      if (bytes.data.buffer === pixels.data.buffer) bytes.data = bytes.data.slice();
      return openPixels(bytes, async () => bytes);
    },
  };
}

/** The pixels in the `image` of a DataTexture or a CanvasTexture. */
export function pixelsOf(image: unknown): Pixels | undefined {
  const source = image as Partial<Pixels & Canvas> | null;
  if (!source?.width || !source.height) return undefined;
  const pixels = source.getContext?.('2d').getImageData(0, 0, source.width, source.height) ?? (source as Pixels);
  return ArrayBuffer.isView(pixels.data) && [1, 2, 3, 4].includes(channelsOf(pixels)) ? pixels : undefined;
}
