import { hasSignature } from '../bytes.js';
import { malformed, parsing } from '../errors.js';
import { checkLimit, LIMITS } from '../limits.js';
import { decodeExr, readExrHeader } from './exr.js';
import type { Size } from './pixels.js';
import { decodeRadiance, readRadianceHeader } from './radiance.js';

/** Linear rgba. With `flipY` the first row is the picture's top, as in three. */
export interface FloatImage extends Size {
  data: Float32Array;
  flipY: boolean;
}

const EXR_SIGNATURE = 'v/1\x01';
const RADIANCE_SIGNATURE = '#?';

export function isHighDynamicRange(bytes: Buffer): boolean {
  return hasSignature(bytes, EXR_SIGNATURE) || hasSignature(bytes, RADIANCE_SIGNATURE);
}

export function sizeOfHighDynamicRange(bytes: Buffer): Size {
  return hasSignature(bytes, EXR_SIGNATURE) ? readExrHeader(bytes) : readRadianceHeader(bytes);
}

/** Decodes an EXR or Radiance HDR file. */
export function readHighDynamicRange(path: string, bytes: Buffer): Promise<FloatImage> {
  const isExr = hasSignature(bytes, EXR_SIGNATURE);
  return parsing(path, isExr ? 'an EXR image' : 'a Radiance HDR image', async () => {
    const { width, height } = sizeOfHighDynamicRange(bytes);
    checkFloatImageSize(path, width, height);
    if (isExr) return { width, height, data: await decodeExr(path, bytes), flipY: false };
    const { length, topRowFirst } = readRadianceHeader(bytes);
    return { width, height, data: decodeRadiance(bytes.subarray(length), { width, height }), flipY: topRowFirst };
  });
}

export function checkFloatImageSize(path: string, width: number, height: number): void {
  if (!(width > 0 && height > 0)) throw malformed(path, 'its header gives no size that can be read');
  checkLimit(path, width * height, 'pixels', LIMITS.environmentPixels, 'Use a smaller version of the map');
}
