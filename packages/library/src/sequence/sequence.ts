import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Instant } from '@rayfabric/scene';
import type { PackedScene } from '@rayfabric/tracer';
import type { CheckedOptions } from '../check-options.js';
import { OptionError } from '../errors.js';
import { checkOutputs, type Renderer } from '../renderer.js';
import { passPath, type RenderStatistics } from '../rendering.js';
import type { ScenePacker } from '../scene-packer.js';
import { framePath, hasFrameNumber } from './frame-path.js';
import { hasReceipt, writeReceipt } from './receipt.js';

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

  async function start(frame: number): Promise<void> {
    renderer.options.signal?.throwIfAborted();
    const file = framePath(sequence.pattern, frame);
    const files = [file, ...(renderer.options.passes ?? []).map((pass) => passPath(file, pass))];
    const packed = await packer.pack(instantOf(frame, sequence));
    const recipe = recipeOf(packed, renderer);
    if (await hasReceipt(files, recipe)) return onFrame({ frame, file });

    if (inFlight.length === FRAMES_IN_FLIGHT) await inFlight.shift();
    const finished = renderer.render(packed, file, signal).then(async ({ statistics }) => {
      await writeReceipt(files, recipe);
      onFrame({ frame, file, statistics });
    });
    inFlight.push(finished.catch(fail));
  }

  for (let frame = sequence.first; frame <= sequence.last && !signal.aborted; frame++) await start(frame).catch(fail);
  // Even after a failure: the frames in flight are saving their checkpoints.
  await Promise.all(inFlight);
  signal.throwIfAborted();
}

function instantOf(frame: number, { fps, turnFrames }: Sequence): Instant {
  return { seconds: (frame - 1) / fps, turns: turnFrames && (frame - 1) / turnFrames };
}

function recipeOf({ manifest }: PackedScene, { settings, look, options }: Renderer): object {
  const { region, tileFormat, denoise, bitDepth, quality } = options;
  const scene = { version: manifest.version, root: manifest.root };
  const { aovs: layers, transparentBackground, ...sampling } = settings;
  return {
    scene,
    settings: { ...sampling, layers, transparentBackground },
    region,
    tileFormat,
    denoise,
    look,
    bitDepth,
    quality,
  };
}
