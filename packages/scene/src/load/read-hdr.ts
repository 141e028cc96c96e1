import { malformed, parsing } from '../errors.js';
import { decodeRadiance } from '../image/radiance.js';
import { checkLimit, LIMITS } from '../limits.js';
import { arrayBufferOf } from './files.js';

/** Linear rgba. With `flipY` the first row is the picture's top, as in three. */
interface FloatImage {
  width: number;
  height: number;
  data: Float32Array;
  flipY: boolean;
}

const EXR_MAGIC = 'v/1\x01';
const RADIANCE_MAGIC = '#?';
const HEADER_BYTES = 65_536;

export function isHighDynamicRange(bytes: Buffer): boolean {
  return [EXR_MAGIC, RADIANCE_MAGIC].some((magic) => bytes.toString('latin1', 0, magic.length) === magic);
}

export function readHighDynamicRange(path: string, bytes: Buffer): Promise<FloatImage> {
  const header = bytes.toString('latin1', 0, HEADER_BYTES);
  return header.startsWith(EXR_MAGIC)
    ? parsing(path, 'an EXR image', () => readExr(path, bytes, header))
    : parsing(path, 'a Radiance HDR image', () => readRadiance(path, bytes, header));
}

export function checkEnvironmentSize(path: string, width: number, height: number): void {
  if (!(width > 0 && height > 0)) throw malformed(path, 'its header gives no size that can be read');
  checkLimit(path, width * height, 'pixels', LIMITS.environmentPixels, 'Use a smaller version of the map');
}

async function readExr(path: string, bytes: Buffer, header: string): Promise<FloatImage> {
  const attribute = 'dataWindow\0box2i\0\x10\0\0\0';
  if (!header.includes(attribute)) throw new Error('no data window');
  const box = header.indexOf(attribute) + attribute.length;
  const [left, top, right, bottom] = [0, 4, 8, 12].map((offset) => bytes.readInt32LE(box + offset));
  checkEnvironmentSize(path, right - left + 1, bottom - top + 1);

  const [{ EXRLoader }, { FloatType }] = await Promise.all([
    import('three/addons/loaders/EXRLoader.js'),
    import('three'),
  ]);
  const { width, height, data } = new EXRLoader().setDataType(FloatType).parse(arrayBufferOf(bytes));
  return { width, height, data, flipY: false } as FloatImage;
}

function readRadiance(path: string, bytes: Buffer, header: string): FloatImage {
  const resolution = /^([-+])Y\s+(\d+)\s+\+X\s+(\d+)[ \r]*\n/m.exec(header);
  if (!resolution) throw new Error('no resolution line');
  const [line, sign, height, width] = resolution;
  const size = { width: Number(width), height: Number(height) };
  checkEnvironmentSize(path, size.width, size.height);
  return { ...size, data: decodeRadiance(bytes.subarray(resolution.index + line.length), size), flipY: sign === '-' };
}
