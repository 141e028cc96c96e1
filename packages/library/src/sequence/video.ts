// A video is a sequence of PNG frames, which are kept so that it can resume, put through the system's ffmpeg.
import { execFile } from 'node:child_process';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { FilmError, replaceFile } from '@rayfabric/film';
import { OptionError } from '../errors.js';
import type { RenderOptions } from '../options.js';
import type { Sequence } from './sequence.js';

const FRAME_NAME = { pattern: '####.png', ffmpeg: '%04d.png' };
/** What every player takes: even sides, 4:2:0, and colours that say they are sRGB. */
const ENCODING = [
  ...['-vf', 'pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709', '-pix_fmt', 'yuv420p', '-crf', '16'],
  ...['-colorspace', 'bt709', '-color_primaries', 'bt709', '-color_trc', 'iec61966-2-1', '-movflags', '+faststart'],
];

const ffmpeg = (args: string[], options = {}): Promise<unknown> => promisify(execFile)('ffmpeg', args, options);

export const isVideo = (output: string): boolean => extname(output).toLowerCase() === '.mp4';

/** `shot.mp4` is made of `shot.frames/0001.png` and so on. */
export function framesOfVideo(output: string): string {
  return join(dirname(output), `${basename(output, extname(output))}.frames`, FRAME_NAME.pattern);
}

/** Throws now for whatever would stop the frames from becoming a video. */
export async function checkVideo(output: string, { transparent }: RenderOptions): Promise<void> {
  if (transparent) throw new OptionError(`${output}: MP4 cannot be transparent; use frames of PNG or EXR`);
  await ffmpeg(['-version']).catch(() => {
    throw new OptionError(
      `${output} needs ffmpeg, which is not on PATH. Install it, or render frames with -o f-####.png`,
    );
  });
}

export async function encodeVideo(
  output: string,
  { first, last, fps, pattern }: Sequence,
  signal?: AbortSignal,
): Promise<void> {
  const frames = ['-framerate', fps, '-start_number', first, '-i', FRAME_NAME.ffmpeg, '-frames:v', last - first + 1];
  await replaceFile(output, async (draft) => {
    const args = ['-nostdin', '-v', 'error', ...frames.map(String), ...ENCODING, '-f', 'mp4', `file:${resolve(draft)}`];
    await ffmpeg(args, { cwd: dirname(pattern), signal });
  }).catch((error) => {
    signal?.throwIfAborted();
    const reason = error.stderr?.trim().split('\n').at(-1) || error.message;
    throw new FilmError(
      'write-failed',
      `ffmpeg cannot make ${output}: ${reason}. The frames are in ${dirname(pattern)}`,
    );
  });
}
