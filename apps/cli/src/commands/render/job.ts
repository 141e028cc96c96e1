import { resolve } from 'node:path';
import type { Peers } from '@rayfabric/farm/launch';
import {
  type CheckedOptions,
  Cluster,
  checkOptions,
  checkOutputs,
  type OpenScene,
  prepareSequence,
  Renderer,
  renderSequence,
  type Sequence,
} from '@rayfabric/library';
import type { Ending, JobWatcher } from '@rayfabric/viewer';
import { clusterOptionsOf } from '../../flags/cluster.js';
import { renderOptionsOf } from '../../flags/picture.js';
import { transportOptionsOf } from '../../flags/transport.js';
import { endingOf } from '../../live-page.js';
import { startedFarm } from '../../started-farm.js';
import { tell, warn } from '../../terminal/output.js';
import { UsageError } from '../../usage-error.js';
import { DEFAULT_FPS, type RenderFlags } from './flags.js';
import { type FrameOutcome, followProgress, type Outcome } from './report.js';
import { startWatching } from './watch.js';

/** Everything from checking the outputs to saving the last frame. */
export async function runJob(file: string, flags: RenderFlags, signal: AbortSignal, ranks?: Peers): Promise<Outcome> {
  const warnings: string[] = [];
  const watch = Boolean(flags.watch || flags.watchAt);
  let watcher: JobWatcher | undefined;
  const options = checkOptions({
    progressive: watch,
    ...renderOptionsOf(flags),
    ...clusterOptionsOf(flags),
    output: flags.output,
    resume: flags.resume,
    keepCheckpoint: flags.keepCheckpoint,
    signal,
    onNotice: tell,
    onWarning(message) {
      warnings.push(message);
      warn(message);
      watcher?.warn(message);
    },
  });
  const sequence = sequenceOf(flags, options);
  await (sequence ? prepareSequence(sequence, options) : checkOutputs(flags.output, options));

  const cluster = new Cluster(options, ranks);
  let ending: Ending = { phase: 'finished' };
  try {
    const scene = cluster.openFile(
      file,
      options.onWarning,
      sequence && (sequence.turnFrames ? 'turntable' : 'animation'),
    );
    const renderer = await Renderer.create(cluster, options);
    const farm = await startedFarm(cluster, flags, ranks !== undefined);
    const progress = followProgress(farm, sequence ? sequence.last - sequence.first + 1 : 1);
    if (watch) watcher = await startWatching(file, flags, farm, renderer, sequence);
    for (const message of warnings) watcher?.warn(message);
    const frames: FrameOutcome[] = [];
    const onFrame = (outcome: FrameOutcome): void => {
      const { frame, statistics } = outcome;
      const path = resolve(outcome.file);
      frames[sequence ? (frame as number) - sequence.first : 0] = { ...outcome, file: path };
      if (!statistics) progress.skip();
      watcher?.frameDone({ number: frame, file: path, skipped: !statistics });
    };
    const startedMs = performance.now();
    let loadedMs: number | undefined;
    farm.once('frame', () => (loadedMs = performance.now()));
    await (sequence
      ? renderSequence(renderer, scene, sequence, onFrame)
      : renderStill(renderer, scene, flags.output, onFrame));
    progress.finish();
    loadedMs ??= performance.now();
    const render = sequence ? (performance.now() - loadedMs) / 1000 : (frames[0].statistics?.seconds as number);
    const asksForFarm = options.nodes !== undefined || Object.keys(transportOptionsOf(flags)).length > 0;
    return {
      frames,
      seconds: { load: (loadedMs - startedMs) / 1000, render },
      warnings,
      options,
      asksForFarm,
      ...farm.statistics(),
    };
  } catch (error) {
    ending = endingOf(error);
    throw error;
  } finally {
    await watcher?.close(ending);
    // SIGTERM is how a job is pre-empted, so its workers wait for the rerun.
    await cluster.close({ suspended: signal.reason?.signal === 'SIGTERM' });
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

async function renderStill(
  renderer: Renderer,
  scene: OpenScene,
  file: string,
  onFrame: (frame: FrameOutcome) => void,
): Promise<void> {
  const { statistics, camera, exposure } = await renderer.render(await scene.shot(renderer.options), { output: file });
  onFrame({ file, statistics, camera, exposure });
}
