import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { removeAbandonedDrafts } from '@rayfabric/film';
import { frameOffsetHint } from '../blender-hints.js';
import type { CheckedOptions } from '../check-options.js';
import { OptionError } from '../errors.js';
import { checkNotInputs, checkOutputs, outputFiles } from '../outputs.js';
import type { Renderer } from '../renderer.js';
import type { Rendering, RenderStatistics } from '../rendering.js';
import type { OpenScene, Shot, ShotOptions } from '../scene/open-scene.js';
import type { Reading } from '../scene/scene-reader.js';
import { FinishedFrames } from './finished-frames.js';
import { framePath, hasFrameNumber } from './frame-path.js';
import { receiptFolder } from './receipt.js';

export interface Sequence {
  /** Frame 1 is at time 0. */
  first: number;
  last: number;
  fps: number;
  /** Frames by which the animation is ahead of that. */
  offset?: number;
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
  camera: Rendering['camera'];
  exposure: number;
}

/** One frame keeps the farm busy while the last tiles of the one before come in and its file is written. */
const FRAMES_IN_FLIGHT = 2;

/** Makes the sequence's folder, and throws now for whatever would stop its frames from being saved. */
export async function prepareSequence({ first, last, pattern }: Sequence, options: CheckedOptions): Promise<void> {
  if (last > first && !hasFrameNumber(pattern)) {
    throw new OptionError(`with --frames, ${pattern} needs #### in its name where the frame's number goes`);
  }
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
  scene: OpenScene,
  sequence: Sequence,
  onFrame: (frame: SequenceFrame) => void,
): Promise<void> {
  const { options } = renderer;
  const failure = new AbortController();
  const { signal } = failure;
  const fail = (error: unknown): void => failure.abort(error);
  const inFlight: Promise<void>[] = [];
  const resume = options.resume === undefined ? undefined : true;
  const finishedFrames = new FinishedFrames(renderer);
  const frames = Array.from({ length: sequence.last - sequence.first + 1 }, (_, index) => sequence.first + index);
  const files = frames.flatMap((frame) => outputFiles(framePath(sequence.pattern, frame), options));
  const exposure = await settleAtFirstFrame(renderer, scene, sequence, files);

  async function start(frame: number): Promise<void> {
    const file = framePath(sequence.pattern, frame);
    const shot = await shotInRoom(renderer, scene, options, frameOf(frame, sequence), inFlight);
    const done = { frame, file, camera: shot.summary, exposure };
    if (await finishedFrames.isFinished(file, shot)) {
      shot.packed.release();
      return onFrame(done);
    }
    if (inFlight.length === FRAMES_IN_FLIGHT) await inFlight.shift();
    const finished = renderer
      .render(shot, { output: file, stop: signal, resume, save: finishedFrames.saver(file, shot) })
      .then((rendering) => {
        onFrame({ ...done, statistics: rendering.statistics });
        // A progressive frame may still be on show.
        if (!options.progressive) rendering.release();
      });
    inFlight.push(finished.catch(fail));
  }

  for (const frame of frames) if (!signal.aborted) await start(frame).catch(fail);
  // Even after a failure: the frames in flight are saving their checkpoints.
  await Promise.all(inFlight);
  signal.throwIfAborted();
}

/** Earlier frames hold their versions of whatever moves, and make room only when they must. */
function shotInRoom(
  renderer: Renderer,
  scene: OpenScene,
  options: CheckedOptions,
  how: ShotOptions,
  inFlight: Promise<void>[],
): Promise<Shot> {
  const take = (): Promise<Shot> => scene.shot(options, how);
  const releaseFrames = async (): Promise<void> => {
    await Promise.all(inFlight.splice(0));
    await (await renderer.cluster.farm).dropUnusedScenes();
  };
  const after = (makeRoom: () => unknown) => async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'out-of-memory') throw error;
    await makeRoom();
    return take();
  };
  return take()
    .catch(after(releaseFrames))
    .catch(after(() => scene.forget()));
}

/** The lighting and the exposure are chosen at frame 1, so that jobs which share out the frames agree. Gives the exposure. */
async function settleAtFirstFrame(
  renderer: Renderer,
  scene: OpenScene,
  sequence: Sequence,
  files: string[],
): Promise<number> {
  const { options } = renderer;
  const shot = await shotInRoom(
    renderer,
    scene,
    { ...options, output: undefined, shutter: undefined },
    frameOf(1, sequence),
    [],
  );
  const { isBlenderExport, firstKeySeconds } = scene.reading as Reading;
  const hint = isBlenderExport && sequence.offset === undefined && frameOffsetHint(firstKeySeconds, sequence.fps);
  if (hint) options.onWarning(hint);
  try {
    checkNotInputs(files, shot.inputs);
    const exposure = options.exposure === 'auto' ? await renderer.meter(shot, options.signal) : options.exposure;
    renderer.look = { ...renderer.look, exposure };
    return exposure;
  } finally {
    shot.packed.release();
  }
}

function frameOf(frame: number, { fps, offset = 0, turnFrames }: Sequence): ShotOptions {
  const instant = { seconds: (frame - 1 + offset) / fps, turns: turnFrames && (frame - 1) / turnFrames };
  return { instant, turnsPerFrame: turnFrames && 1 / turnFrames };
}
