import { resolveLink } from '@rayfabric/transport';
import { counted, formatList, formatNumber, formatRatio, formatShare, formatTime, upTo } from '../format.js';
import { type Completed, isCompleted, type Result } from '../results.js';
import { describeSettings, flagOf, formatValue, powerOf, type SettingName } from '../settings.js';
import { bottleneckOf, describeLosses } from './bottleneck.js';
import { type Effect, effectsOn, least, NOTICEABLE, nodeCounts, secondsPerFrame, variedIn } from './effects.js';
import { describeNetworks } from './networks.js';

/** What a sweep found, in sentences. */
export interface Findings {
  /** The best settings, and what limits them. */
  readonly headline: string;
  readonly details: readonly string[];
  /** With a target frame rate: the cheapest run that reaches it, if any does. */
  readonly cheapest?: Completed;
}

export const kindOf = ({ simulated }: Result): string => (simulated ? 'simulated' : 'measured');

export const kindsOf = (results: readonly Result[]): string => formatList([...new Set(results.map(kindOf))]);

/** The varied settings, less those that are known to make no difference. */
export function decisiveIn(runs: readonly Completed[]): SettingName[] {
  const effects = effectsOn(runs);
  return variedIn(runs).filter((name) => effects.find((effect) => effect.name === name)?.matters ?? true);
}

/** A simulated run is not an alternative to a measured one, so where there are both, only the measured compete. */
export function candidatesAmong(runs: readonly Completed[]): readonly Completed[] {
  return runs.every(({ simulated }) => simulated) ? runs : runs.filter(({ simulated }) => !simulated);
}

const framesPerSecond = ({ pace, frameSeconds }: Completed): number => pace?.framesPerSecond ?? 1 / frameSeconds;

export function findingsOf(results: readonly Result[], targetFps?: number): Findings {
  const runs = results.filter(isCompleted);
  if (runs.length === 0) return { headline: 'No run finished.', details: describeFailures(results) };
  const effects = effectsOn(runs);
  const decisive = decisiveIn(runs);
  const candidates = candidatesAmong(runs);
  const best = least(candidates, secondsPerFrame);
  const { cause, remedy } = bottleneckOf(best);
  const cheapest = targetFps === undefined ? undefined : cheapestReaching(candidates, targetFps);
  const opening =
    runs.length > 1 ? `Fastest: ${describeSettings(best.settings, decisive)}` : describeSettings(best.settings, []);
  return {
    headline: `${opening}, at ${describeSpeed(best)}; the bottleneck is ${cause}.`,
    details: [
      ...describeLosses(best),
      ...(remedy ? [`To ease that bottleneck, try ${remedy}.`] : []),
      ...(targetFps === undefined ? [] : [describeTarget(targetFps, cheapest, best, variedIn(runs))]),
      ...describeScaling(candidates),
      ...describeNetworks(runs),
      ...effects.filter(({ matters }) => matters).map((effect) => describeEffect(effect, decisive)),
      ...describeIndifference(effects.filter(({ matters }) => !matters)),
      ...describeFailures(results),
    ],
    cheapest,
  };
}

function describeSpeed(run: Completed): string {
  const rate =
    run.pace && run.pace.framesPerSecond >= 1 ? ` and ${formatNumber(run.pace.framesPerSecond)} frames a second` : '';
  return `${formatTime(run.frameSeconds)} a frame${rate} (${kindOf(run)})`;
}

/** Prices vary, so the order is of what is bought: computing power, then the link's rate, then uplinks. The fastest wins a tie. */
function cheapestReaching(runs: readonly Completed[], targetFps: number): Completed | undefined {
  const costsOf = (run: Completed): number[] => {
    const link = run.simulated ? resolveLink(run.settings.link) : undefined;
    const oversubscription = run.settings.oversubscription ?? 1;
    return [powerOf(run.settings), link?.bytesPerSecond ?? 0, -oversubscription, -framesPerSecond(run)];
  };
  const priced = runs.filter((run) => framesPerSecond(run) >= targetFps).map((run) => ({ run, costs: costsOf(run) }));
  return priced.sort((a, b) => a.costs.map((cost, rank) => cost - b.costs[rank]).find(Boolean) ?? 0)[0]?.run;
}

function describeTarget(
  targetFps: number,
  cheapest: Completed | undefined,
  best: Completed,
  varied: SettingName[],
): string {
  const target = `${formatNumber(targetFps)} frames a second`;
  const reached = (run: Completed): string => `${formatNumber(framesPerSecond(run))} (${kindOf(run)})`;
  if (!cheapest) return `Nothing here reaches ${target}: the most is ${reached(best)}.`;
  return `The cheapest way to ${target} is ${describeSettings(cheapest.settings, varied)}, which reaches ${reached(cheapest)}.`;
}

/** Says where adding nodes stops paying, given the best settings for each number of them. */
function describeScaling(runs: readonly Completed[]): string[] {
  const counts = nodeCounts(runs);
  if (counts.length < 2) return [];
  const bests = counts.map((nodes) =>
    least(
      runs.filter(({ settings }) => settings.nodes === nodes),
      secondsPerFrame,
    ),
  );
  const [fewest, most] = [bests[0], bests[bests.length - 1]];
  const speedup = secondsPerFrame(fewest) / secondsPerFrame(most);
  const ideal = most.settings.nodes / fewest.settings.nodes;
  const summary =
    `At their best, ${counted(most.settings.nodes, 'node')} are ${formatRatio(speedup)} as fast as ` +
    `${formatNumber(fewest.settings.nodes)}, which is ${formatShare(speedup / ideal)} of the ideal.`;
  const enough = bests.find((run) => secondsPerFrame(run) < 1.1 * Math.min(...bests.map(secondsPerFrame))) as Completed;
  if (enough === most) return [summary];
  const verdict = secondsPerFrame(most) > secondsPerFrame(enough) ? 'the frame only slows' : 'the gain is under 10%';
  return [`${summary} Past ${counted(enough.settings.nodes, 'node')}, ${verdict}.`];
}

function describeEffect({ name, largest, harmlessUpTo }: Effect, decisive: readonly SettingName[]): string {
  const { best, worst, ratio } = largest;
  const [better, worse] = [best, worst].map(({ settings }) => formatValue(name, settings[name]));
  const margin = ratio < 1.5 ? `${formatShare(ratio - 1)} longer than` : `${formatRatio(ratio)} as long as`;
  const where = describeSettings(
    worst.settings,
    decisive.filter((other) => other !== name),
  );
  const harmless = harmlessUpTo ? `makes no difference on ${upTo(harmlessUpTo)}, and ` : '';
  return `${flagOf(name)} ${harmless}matters most on ${where}: there ${worse} takes ${margin} ${better}.`;
}

function describeIndifference(effects: readonly Effect[]): string[] {
  if (effects.length === 0) return [];
  const { ratio, best } = least(effects, ({ largest }) => -largest.ratio).largest;
  const flags = formatList(effects.map(({ name }) => flagOf(name)));
  const bound = formatShare(Math.max(1, Math.ceil(1000 * (ratio - 1) - 1e-9)) / 1000);
  const noise = best.simulated ? 'the luck of the order of events' : 'the noise of the measurements';
  const verdict = `no frame time changes by more than ${bound}${ratio < NOTICEABLE ? '' : `, which is within ${noise}`}`;
  return [`${flags} ${effects.length > 1 ? 'make' : 'makes'} no difference: ${verdict}.`];
}

function describeFailures(results: readonly Result[]): string[] {
  const failed = results.flatMap((result) => (isCompleted(result) ? [] : [result]));
  if (failed.length === 0) return [];
  const [{ settings, error }] = failed;
  const first = `${describeSettings(settings, variedIn(results))}: ${error}`;
  return [`${formatNumber(failed.length)} of ${counted(results.length, 'run')} failed. The first was ${first}`];
}
