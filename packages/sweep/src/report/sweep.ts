import type { Findings } from '../analysis/findings.js';
import type { Result } from '../results.js';
import type { Method } from './method.js';

/** All that a sweep's report says. */
export interface Sweep {
  /** In the plan's order. */
  readonly results: readonly Result[];
  readonly findings: Findings;
  readonly method: Method;
}
