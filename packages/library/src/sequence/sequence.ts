import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { removeAbandonedDrafts } from '@rayfabric/film';
import type { Instant } from '@rayfabric/scene';
import type { CheckedOptions } from '../check-options.js';
import { OptionError } from '../errors.js';
import { checkNotInputs, checkOutputs, outputFiles } from '../outputs.js';
import type { Renderer } from '../renderer.js';
import type { RenderStatistics } from '../rendering.js';
import type { ScenePacker } from '../scene-packer.js';
import { FinishedFrames } from './finished-frames.js';
import { framePath, hasFrameNumber } from './frame-path.js';
import { receiptFolder } from './receipt.js';

export interface Sequence {
  /** Frame 1 is at time 0. */
  first: number;
  last: number;
  fps: number;
  /** Frames in one full turn of a turntable. */
  turnFrames?: number;
  /** A file name whose last run of `#` takes the frame's number. */
  pattern: string;
}

export interface SequenceFrame {
  frame: number;
  file: string;
  /** Absent for a frame that was skipped, being finished already. */
  statistics?: RenderStatistics;
}

/** One frame keeps the farm busy while the last tiles of the one before come in and its file is written. */
const FRAMES_IN_FLIGHT = 2;

/** Makes the sequence's folder, and throws now for whatever would stop its frames from being saved. */
export async function prepareSequence({ first, last, pattern }: Sequence, options: CheckedOptions): Promise<void> {
  if (last > first && !hasFrameNumber(pattern)) {
    throw new OptionError(`with --frames, ${pattern} needs #### in its name where the frame's number goes`);
  }
  await mkdir(dirname(pattern), { recursive: true }).catch((error: Error) => {
    throw new OptionError(`cannot make the folder for ${pattern}: ${error.message}`);
  });
  await checkOutputs(framePath(pattern, first), options);
  await removeAbandonedDrafts(receiptFolder(pattern));
  if (options.resume !== undefined) checkResume(options.resume, pattern);
}

/** With frames, `--resume` adopts all that the folder holds, so it may name the folder or any of its stored work. */
function checkResume(resume: string, pattern: string): void {
  const folders = [dirname(pattern), receiptFolder(pattern)].map((folder) => resolve(folder));
  if (!existsSync(resume)) throw new OptionError(`--resume ${resume}: there is no such file`);
  if (folders.includes(resolve(resume)) || folders.includes(resolve(dirname(resume)))) return;
  throw new OptionError(`with --frames, --resume takes ${receiptFolder(pattern)} or a checkpoint beside the frames`);
}

export async function renderSequence(
  renderer: Renderer,
  packer: ScenePacker,
  sequence: Sequence,
  onFrame: (frame: SequenceFrame) => void,
): Promise<void> {
  const failure = new AbortController();
  const { signal } = failure;
  const fail = (error: unknown): void => failure.abort(error);
  const inFlight: Promise<void>[] = [];
  const resume = renderer.options.resume === undefined ? undefined : true;
  const finishedFrames = new FinishedFrames(renderer);
  const frames = Array.from({ length: sequence.last - sequence.first + 1 }, (_, index) => sequence.first + index);
  const files = frames.flatMap((frame) => outputFiles(framePath(sequence.pattern, frame), renderer.options));
  checkNotInputs(files, await packer.inputs());

  async function start(frame: number): Promise<void> {
    renderer.options.signal?.throwIfAborted();
    const file = framePath(sequence.pattern, frame);
    const packed = await packer.pack(instantOf(frame, sequence));
    if (await finishedFrames.isFinished(file, packed)) return onFrame({ frame, file });

    if (inFlight.length === FRAMES_IN_FLIGHT) await inFlight.shift();
    const finished = renderer
      .render(packed, { output: file, stop: signal, resume, save: finishedFrames.saver(file, packed) })
      .then(({ statistics }) => onFrame({ frame, file, statistics }));
    inFlight.push(finished.catch(fail));
  }

  for (const frame of frames) if (!signal.aborted) await start(frame).catch(fail);
  // Even after a failure: the frames in flight are saving their checkpoints.
  await Promise.all(inFlight);
  signal.throwIfAborted();
}

function instantOf(frame: number, { fps, turnFrames }: Sequence): Instant {
  return { seconds: (frame - 1) / fps, turns: turnFrames && (frame - 1) / turnFrames };
}
