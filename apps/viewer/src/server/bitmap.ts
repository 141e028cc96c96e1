import sharp from 'sharp';
import type { PageLink } from './page-link.js';

/** How long a picture will be looked at, which decides how many bytes it deserves. */
export type Fidelity = 'moving' | 'refining' | 'final';

/** A picture that would hold a page's link for longer is sent smaller; a final one is sent whole, but with loss. */
const MAX_TRANSFER_MS: Record<Fidelity, number> = { moving: 60, refining: 250, final: 1000 };
const QUALITY: Record<Fidelity, number> = { moving: 70, refining: 85, final: 92 };
/** For noisy pictures, which compress worst. */
const LOSSY_BYTES_PER_PIXEL = 0.5;
const LOSSLESS_BYTES_PER_PIXEL = 2;
const MIN_PIXELS = 160 * 90;

/** sRGB rgba pixels, encoded at most once in each way that some page needs. */
export class Bitmap {
  private readonly encoded = new Map<string, Promise<Buffer>>();

  /** Leave `pixels` untouched from now on. */
  constructor(
    private readonly pixels: Uint8Array,
    readonly width: number,
    readonly height: number,
    readonly hasAlpha: boolean,
  ) {}

  /** The best image that suits the page's link. */
  encodeFor(page: PageLink, fidelity: Fidelity): Promise<Buffer> {
    const pixels = this.width * this.height;
    const fits = (bytes: number): boolean => page.transferMs(bytes) <= MAX_TRANSFER_MS[fidelity];
    if (fidelity === 'final') return fits(pixels * LOSSLESS_BYTES_PER_PIXEL) ? this.png() : this.lossy(fidelity);
    let divisor = 1;
    while (!fits((pixels / divisor ** 2) * LOSSY_BYTES_PER_PIXEL) && pixels / (divisor + 1) ** 2 >= MIN_PIXELS)
      divisor++;
    return this.lossy(fidelity, divisor);
  }

  png(): Promise<Buffer> {
    return this.once('png', (image) => image.png({ compressionLevel: 3, adaptiveFiltering: true }));
  }

  /** JPEG, or WebP if there is alpha. */
  lossy(fidelity: Fidelity, divisor = 1): Promise<Buffer> {
    const quality = QUALITY[fidelity];
    return this.once(`${quality}/${divisor}`, (image) => {
      if (divisor > 1) image.resize({ width: Math.ceil(this.width / divisor), kernel: 'linear' });
      return this.hasAlpha ? image.webp({ quality, effort: 0 }) : image.jpeg({ quality, optimiseCoding: false });
    });
  }

  private once(key: string, convert: (image: ReturnType<typeof sharp>) => ReturnType<typeof sharp>): Promise<Buffer> {
    const { width, height } = this;
    const image =
      this.encoded.get(key) ??
      convert(sharp(this.pixels, { raw: { width, height, channels: 4 }, limitInputPixels: false })).toBuffer();
    this.encoded.set(key, image);
    return image;
  }
}
