import assert from 'node:assert';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { findingsOf } from './analysis/findings.js';
import { withSpeedups } from './analysis/table.js';
import type { SweepOptions } from './options.js';
import { prepareFolder, saveFiles } from './output.js';
import { checkTileCounts, type Plan } from './plan.js';
import { type PreparedScene, regionOf } from './prepared-scene.js';
import { methodOf } from './report/method.js';
import { resultsCsv, resultsJson } from './report/rows.js';
import type { Sweep } from './report/sweep.js';
import { failure, isCompleted, type Result, secondsPerFrame } from './results.js';
import { chargesOf } from './run/charges.js';
import { Journal } from './run/journal.js';
import { measure } from './run/measure.js';
import { MAX_REPEATED_RUNS, withOtherSeeds, worthRepeating } from './run/other-seeds.js';
import { effortOf, replayAll } from './run/replay-pool.js';
import type { Settings } from './settings.js';

export const DEFAULT_REPEATS = 3;

/** Runs a plan and writes its report. After an abort or a kill, the same call carries on from the runs that finished. */
export async function runSweep(plan: Plan, options: SweepOptions): Promise<Sweep> {
  const { folder, signal, profile, prepared } = options;
  checkTileCounts(plan, profile?.frame ?? regionOf(prepared as PreparedScene));
  await prepareFolder(folder);
  const journal = new Journal(join(folder, 'unfinished.jsonl'), (run) => inputsOf(run, plan, options));
  try {
    await runRemaining(plan, options, journal);
    await repeatCloseRuns(plan, options, journal);
  } catch (error) {
    if (signal?.aborted && plan.runs.some((run) => journal.find(run))) await report(plan, options, journal);
    throw error;
  }
  const sweep = await report(plan, options, journal);
  journal.delete();
  return sweep;
}

function inputsOf(run: Settings, { frames, resident }: Plan, options: SweepOptions): unknown {
  const { profile, prepared, cluster, repeats } = options;
  if (run.transport === 'sim') return [frames, resident, profile?.source, profile?.frame, profile?.costs];
  const frame = prepared && [prepared.scene.manifest.root, prepared.settings, regionOf(prepared)];
  return [frames, frame, repeats, cluster?.listen, cluster?.localNodes, cluster?.threads];
}

async function runRemaining(plan: Plan, options: SweepOptions, journal: Journal): Promise<void> {
  const { profile, prepared, signal, threads = availableParallelism() } = options;
  const { cluster = {}, repeats = DEFAULT_REPEATS, onWaiting } = options;
  const remaining = plan.runs.filter((run) => !journal.find(run));
  let done = plan.runs.length - remaining.length;
  if (done > 0) options.onResume?.(done);
  const allEffort = effortOf(plan.runs);
  let effort = allEffort - effortOf(remaining);
  options.onProgress?.(done, plan.runs.length, effort / allEffort);
  const onResult = (result: Result): void => {
    journal.add(result);
    effort += effortOf([result.settings]);
    options.onProgress?.(++done, plan.runs.length, effort / allEffort);
  };

  // Real runs go one at a time, with the machine to themselves.
  for (const run of remaining.filter(({ transport }) => transport !== 'sim')) {
    assert(prepared, 'real runs need a prepared scene');
    // Its tiles are cut as those of its simulation are.
    const timed = { ...cluster, coordinatorTimes: profile && chargesOf(profile, run).coordinatorTimes };
    const measuring = measure(prepared, run, { cluster: timed, frames: plan.frames, repeats, signal, onWaiting });
    const result = await measuring.catch((error) => failure(run, error));
    signal?.throwIfAborted();
    onResult(result);
  }
  const simulated = remaining.filter(({ transport }) => transport === 'sim');
  if (simulated.length === 0) return;
  assert(profile, 'simulated runs need a profile');
  await replayAll(profile, simulated, { ...plan, threads, signal, onResult });
}

async function repeatCloseRuns(plan: Plan, options: SweepOptions, journal: Journal): Promise<void> {
  const { profile, signal, targetFps, threads = availableParallelism() } = options;
  const close = worthRepeating(findingsOf(resultsIn(plan, journal), targetFps)).slice(0, MAX_REPEATED_RUNS);
  const runs = close.flatMap(({ settings }) => withOtherSeeds(settings));
  if (!profile || runs.length === 0) return;
  options.onRepeating?.(close.length);
  await replayAll(profile, runs, { ...plan, threads, signal, onResult: (result) => journal.add(result) });
}

/** In the plan's order, each with the times that other seeds gave. */
function resultsIn({ runs }: Plan, journal: Journal): Result[] {
  const finished = runs.flatMap((run) => journal.find(run) ?? []);
  const withRepeats = (result: Result): Result => {
    const others = withOtherSeeds(result.settings).flatMap((run) => journal.find(run) ?? []);
    if (!isCompleted(result) || others.length === 0) return result;
    return { ...result, repeatSeconds: [result, ...others.filter(isCompleted)].map(secondsPerFrame) };
  };
  return withSpeedups(finished.map(withRepeats));
}

async function report(plan: Plan, options: SweepOptions, journal: Journal): Promise<Sweep> {
  const results = resultsIn(plan, journal);
  const method = methodOf(plan, options, results);
  const sweep = { results, findings: findingsOf(results, options.targetFps), method };
  await saveFiles(options.folder, { 'results.json': resultsJson(results), 'results.csv': resultsCsv(results) });
  const { sweepPage } = await import('./report/sweep-page.js');
  await saveFiles(options.folder, { 'report.html': sweepPage(sweep) });
  return sweep;
}
