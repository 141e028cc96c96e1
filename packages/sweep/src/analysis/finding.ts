import type { Completed, Result } from '../results.js';
import type { SettingName } from '../settings.js';
import type { Comparison } from './compare.js';

/** What a finding claims, in a form that can be checked against the table. */
export type Claim =
  /** Every run that has these settings of the first finished, and is as fast. */
  | { kind: 'fastest'; settings: SettingName[] }
  | { kind: 'idle-time' }
  | { kind: 'remedy'; settings: SettingName[] }
  | { kind: 'target'; isReached: boolean }
  /** `ideal` is the second run's computing power over the first's. */
  | { kind: 'scaling'; speedup: number; ideal: number }
  | { kind: 'enough-nodes' | 'too-many-nodes' | 'kernel-slowed' }
  /** Its runs are pairs: the best on each of the two links, for each number of nodes. */
  | { kind: 'rdma-against-tcp' | 'infiniband-against-roce'; links: [string, string] }
  | { kind: 'effect'; setting: SettingName; harmlessUpTo?: number }
  | { kind: 'decides-success'; setting: SettingName }
  | { kind: 'no-effect' | 'unclear-effect' | 'harmless-loss'; settings: SettingName[] }
  | { kind: 'prediction-error'; error: number }
  | { kind: 'failures' };

export type Finding = Claim & {
  readonly text: string;
  /** The runs that it is about. */
  readonly runs: readonly Result[];
  /** Those on which it rests. A close one is worth repeating with other seeds. */
  readonly comparisons?: readonly Comparison[];
};

/** Runs of one kind, simulated or measured, of which at least one finished. */
export interface Scope {
  readonly results: readonly Result[];
  /** Those among which to choose. Loss is no choice, so they are the runs with the least. */
  readonly candidates: readonly Result[];
  readonly fastest: Completed;
  readonly varied: readonly SettingName[];
  readonly targetFps?: number;
}
