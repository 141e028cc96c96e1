import type { Completed } from '../results.js';
import { powerOf, type SettingName, type Settings } from '../settings.js';

/** Smaller changes come and go with the order in which the last tiles happen to fall. */
export const NOTICEABLE = 1.02;
/** The longer a frame's tail, the more is left to that luck; but never more than this. */
const MAX_LUCK = 1.1;
/** A coordinator that spends this share of its time on messages serves them late, and their order decides much. */
const SWAMPED = 0.75;

/** Runs that differ in one setting and nothing else. */
export interface Comparison {
  readonly best: Completed;
  readonly worst: Completed;
  readonly runs: readonly Completed[];
  /** The worst's quantity over the best's. */
  readonly ratio: number;
}

export interface Effect {
  readonly name: SettingName;
  readonly comparisons: readonly Comparison[];
  /** The comparison in which the setting matters most. */
  readonly largest: Comparison;
  readonly matters: boolean;
  /** The most nodes up to which it makes no difference, if it makes one on more. */
  readonly harmlessUpTo?: number;
}

/** Something of which less is better. */
export type Quantity = (run: Completed) => number;

/** With overlapping frames a frame's latency may rise as the rate does, and the rate is what is being bought. */
export const secondsPerFrame: Quantity = ({ pace, settings, frameSeconds }) =>
  pace && (settings.framesInFlight ?? 1) > 1 ? 1 / pace.framesPerSecond : frameSeconds;

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = JSON.stringify([keyOf(item)]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return [...groups.values()];
}

/** The first of the items that score least. There must be one. */
export function least<T>(items: readonly T[], score: (item: T) => number): T {
  return items.reduce((best, item) => (score(item) < score(best) ? item : best));
}

/** The settings that take more than one value, in the order in which they first appear. */
export function variedIn(runs: readonly { settings: Settings }[]): SettingName[] {
  const names = new Set(runs.flatMap(({ settings }) => Object.keys(settings) as SettingName[]));
  const valuesOf = (name: SettingName): unknown[] => runs.flatMap(({ settings }) => settings[name] ?? []);
  return [...names].filter((name) => new Set(valuesOf(name)).size > 1);
}

/** The numbers of nodes that were tried, fewest first. */
export function nodeCounts(runs: readonly Completed[]): number[] {
  return [...new Set(runs.map(({ settings }) => settings.nodes))].sort((a, b) => a - b);
}

/** Groups the runs that agree in everything but `name`. */
function alikeBut(name: SettingName, runs: readonly Completed[]): Completed[][] {
  // Transports differ in which other settings they have at all.
  const others = variedIn(runs).filter(
    (other) => other !== name && (name !== 'transport' || runs.every(({ settings }) => settings[other] !== undefined)),
  );
  return groupBy(runs, ({ settings }) => others.map((other) => settings[other]));
}

/** What each varied setting but the number of nodes does to a quantity, the strongest first. */
export function effectsOn(runs: readonly Completed[], quantity: Quantity = secondsPerFrame): Effect[] {
  return variedIn(runs)
    .filter((name) => name !== 'nodes')
    .flatMap((name) => {
      const comparisons = alikeBut(name, runs)
        .filter((group) => variedIn(group).includes(name))
        .map((group) => compare(group, quantity));
      if (comparisons.length === 0) return [];
      const significant = comparisons.filter(isSignificant);
      const largest = least(significant.length > 0 ? significant : comparisons, ({ ratio }) => -ratio);
      const nodesIn = (some: Comparison[]): number[] => nodeCounts(some.map(({ best }) => best));
      const [fewestThatTell] = nodesIn(significant);
      const harmlessUpTo = nodesIn(comparisons).findLast((nodes) => nodes < fewestThatTell);
      return [{ name, comparisons, largest, matters: significant.length > 0, harmlessUpTo }];
    })
    .sort((a, b) => Number(b.matters) - Number(a.matters) || b.largest.ratio - a.largest.ratio);
}

export function compare(runs: readonly Completed[], quantity: Quantity): Comparison {
  const [best, worst] = [least(runs, quantity), least(runs, (run) => -quantity(run))];
  return { best, worst, runs, ratio: quantity(worst) === quantity(best) ? 1 : quantity(worst) / quantity(best) };
}

/** Measured runs must be further apart than their own repeats are, and simulated ones than luck could put them. */
export function isSignificant({ best, worst, ratio }: Comparison): boolean {
  const spread = ({ repeatSeconds = [1] }: Completed): number =>
    Math.max(...repeatSeconds) / Math.min(...repeatSeconds);
  const luck = Math.min(luckOf(best), luckOf(worst));
  return ratio >= Math.max(NOTICEABLE, luck, spread(best), spread(worst)) * driftOf([best, worst]);
}

function luckOf({ timeShares, coordinatorBusy = 0, coordinatorMerging = 0 }: Completed): number {
  if (coordinatorBusy - coordinatorMerging >= SWAMPED) return MAX_LUCK;
  return Math.min(MAX_LUCK, 1 + (timeShares?.waiting ?? 0));
}

/** How much the kernel's own speed differed between measured runs on as many threads, which no setting accounts for. */
export function driftOf(runs: readonly Completed[]): number {
  const measured = runs.filter(({ kernelSeconds }) => kernelSeconds);
  const drifts = groupBy(measured, ({ settings }) => powerOf(settings)).map((alike) => {
    const seconds = alike.map(({ kernelSeconds }) => kernelSeconds as number);
    return Math.max(...seconds) / Math.min(...seconds);
  });
  return Math.max(1, ...drifts);
}

/** Sets each run's speed-up over the same settings on the fewest nodes, if the nodes were varied. */
export function withSpeedups(runs: readonly Completed[]): Map<Completed, Completed> {
  const [fewest, ...more] = nodeCounts(runs);
  return new Map(
    alikeBut('nodes', runs).flatMap((group) => {
      const base = more.length > 0 ? group.find(({ settings }) => settings.nodes === fewest) : undefined;
      return group.map(
        (run) => [run, { ...run, speedup: base && secondsPerFrame(base) / secondsPerFrame(run) }] as const,
      );
    }),
  );
}
