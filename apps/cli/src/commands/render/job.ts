import { resolve } from 'node:path';
import {
  type CheckedOptions,
  checkOptions,
  checkOutputs,
  prepareSequence,
  Renderer,
  renderSequence,
  type Sequence,
} from '@rayfabric/library';
import type { Ending, JobWatcher } from '@rayfabric/viewer';
import { renderOptionsOf } from '../../flags/picture.js';
import { tlsOf } from '../../flags/tls.js';
import { idleFlags } from '../../flags/transport.js';
import { endingOf } from '../../live-page.js';
import { warn } from '../../terminal/output.js';
import { UsageError } from '../../usage-error.js';
import { DEFAULT_FPS, type RenderFlags } from './flags.js';
import type { Launcher } from './launcher.js';
import { type FrameOutcome, followProgress, type Outcome } from './report.js';
import { startWatching } from './watch.js';

/** Everything from checking the outputs to saving the last frame. */
export async function runJob(
  scene: string,
  flags: RenderFlags,
  launcher: Launcher,
  interrupted: AbortSignal,
): Promise<Outcome> {
  const failure = new AbortController();
  const warnings: string[] = [];
  const watch = Boolean(flags.watch || flags.watchAt);
  let watcher: JobWatcher | undefined;
  const options = checkOptions({
    progressive: watch,
    ...renderOptionsOf(flags),
    ...launcher.options,
    output: flags.output,
    resume: flags.resume,
    keepCheckpoint: flags.keepCheckpoint,
    tls: tlsOf(flags),
    waitSeconds: flags.wait,
    leaseSeconds: flags.lease,
    signal: AbortSignal.any([interrupted, failure.signal]),
    onWarning(message) {
      warnings.push(message);
      warn(message);
      watcher?.warn(message);
    },
  });
  const sequence = sequenceOf(flags, options);
  await (sequence ? prepareSequence(sequence, options) : checkOutputs(flags.output, options));

  const renderer = await Renderer.open(options, launcher);
  let ending: Ending = { phase: 'finished' };
  try {
    const transport = renderer.farm.statistics().transport.name;
    for (const name of idleFlags(flags, transport)) options.onWarning(`${name} has no effect on ${transport}`);
    const progress = followProgress(
      renderer.farm,
      sequence ? sequence.last - sequence.first + 1 : 1,
      Boolean(options.listen),
    );
    if (watch) watcher = await startWatching(scene, flags, renderer, sequence);
    for (const message of warnings) watcher?.warn(message);
    const onFrame = ({ frame, file, statistics }: FrameOutcome): void => {
      if (!statistics) progress.skip();
      watcher?.frameDone({ number: frame, file, skipped: !statistics });
    };
    await launcher.start(renderer.farm, (reason) => failure.abort(reason));
    const { frames, seconds } = sequence
      ? await renderFrames(scene, renderer, sequence, onFrame)
      : await renderStill(scene, renderer, flags.output);
    if (!sequence) onFrame(frames[0]);
    progress.finish();
    return { frames, seconds, warnings, ...renderer.farm.statistics() };
  } catch (error) {
    ending = endingOf(error);
    throw error;
  } finally {
    await watcher?.close(ending);
    // SIGTERM is how a job is pre-empted, so its workers wait for the rerun.
    await renderer.close({ suspended: interrupted.reason?.signal === 'SIGTERM' });
    await launcher.stop?.();
  }
}

function sequenceOf(
  { frames, fps, turntable, turnFrames, output }: RenderFlags,
  { time }: CheckedOptions,
): Sequence | undefined {
  if (!frames) {
    if (fps || turntable || turnFrames)
      throw new UsageError('--fps and --turntable need --frames, such as --frames 1-120');
    return undefined;
  }
  if (time !== undefined) throw new UsageError('--time is for a still; leave it out with --frames');
  return {
    ...frames,
    fps: fps ?? DEFAULT_FPS,
    turnFrames: turnFrames ?? (turntable ? frames.last : undefined),
    pattern: output,
  };
}

type Rendered = Pick<Outcome, 'frames' | 'seconds'>;

const secondsSince = (ms: number): number => (performance.now() - ms) / 1000;

async function renderStill(scene: string, renderer: Renderer, output: string): Promise<Rendered> {
  const startedMs = performance.now();
  const packed = await (await renderer.load(scene)).pack({ seconds: renderer.options.time });
  const load = secondsSince(startedMs);
  const { statistics } = await renderer.render(packed, { output });
  return { frames: [{ file: resolve(output), statistics }], seconds: { load, render: statistics.seconds } };
}

async function renderFrames(
  scene: string,
  renderer: Renderer,
  sequence: Sequence,
  onFrame: (frame: FrameOutcome) => void,
): Promise<Rendered> {
  const startedMs = performance.now();
  const packer = await renderer.load(scene, sequence.turnFrames ? 'turntable' : 'animation');
  const load = secondsSince(startedMs);
  const frames: FrameOutcome[] = [];
  await renderSequence(renderer, packer, sequence, ({ frame, file, statistics }) => {
    frames[frame - sequence.first] = { frame, file: resolve(file), statistics };
    onFrame(frames[frame - sequence.first]);
  });
  return { frames, seconds: { load, render: secondsSince(startedMs) - load } };
}
