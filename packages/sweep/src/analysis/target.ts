import { formatNumber } from '../format.js';
import { type Completed, computingPowerOf, isCompleted, secondsPerFrame } from '../results.js';
import { describeSettings, linkOf } from '../settings.js';
import type { Finding, Scope } from './finding.js';

/** At one rate, from the cheapest. */
const PROTOCOLS = ['tcp', 'roce', 'infiniband'];

export const reaches = (run: Completed, targetFps: number): boolean => 1 / secondsPerFrame(run) >= targetFps;

export function targetFindings({ candidates, fastest, varied, targetFps }: Scope): Finding[] {
  if (targetFps === undefined) return [];
  const target = `${formatNumber(targetFps)} frames a second`;
  // Three digits could round a near miss up to the target.
  const rateOf = (run: Completed): string => {
    const rate = 1 / secondsPerFrame(run);
    return formatNumber(rate) === formatNumber(targetFps) && rate < targetFps ? 'just under that' : formatNumber(rate);
  };
  const [cheapest] = candidates
    .filter(isCompleted)
    .filter((run) => reaches(run, targetFps))
    .sort(byCost);
  if (!cheapest) {
    const condition = varied.includes('loss') ? ' with the least loss' : '';
    const text = `No run${condition} reaches ${target}: the most is ${rateOf(fastest)}.`;
    return [{ kind: 'target', isReached: false, runs: [fastest], text }];
  }
  const slowestFps = 1 / Math.max(...(cheapest.repeatSeconds ?? [0]));
  const doubt = slowestFps < targetFps ? ` Its slowest repeat gave only ${formatNumber(slowestFps)}.` : '';
  const text = `The cheapest way to ${target} is ${describeSettings(cheapest.settings, varied)}, which reaches ${rateOf(cheapest)}.${doubt}`;
  return [{ kind: 'target', isReached: true, runs: [cheapest], text }];
}

/** Prices vary, so the order is of what is bought. The faster run wins a tie. */
function costsOf(run: Completed): number[] {
  const { oversubscription = 1, coordinatorSpeed = 1 } = run.settings;
  const link = run.simulated ? linkOf(run.settings) : undefined;
  const network = link ? [link.gigabitsPerSecond, PROTOCOLS.indexOf(link.protocol), -oversubscription] : [];
  return [computingPowerOf(run), ...network, coordinatorSpeed, secondsPerFrame(run)];
}

function byCost(one: Completed, other: Completed): number {
  const others = costsOf(other);
  return (
    costsOf(one)
      .map((cost, rank) => cost - others[rank])
      .find(Boolean) ?? 0
  );
}
