import { resolveLink } from '@rayfabric/transport';
import { counted, formatRatio, upTo } from '../format.js';
import type { Completed } from '../results.js';
import { compare, groupBy, isSignificant, least, secondsPerFrame } from './effects.js';

const isOverTcp = ({ settings }: Completed): boolean => resolveLink(settings.link).tcp;

/** Is InfiniBand worth it? Sets its best run against TCP's on each number of nodes, if both were simulated. */
export function describeNetworks(runs: readonly Completed[]): string[] {
  const simulated = runs.filter((run) => run.simulated).sort((a, b) => a.settings.nodes - b.settings.nodes);
  const duels = groupBy(simulated, ({ settings }) => settings.nodes)
    .map((alike) => groupBy(alike, isOverTcp).map((side) => least(side, secondsPerFrame)))
    .filter((sides) => sides.length === 2)
    .map((sides) => compare(sides, secondsPerFrame));
  if (duels.length === 0) return [];

  const won = duels.filter((duel) => isSignificant(duel) && !isOverTcp(duel.best));
  if (won.length === 0) return ['InfiniBand gains nothing over TCP here, on any number of nodes.'];
  const { best, worst, ratio } = least(won, (duel) => -duel.ratio);
  const lastDraw = duels[duels.indexOf(won[0]) - 1];
  const until = lastDraw ? `nothing over TCP on ${upTo(lastDraw.best.settings.nodes)}, and most` : 'most over TCP';
  return [
    `InfiniBand gains ${until} on ${counted(best.settings.nodes, 'node')}: with the best settings for each, ` +
      `${best.settings.link} is ${formatRatio(ratio)} as fast as ${worst.settings.link}.`,
  ];
}
