import { DamagedTexture, isPastLimit, messageOf } from '../errors.js';
import type { FlatImage } from '../flat-material.js';
import { normalsOfBumps } from '../image/bump.js';
import type { EncodedImage } from '../image/encoded-image.js';
import { flipRows, type OpenImage, type Size } from '../image/pixels.js';
import type { ImageSource } from '../image/texture-source.js';
import type { WarningListener } from '../options.js';

interface Conversion {
  flipY: boolean;
  encodeSrgb: boolean;
  /** Set for a bump map, which becomes a normal map. */
  bumpScale?: number;
}

const PREVIEW_SIDE = 1024;

/** One image's way to pixels, in two steps so that a scene too large is refused before anything is decoded. */
export class ImageJob {
  readonly opened: Promise<OpenImage | undefined>;
  glows = false;
  private image?: Promise<FlatImage | undefined>;

  constructor(
    readonly source: ImageSource,
    private readonly conversion: Conversion,
    private readonly maxSize: number,
    private readonly warn: WarningListener,
  ) {
    this.opened = source.open(conversion).catch((error) => this.giveUp(error));
  }

  /** The same image at every call, or undefined if it cannot be read. */
  flatImage(mayDefer: boolean): Promise<FlatImage | undefined> {
    const { encoded } = this.source;
    this.image ??= this.opened
      .then((open) => open && (mayDefer && encoded ? this.defer(open, encoded) : this.decode(open, this.maxSize)))
      .catch((error) => this.giveUp(error));
    return this.image;
  }

  private async decode(image: OpenImage, maxSize: number): Promise<FlatImage> {
    const { flipY, bumpScale } = this.conversion;
    const pixels = await image.decode(shrunk(image, maxSize));
    const upright = flipY ? flipRows(pixels) : pixels;
    const { width, height, data } = bumpScale === undefined ? upright : normalsOfBumps(upright, bumpScale);
    return { width, height, rgba: data };
  }

  private async defer(open: OpenImage, encoded: EncodedImage): Promise<FlatImage> {
    const { width, height } = shrunk(open, this.maxSize) ?? open;
    const { key, image } = await encoded.pinned();
    const decode = async (): Promise<Uint8Array> => {
      try {
        const decoded = await this.decode(await image.open(this.conversion), this.maxSize);
        if (decoded.width !== width || decoded.height !== height) throw new Error('its size is not what it was');
        return decoded.rgba;
      } catch (error) {
        this.image = Promise.resolve(this.giveUp(error));
        throw new DamagedTexture(`texture "${this.source.name}" cannot be decoded: ${messageOf(error)}`);
      }
    };
    const preview = this.glows ? await this.decode(open, Math.min(this.maxSize, PREVIEW_SIDE)) : undefined;
    const { versions } = (await import('sharp')).default;
    const deferred = { key: JSON.stringify([key, this.conversion, width, height, versions]), decode, preview };
    return { width, height, rgba: new Uint8Array(), deferred };
  }

  private giveUp(error: unknown): undefined {
    if (isPastLimit(error)) throw error;
    this.warn(`texture "${this.source.name}" is left out: ${messageOf(error)}`);
  }
}

/** The size that an image must shrink to, or undefined if it fits. */
export function shrunk({ width, height }: Size, maxSize: number): Size | undefined {
  const scale = maxSize / Math.max(width, height);
  return scale < 1
    ? { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) }
    : undefined;
}
