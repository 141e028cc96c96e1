import type { Finding } from '../analysis/finding.js';
import type { Result } from '../results.js';
import type { Method } from './method.js';

/** All that a sweep's report says. */
export interface Sweep {
  /** In the plan's order. */
  readonly results: readonly Result[];
  /** The first is the headline. */
  readonly findings: readonly Finding[];
  readonly method: Method;
}

/** The run that is the cheapest way to the target, if one reaches it. */
export function cheapestIn(findings: readonly Finding[]): Result | undefined {
  return findings.find((finding) => finding.kind === 'target' && finding.isReached)?.runs[0];
}
