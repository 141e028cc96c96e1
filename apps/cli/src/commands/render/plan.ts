// What a `render` command is to make. Some flags can be understood only once the scene has been read.

import { checkWritable } from '@rayfabric/film';
import {
  type CheckedOptions,
  changeOptions,
  checkOptions,
  checkOutputs,
  checkVideo,
  framesOfVideo,
  hasSavedSettings,
  isVideo,
  type OpenScene,
  prepareSequence,
  type RenderOptions,
  type Sequence,
  withSavedSettings,
} from '@rayfabric/library';
import { UsageError } from '../../usage-error.js';
import { needsNames, type Take, takesOf } from './batch.js';
import type { RenderFlags } from './flags.js';

/** A still or a sequence, whose outputs have been checked. */
export interface Task extends Take {
  options: CheckedOptions;
  sequence?: Sequence;
}

/** Keyframe times are single precision, so the last may be a little short of its frame. */
const FRAME_TOLERANCE = 1e-3;

const framesAsked = ({ frames, output }: RenderFlags): RenderFlags['frames'] =>
  frames ?? (isVideo(output) ? 'all' : undefined);

export function framingOf(flags: RenderFlags): 'turntable' | 'animation' | undefined {
  if (!framesAsked(flags)) return undefined;
  return flags.turntable || flags.turnFrames ? 'turntable' : 'animation';
}

export function checkFlags(flags: RenderFlags, { time, passes }: CheckedOptions): void {
  const { fps, shutter, turntable, turnFrames, frameOffset } = flags;
  if (framesAsked(flags)) {
    if (time !== undefined) throw new UsageError('--time is for a still; leave it out with --frames');
  } else if ((fps && !shutter && !passes?.includes('motion')) || turntable || turnFrames) {
    throw new UsageError('--fps and --turntable need --frames, such as --frames 1-120');
  } else if (frameOffset !== undefined) throw new UsageError('--frame-offset needs --frames; a still takes --time');
}

export function needsScene(file: string, flags: RenderFlags): boolean {
  return hasSavedSettings(file) || needsNames(flags) || framesAsked(flags) === 'all';
}

/** Give it the scene if `needsScene` says so. */
export async function planTasks(flags: RenderFlags, given: RenderOptions, scene?: OpenScene): Promise<Task[]> {
  const saved = await scene?.saved(given.signal);
  const common = saved ? withSavedSettings(given, saved.settings) : checkOptions(given);
  const asked = framesAsked(flags);
  const needsReading = needsNames(flags) || (asked === 'all' && !saved?.timeline);
  if (scene && needsReading) {
    const instant = { seconds: asked ? 0 : common.time };
    (await scene.shot({ ...common, output: undefined }, { instant, isDraft: true })).packed.release();
  }
  const reading = scene?.reading;
  const names = reading && {
    variants: reading.variants,
    cameras: reading.cameraSetup.cameras.map(({ names }) => names),
  };
  const frames = asked === 'all' ? allFrames(flags, common.fps, saved?.timeline, reading?.durationSeconds) : asked;

  const tasks: Task[] = [];
  for (const take of takesOf(flags, names)) {
    const { output } = take;
    const options = changeOptions(common, { ...take.choices, output });
    const sequence = frames && {
      ...frames,
      fps: options.fps,
      offset: flags.frameOffset,
      turnFrames: flags.turnFrames ?? (flags.turntable ? frames.last : undefined),
      pattern: isVideo(output) ? framesOfVideo(output) : output,
    };
    if (isVideo(output)) await checkVideo(output, options);
    await (sequence ? prepareSequence(sequence, options) : checkOutputs(output, options));
    if (isVideo(output)) await checkWritable(output);
    tasks.push({ ...take, options, sequence });
  }
  return tasks;
}

function allFrames(
  { frameOffset = 0, turnFrames }: RenderFlags,
  fps: number,
  timeline?: { first: number; last: number; fps: number },
  durationSeconds = 0,
): { first: number; last: number } {
  if (timeline) {
    const resampled = (frame: number): number => Math.round(1 + ((frame - 1) * fps) / timeline.fps);
    return { first: resampled(timeline.first), last: resampled(timeline.last) };
  }
  if (turnFrames) return { first: 1, last: turnFrames };
  if (!(durationSeconds > 0))
    throw new UsageError('the scene has no animation to take its length from; give --frames, such as --frames 120');
  return { first: 1, last: Math.max(1, 1 + Math.floor(durationSeconds * fps - frameOffset + FRAME_TOLERANCE)) };
}
