import type { PreparedScene, ProgressOptions } from './prepared-scene.js';
import type { Profile } from './profile/profile.js';
import type { Cluster, MeasureOptions } from './run/measure.js';

export interface SweepOptions extends ProgressOptions, Pick<MeasureOptions, 'onWaiting'> {
  /** Gets `report.html`, `results.csv` and `results.json`. */
  readonly folder: string;
  /** Simulated runs need a profile, and real ones a prepared scene. */
  readonly profile?: Profile;
  readonly prepared?: PreparedScene;
  /** Replays at a time. Default: one for each core. */
  readonly threads?: number;
  readonly cluster?: Cluster;
  /** Of each real run, after its warm-up. */
  readonly repeats?: number;
  readonly targetFps?: number;
  /** Shown in the report. */
  readonly command?: string;
  /** Told how many runs an interrupted sweep had already finished. */
  onResume?(runs: number): void;
  /** Told how many runs will be replayed with other seeds. */
  onRepeating?(runs: number): void;
}
