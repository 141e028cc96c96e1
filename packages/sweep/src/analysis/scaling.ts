// What more nodes buy.
import { maxBy, minBy } from '../collections.js';
import { counted, formatNumber, formatRatio, formatShare } from '../format.js';
import { type Completed, computingPowerOf, isCompleted, secondsPerFrame } from '../results.js';
import { asFlags, type SettingName } from '../settings.js';
import { compare, describeSlowdown } from './compare.js';
import type { Finding, Scope } from './finding.js';
import { fastestOf, nodeCounts } from './table.js';

/** What one node is. Nodes of different kinds are not on one curve. */
const NODE_SETTINGS: readonly SettingName[] = ['nodeThreads', 'nodeSpeed'];
/** Fewer nodes that take no more than this much longer are worth naming. */
const NEARLY_AS_FAST = 1.1;
const MAX_STEADY_KERNEL = 1.15;

const nodesOf = ({ settings }: Completed): string => counted(settings.nodes, 'node');

export function scalingFindings({ candidates, fastest, varied }: Scope): Finding[] {
  const alike = candidates
    .filter(isCompleted)
    .filter(({ settings }) => NODE_SETTINGS.every((name) => settings[name] === fastest.settings[name]));
  const bests = nodeCounts(alike).map((nodes) => fastestOf(alike.filter(({ settings }) => settings.nodes === nodes)));
  if (bests.length < 2) return [];
  const [fewest, most] = [bests[0], bests[bests.length - 1]];
  const fixed = varied.filter((name) => name === 'loss' || NODE_SETTINGS.includes(name));
  const conditions = [
    asFlags(fastest.settings, fixed),
    varied.length > fixed.length + 1 && 'the best settings for each',
  ];
  const opening = conditions.some(Boolean) ? `With ${conditions.filter(Boolean).join(' and ')}, ` : '';
  return [speedup(fewest, most, opening), ...enoughNodes(bests, fastest), ...tooManyNodes(most, fastest, opening)];
}

function speedup(fewest: Completed, most: Completed, opening: string): Finding {
  const speedup = secondsPerFrame(fewest) / secondsPerFrame(most);
  const ideal = computingPowerOf(most) / computingPowerOf(fewest);
  const power = ideal === 1 ? 'the same computing power' : `${formatRatio(ideal)} the computing power`;
  // The fewest nodes may have been held back by something else, and then there is no ideal to speak of.
  const share = ideal > 1 && speedup <= ideal ? `: ${formatShare(speedup / ideal)} of the ideal` : '';
  const text = `${opening}${nodesOf(most)} are ${formatRatio(speedup)} as fast as ${formatNumber(fewest.settings.nodes)}, on ${power}${share}.`;
  return { kind: 'scaling', speedup, ideal, runs: [fewest, most], text };
}

function enoughNodes(bests: readonly Completed[], fastest: Completed): Finding[] {
  const enough = bests.find((run) => secondsPerFrame(run) <= NEARLY_AS_FAST * secondsPerFrame(fastest)) as Completed;
  if (enough.settings.nodes >= fastest.settings.nodes) return [];
  const text = `A frame on ${nodesOf(enough)} takes at most ${formatShare(NEARLY_AS_FAST - 1)} longer than on ${nodesOf(fastest)}.`;
  return [{ kind: 'enough-nodes', runs: [enough, fastest], comparisons: [compare(enough, fastest)], text }];
}

function tooManyNodes(most: Completed, fastest: Completed, opening: string): Finding[] {
  if (most === fastest) return [];
  const comparison = compare(fastest, most);
  const text =
    comparison.verdict === 'different'
      ? `${opening}${nodesOf(most)} take ${describeSlowdown(comparison.ratio)} ${formatNumber(fastest.settings.nodes)}.`
      : `${opening}${nodesOf(most)} are no faster than ${formatNumber(fastest.settings.nodes)}.`;
  return [{ kind: 'too-many-nodes', runs: [fastest, most], comparisons: [comparison], text }];
}

/** Every run renders the same frame, so a change in the kernel's thread time for it is the machines' doing. */
export function kernelFindings({ results }: Scope): Finding[] {
  const timed = results.filter(isCompleted).filter(({ kernelSeconds }) => kernelSeconds);
  if (timed.length < 2) return [];
  const secondsOf = ({ kernelSeconds }: Completed): number => kernelSeconds as number;
  const [quickest, slowest] = [minBy(timed, secondsOf), maxBy(timed, secondsOf)];
  const ratio = secondsOf(slowest) / secondsOf(quickest);
  if (ratio <= MAX_STEADY_KERNEL) return [];
  const text =
    slowest.settings.nodes > quickest.settings.nodes
      ? `The kernel itself slowed: the same frame took ${formatRatio(ratio)} the thread time on ${nodesOf(slowest)} as on ` +
        `${formatNumber(quickest.settings.nodes)}. Nodes that share cores, slower nodes or other load cause that; the transport does not.`
      : `The kernel's own speed varied ${formatRatio(ratio)} between runs, which points to other load or unequal nodes.`;
  return [{ kind: 'kernel-slowed', runs: [quickest, slowest], text }];
}
