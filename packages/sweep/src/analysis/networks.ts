// The two questions of a purchase: is RDMA worth it over TCP, and is InfiniBand worth it over RoCE?
import { groupBy, maxBy, minBy } from '../collections.js';
import { counted, formatList, formatNumber, formatShare } from '../format.js';
import { isCompleted, type Result } from '../results.js';
import { asFlags, type Link, linkOf } from '../settings.js';
import { type Comparison, compare, describeSlowdown, MIN_DIFFERENCE } from './compare.js';
import type { Finding, Scope } from './finding.js';
import { fastestOf, nodeCounts } from './table.js';
import { reaches } from './target.js';

/** Each link of the `second` protocol is set against one of the `first`, which are in order of preference. */
const QUESTIONS = [
  { kind: 'rdma-against-tcp', title: 'RDMA against TCP', first: ['roce', 'infiniband'], second: 'tcp' },
  { kind: 'infiniband-against-roce', title: 'InfiniBand against RoCE', first: ['infiniband'], second: 'roce' },
] as const;

/** A link and its runs. */
interface Network extends Link {
  readonly runs: readonly Result[];
}

/** The best run of each of two networks, on one number of nodes. */
type Pair = readonly [Result, Result];

export function networkFindings(scope: Scope): Finding[] {
  if (!scope.fastest.simulated) return [];
  const networks = groupBy(scope.candidates, ({ settings }) => linkOf(settings).name).map((runs) => ({
    ...linkOf(runs[0].settings),
    runs,
  }));
  const speaking = (wanted: string): Network[] => networks.filter(({ protocol }) => protocol === wanted);
  return QUESTIONS.flatMap(({ kind, title, first, second }) =>
    matchByRate(first.flatMap(speaking), speaking(second)).flatMap(([one, other]) => {
      const pairs = pairsOf(one, other);
      if (pairs.length === 0) return [];
      const comparisons = pairs.flatMap(([a, b]) => (isCompleted(a) && isCompleted(b) ? [compare(a, b)] : []));
      const sentences = [
        ...[one, other].flatMap((network) => describeLead(network, network === one ? other : one, comparisons)),
        ...describeTies(comparisons),
        ...[one, other].flatMap(({ name }, side) => describeAlone(name, side, pairs, scope.targetFps)),
      ];
      const text = `${title}: ${describeConditions(one, other, scope)}. ${sentences.join(' ')}`;
      return [{ kind, links: [one.name, other.name], runs: pairs.flat(), comparisons, text }];
    }),
  );
}

/** Networks of the same rate or, if there are none, the fastest of the second kind and the first that is nearest to it. */
function matchByRate(firsts: readonly Network[], seconds: readonly Network[]): (readonly [Network, Network])[] {
  if (firsts.length === 0 || seconds.length === 0) return [];
  const gap = (one: Link, other: Link): number => Math.abs(Math.log(one.gigabitsPerSecond / other.gigabitsPerSecond));
  const matches = seconds.map((second) => [minBy(firsts, (first) => gap(first, second)), second] as const);
  const even = matches.filter(([first, second]) => gap(first, second) === 0);
  return even.length > 0 ? even : [maxBy(matches, ([, second]) => second.gigabitsPerSecond)];
}

function pairsOf(one: Network, other: Network): Pair[] {
  return nodeCounts(one.runs).flatMap((nodes) => {
    const [ones, others] = [one, other].map(({ runs }) => runs.filter(({ settings }) => settings.nodes === nodes));
    if (others.length === 0) return [];
    const pair = [fastestOf(ones), fastestOf(others)] as const;
    return pair.some(isCompleted) ? [pair] : [];
  });
}

function describeConditions(one: Network, other: Network, { varied, fastest }: Scope): string {
  const [rate, otherRate] = [one, other].map(({ gigabitsPerSecond }) => `${formatNumber(gigabitsPerSecond)} Gb/s`);
  const links =
    rate === otherRate
      ? `${one.name} and ${other.name}, both at ${rate}`
      : `${one.name} at ${rate} and ${other.name} at ${otherRate}`;
  const loss = varied.includes('loss') ? `, with ${asFlags(fastest.settings, ['loss'])}` : '';
  const isTuned = varied.some((name) => name !== 'nodes' && name !== 'link' && name !== 'loss');
  return `${links}${loss}${isTuned ? ', each with its best settings' : ''}`;
}

/** Such as `on 8 and 64 nodes`. */
function onNodes(runs: readonly Result[]): string {
  const counts = nodeCounts(runs);
  return `on ${counts.length === 1 ? counted(counts[0], 'node') : `${formatList(counts.map(formatNumber))} nodes`}`;
}

function describeLead(network: Network, other: Network, comparisons: readonly Comparison[]): string[] {
  const leads = comparisons.filter(({ verdict, faster }) => verdict === 'different' && network.runs.includes(faster));
  if (leads.length === 0) return [];
  const { faster, ratio } = maxBy(leads, (lead) => lead.ratio);
  const margin = `${other.name} takes ${describeSlowdown(ratio)} ${network.name}`;
  if (leads.length === 1) return [`On ${counted(faster.settings.nodes, 'node')}, ${margin}.`];
  const where = onNodes(leads.map((lead) => lead.faster));
  return [`${network.name} is faster ${where}, and most ${onNodes([faster])}, where ${margin}.`];
}

function describeTies(comparisons: readonly Comparison[]): string[] {
  const ties = {
    same: `They are within ${formatShare(MIN_DIFFERENCE - 1)} of each other`,
    unclear: 'Their difference is within the spread between seeds',
  };
  return Object.entries(ties).flatMap(([wanted, words]) => {
    const runs = comparisons.filter(({ verdict }) => verdict === wanted).map(({ faster }) => faster);
    return runs.length > 0 ? [`${words} ${onNodes(runs)}.`] : [];
  });
}

/** Where one side of the pairs finishes, or reaches the target, and the other does not. */
function describeAlone(name: string, side: number, pairs: readonly Pair[], targetFps?: number): string[] {
  const tests: Record<string, (run: Result) => boolean> = {
    finishes: isCompleted,
    'reaches the target': (run) => targetFps !== undefined && isCompleted(run) && reaches(run, targetFps),
  };
  return Object.entries(tests).flatMap(([words, passes]) => {
    const runs = pairs.filter((pair) => passes(pair[side]) && !passes(pair[1 - side])).map((pair) => pair[side]);
    return runs.length > 0 ? [`Of the two, only ${name} ${words} ${onNodes(runs)}.`] : [];
  });
}
