import { totalmem } from 'node:os';
import { Frame, type Rect } from '@rayfabric/film';
import { channelCount, type RenderSettings } from '@rayfabric/tracer';
import { OptionError } from './errors.js';

/** A frame is one Float32Array, and Node 20's end at 2³² elements. */
const MAX_FRAME_BYTES = 4 * 2 ** 32;

const REMEDY = 'lower --size, or render it in parts with --region';

/** Refuses a frame that the coordinator could not hold: a float for each channel of a pixel, and its count of samples. */
export function checkFrameFits({ width, height }: { width: number; height: number }, settings: RenderSettings): void {
  const bytes = 4 * width * height * (channelCount(settings) + 1);
  const limit = Math.min(MAX_FRAME_BYTES, totalmem());
  if (bytes <= limit) return;
  const [needed, allowed] = [bytes, limit].map((size) => `${(size / 2 ** 30).toFixed(1)} GiB`);
  throw new OptionError(`a frame of ${width}x${height} needs ${needed}, and the limit here is ${allowed}; ${REMEDY}`);
}

export function allocateFrame(shape: Rect & { channels: number }): Frame {
  try {
    return new Frame(shape);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const problem = `there is no memory for a frame of ${shape.width}x${shape.height}`;
    throw new OptionError(`${problem}; see \`ulimit -d\` and the job's memory limit, ${REMEDY}`);
  }
}
