// A simulated run repeats exactly, but who gets the last tile, or which packet is lost, is luck. So where a finding
// rests on a close comparison, both runs are replayed with other seeds, and their spread decides it.
import { MIN_DIFFERENCE } from '../analysis/compare.js';
import type { Finding } from '../analysis/finding.js';
import { unique } from '../collections.js';
import type { Completed } from '../results.js';
import type { Settings } from '../settings.js';

export const OTHER_SEEDS = [101, 202];
export const MAX_REPEATED_RUNS = 8;
/** Luck has not been seen to make more difference than this, unless packets are lost. */
const MAX_LUCK = { lossless: 1.25, lossy: 2 };

export function worthRepeating(findings: readonly Finding[]): Completed[] {
  const close = findings
    .flatMap(({ comparisons = [] }) => comparisons)
    .filter(({ slower, faster, ratio }) => {
      const isLossy = slower.settings.loss || faster.settings.loss;
      return slower.simulated && ratio >= MIN_DIFFERENCE && ratio < MAX_LUCK[isLossy ? 'lossy' : 'lossless'];
    });
  return unique(close.flatMap(({ faster, slower }) => [faster, slower])).filter((run) => !run.repeatSeconds);
}

export const withOtherSeeds = (settings: Settings): Settings[] => OTHER_SEEDS.map((seed) => ({ ...settings, seed }));
