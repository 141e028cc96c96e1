// Questions about a table of results that several findings and figures ask.
import { groupBy, minBy, unique } from '../collections.js';
import { type Completed, isCompleted, type Result, secondsPerFrame } from '../results.js';
import type { SettingName, Settings } from '../settings.js';

interface HasSettings {
  readonly settings: Settings;
}

/** The settings that take more than one value, in the order in which they first appear. */
export function variedIn(runs: readonly HasSettings[]): SettingName[] {
  const names = unique(runs.flatMap(({ settings }) => Object.keys(settings) as SettingName[]));
  return names.filter((name) => new Set(runs.flatMap(({ settings }) => settings[name] ?? [])).size > 1);
}

/** The numbers of nodes that were tried, fewest first. */
export function nodeCounts(runs: readonly HasSettings[]): number[] {
  return unique(runs.map(({ settings }) => settings.nodes)).sort((a, b) => a - b);
}

/** Groups the runs that agree in everything but `name`. */
export function alikeBut<Run extends HasSettings>(name: SettingName, runs: readonly Run[]): Run[][] {
  // Transports differ in which other settings they have at all.
  const isShared = (other: SettingName): boolean => runs.every(({ settings }) => settings[other] !== undefined);
  const others = variedIn(runs).filter((other) => other !== name && (name !== 'transport' || isShared(other)));
  return groupBy(runs, ({ settings }) => others.map((other) => settings[other]));
}

/** The fastest of the runs. If they all failed, the first. */
export function fastestOf<Run extends Result>(runs: readonly Run[]): Run {
  return minBy(runs, (run) => (isCompleted(run) ? secondsPerFrame(run) : Number.POSITIVE_INFINITY));
}

/** Measured runs, and then simulated ones. A simulation is no alternative to a real run, so the two never compete. */
export function byKind<Run extends Result>(runs: readonly Run[]): Run[][] {
  return groupBy(runs, (run) => run.simulated).sort(([a], [b]) => Number(a.simulated) - Number(b.simulated));
}

/** Sets each run's speed-up over the same settings on the fewest nodes, if the nodes were varied. */
export function withSpeedups(results: readonly Result[]): Result[] {
  const [fewest, ...more] = nodeCounts(results);
  const speedups = new Map<Completed, number>();
  for (const group of more.length > 0 ? alikeBut('nodes', results.filter(isCompleted)) : []) {
    const base = group.find(({ settings }) => settings.nodes === fewest);
    if (base) for (const run of group) speedups.set(run, secondsPerFrame(base) / secondsPerFrame(run));
  }
  return results.map((result) => (isCompleted(result) ? { ...result, speedup: speedups.get(result) } : result));
}
