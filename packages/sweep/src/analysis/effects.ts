// What each setting does, seen in runs that differ in that setting alone.
import { maxBy, minBy, unique } from '../collections.js';
import { formatList, upTo } from '../format.js';
import { type Completed, isCompleted, type Result, secondsPerFrame } from '../results.js';
import { describeSettings, flagOf, formatValue, type SettingName } from '../settings.js';
import { type Comparison, compare, describeBound, describeSlowdown, noiseOf } from './compare.js';
import type { Finding, Scope } from './finding.js';
import { alikeBut, fastestOf, nodeCounts, variedIn } from './table.js';

export interface Effect {
  readonly name: SettingName;
  /** Each holds runs that differ in this setting and nothing else. */
  readonly groups: readonly (readonly Result[])[];
  /** The extremes of each group in which two runs finished. */
  readonly comparisons: readonly Comparison[];
  /** The largest clear difference, if there is one. */
  readonly clearest?: Comparison;
  /** A group in which some runs finished and others failed. */
  readonly split?: readonly Result[];
}

/** The effect of each varied setting but the number of nodes, the strongest first. */
export function effectsIn(results: readonly Result[]): Effect[] {
  const strength = ({ clearest }: Effect): number => clearest?.ratio ?? 0;
  return variedIn(results)
    .filter((name) => name !== 'nodes')
    .map((name) => effectOf(name, results))
    .sort((a, b) => strength(b) - strength(a));
}

function effectOf(name: SettingName, results: readonly Result[]): Effect {
  const groups = alikeBut(name, results).filter((group) => variedIn(group).includes(name));
  const comparisons = groups
    .map((group) => group.filter(isCompleted))
    .filter((runs) => variedIn(runs).includes(name))
    .map((runs) => compare(baselineOf(name, runs), maxBy(runs, secondsPerFrame)));
  const clear = comparisons.filter(({ verdict }) => verdict === 'different');
  const clearest = clear.length > 0 ? maxBy(clear, ({ ratio }) => ratio) : undefined;
  return { name, groups, comparisons, clearest, split: groups.find(isSplit) };
}

/** A lossy run can be the fastest only by chance. */
function baselineOf(name: SettingName, runs: readonly Completed[]): Completed {
  return name === 'loss' ? minBy(runs, ({ settings }) => settings.loss ?? 0) : fastestOf(runs);
}

const isSplit = (group: readonly Result[]): boolean => group.some(isCompleted) && !group.every(isCompleted);

export function effectFindings({ results, varied }: Scope): Finding[] {
  const effects = effectsIn(results);
  const minor = effects.filter(({ clearest, split, comparisons }) => !clearest && !split && comparisons.length > 0);
  const kindOf = ({ name, comparisons }: Effect): MinorKind => {
    if (name === 'loss') return 'harmless-loss';
    return comparisons.every(({ verdict }) => verdict === 'same') ? 'no-effect' : 'unclear-effect';
  };
  const hasFailures = !results.every(isCompleted);
  return [
    ...effects.flatMap(({ name, split }) => (split ? decidesSuccess(name, split, varied) : [])),
    ...effects.flatMap((effect) => (effect.clearest ? clearEffect(effect, effect.clearest, varied) : [])),
    ...unique(minor.map(kindOf)).map((kind) =>
      minorEffects(
        kind,
        minor.filter((effect) => kindOf(effect) === kind),
        hasFailures,
      ),
    ),
  ];
}

const apartFrom = (name: SettingName, run: Result, varied: readonly SettingName[]): string =>
  describeSettings(
    run.settings,
    varied.filter((other) => other !== name),
  );

function decidesSuccess(name: SettingName, group: readonly Result[], varied: readonly SettingName[]): Finding {
  const runs = [fastestOf(group), group.find((run) => !isCompleted(run)) as Result];
  const [good, bad] = runs.map(({ settings }) => formatValue(name, settings[name]));
  const outcome = `it finishes with ${good} and fails with ${bad}`;
  const text = `${flagOf(name)} decides whether a run finishes: on ${apartFrom(name, runs[0], varied)}, ${outcome}.`;
  return { kind: 'decides-success', setting: name, runs, text };
}

function clearEffect(effect: Effect, clearest: Comparison, varied: readonly SettingName[]): Finding {
  const { name } = effect;
  const { faster, slower, ratio } = clearest;
  const [better, worse] = [faster, slower].map(({ settings }) => formatValue(name, settings[name]));
  const harmlessUpTo = harmlessNodes(effect);
  const harmless = harmlessUpTo ? ` It makes no difference on ${upTo(harmlessUpTo)}.` : '';
  const difference = `${worse} takes ${describeSlowdown(ratio)} ${better}`;
  const text = `${flagOf(name)} matters: on ${apartFrom(name, slower, varied)}, ${difference}.${harmless}`;
  return { kind: 'effect', setting: name, harmlessUpTo, runs: [faster, slower], comparisons: [clearest], text };
}

/** The most nodes up to which all of its runs finished, and took the same time. */
function harmlessNodes({ groups }: Effect): number | undefined {
  const isHarmless = (group: readonly Result[]): boolean =>
    group.every(isCompleted) && compare(fastestOf(group), maxBy(group, secondsPerFrame)).verdict === 'same';
  const [firstAffected] = nodeCounts(groups.filter((group) => !isHarmless(group)).flat());
  return nodeCounts(groups.flat()).findLast((nodes) => nodes < firstAffected);
}

type MinorKind = 'no-effect' | 'unclear-effect' | 'harmless-loss';

function minorEffects(kind: MinorKind, effects: readonly Effect[], hasFailures: boolean): Finding {
  const settings = effects.map(({ name }) => name);
  const { faster, slower, ratio } = maxBy(
    effects.flatMap(({ comparisons }) => comparisons),
    (comparison) => comparison.ratio,
  );
  const flags = formatList(settings.map(flagOf));
  const isPlural = settings.length > 1;
  const among = hasFailures ? ' among the runs that finished' : '';
  const bound = describeBound(ratio);
  const texts: Record<MinorKind, string> = {
    'no-effect': `${flags} ${isPlural ? 'make' : 'makes'} no difference${among}: no time changes by more than ${bound}.`,
    'unclear-effect': `${flags} ${isPlural ? 'have' : 'has'} no clear effect${among}: times change by up to ${bound}, which is within ${noiseOf(faster)}.`,
    'harmless-loss': `${flags} lengthens no frame by more than ${bound}${among}.`,
  };
  return { kind, settings, runs: unique([faster, slower]), text: texts[kind] };
}
