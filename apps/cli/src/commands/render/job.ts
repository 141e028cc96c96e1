import { resolve } from 'node:path';
import type { Peers } from '@rayfabric/farm/launch';
import {
  Cluster,
  checkNotInputs,
  checkOptions,
  encodeVideo,
  isVideo,
  type OpenScene,
  Renderer,
  type RenderOptions,
  renderSequence,
} from '@rayfabric/library';
import type { Ending, JobWatcher } from '@rayfabric/viewer';
import { clusterOptionsOf } from '../../flags/cluster.js';
import { renderOptionsOf } from '../../flags/picture.js';
import { transportOptionsOf } from '../../flags/transport.js';
import { endingOf } from '../../live-page.js';
import { startedFarm } from '../../started-farm.js';
import { tell, warn } from '../../terminal/output.js';
import type { RenderFlags } from './flags.js';
import { checkFlags, framingOf, needsScene, planTasks, type Task } from './plan.js';
import { type FrameOutcome, followProgress, type Outcome } from './report.js';
import { startWatching } from './watch.js';

/** Everything from checking the outputs to saving the last frame. */
export async function runJob(file: string, flags: RenderFlags, signal: AbortSignal, ranks?: Peers): Promise<Outcome> {
  const warnings: string[] = [];
  const watch = Boolean(flags.watch || flags.watchAt);
  let watcher: JobWatcher | undefined;
  const given = optionsOf(flags, signal, (message) => {
    // The scene of a batch may be read several times.
    if (tasks && tasks.length > 1 && warnings.includes(message)) return;
    warnings.push(message);
    warn(message);
    watcher?.warn(message);
  });
  const options = checkOptions(given);
  checkFlags(flags, options);
  let tasks = needsScene(file, flags) ? undefined : await planTasks(flags, given);

  const cluster = new Cluster(options, ranks);
  let ending: Ending = { phase: 'finished' };
  try {
    const scene = cluster.openFile(file, options.onWarning, framingOf(flags));
    const startedMs = performance.now();
    tasks ??= await planTasks(flags, given, scene);
    const plannedMs = performance.now() - startedMs;
    let renderer = await Renderer.create(cluster, tasks[0].options);
    const farm = await startedFarm(cluster, flags, ranks !== undefined);
    const numbers = numbersOf(tasks);
    const progress = followProgress(farm, numbers ? numbers.last - numbers.first + 1 : 1);
    if (watch) watcher = await startWatching(file, flags, farm, () => renderer, numbers);
    for (const message of warnings) watcher?.warn(message);
    const frames: FrameOutcome[] = [];
    const readyMs = performance.now();
    let loadedMs: number | undefined;
    farm.once('frame', () => (loadedMs = performance.now()));
    for (const task of tasks) {
      if (task !== tasks[0]) renderer = await Renderer.create(cluster, task.options);
      const before = frames.length;
      await runTask(renderer, scene, task, (outcome) => {
        const index = before + (task.sequence ? (outcome.frame as number) - task.sequence.first : 0);
        frames[index] = { ...outcome, choices: task.choices, file: resolve(outcome.file) };
        if (!outcome.statistics) progress.skip();
        watcher?.frameDone({
          number: numbers && numbers.first + index,
          file: frames[index].file,
          skipped: !outcome.statistics,
        });
      });
    }
    progress.finish();
    loadedMs ??= performance.now();
    return {
      frames,
      videos: tasks.filter(({ output }) => isVideo(output)).map(({ output }) => resolve(output)),
      isBatch: tasks.length > 1,
      seconds: {
        load: (plannedMs + loadedMs - readyMs) / 1000,
        render: numbers ? (performance.now() - loadedMs) / 1000 : (frames[0].statistics?.seconds as number),
      },
      warnings,
      options: tasks[0].options,
      asksForFarm: options.nodes !== undefined || Object.keys(transportOptionsOf(flags)).length > 0,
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

/** All but those that each task of a batch chooses. */
function optionsOf(flags: RenderFlags, signal: AbortSignal, onWarning: (message: string) => void): RenderOptions {
  const { camera: _camera, variant: _variant, azimuth: _azimuth, ...picture } = renderOptionsOf(flags);
  const { output, resume, keepCheckpoint, multilayer, shutter, fps } = flags;
  return {
    progressive: Boolean(flags.watch || flags.watchAt),
    ...picture,
    ...clusterOptionsOf(flags),
    ...{ output, resume, keepCheckpoint, multilayer, shutter, fps },
    signal,
    onNotice: tell,
    onWarning,
  };
}

/** What progress is counted in: a sequence's own numbers, or a batch's pictures. Undefined for one still. */
function numbersOf(tasks: readonly Task[]): { first: number; last: number } | undefined {
  const [{ sequence }] = tasks;
  if (tasks.length === 1) return sequence && { first: sequence.first, last: sequence.last };
  return { first: 1, last: tasks.length * (sequence ? sequence.last - sequence.first + 1 : 1) };
}

async function runTask(
  renderer: Renderer,
  scene: OpenScene,
  { output, options, sequence }: Task,
  onFrame: (frame: FrameOutcome) => void,
): Promise<void> {
  if (!sequence) {
    const { statistics, camera, exposure } = await renderer.render(await scene.shot(options), { output });
    return onFrame({ file: output, statistics, camera, exposure });
  }
  await renderSequence(renderer, scene, sequence, onFrame);
  if (!isVideo(output)) return;
  checkNotInputs([output], scene.reading?.inputs ?? []);
  await encodeVideo(output, sequence, options.signal);
}
