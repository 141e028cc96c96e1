import { totalmem } from 'node:os';
import { Piscina } from 'piscina';
import type { Profile } from '../profile/profile.js';
import { workMapOf } from '../profile/work-map.js';
import { failure, type Result } from '../results.js';
import type { Settings } from '../settings.js';
import type { FrameSequence } from './replay.js';
import type { ReplayThreadData } from './replay-thread.js';

export interface ReplayAllOptions extends FrameSequence {
  readonly threads: number;
  readonly signal?: AbortSignal;
  onResult(result: Result): void;
}

/** A simulation makes short-lived objects by the million, and spends less on them in a larger nursery. */
const NURSERY_MIB = 64;

/** What a replay takes whatever its size, counted in nodes. */
const FIXED_EFFORT = 8;

/** In proportion to the time that these runs will take to replay. */
export function effortOf(runs: readonly Settings[]): number {
  return runs.reduce((sum, { nodes }) => sum + FIXED_EFFORT + nodes, 0);
}

/** A replay's peak memory, for each unit of its effort and whatever its size. */
const BYTES = { anEffort: 2 ** 20, fixed: 200 * 2 ** 20 };

/** In half of this machine's memory. */
function replaysThatFit(runs: readonly Settings[]): number {
  const largest = Math.max(...runs.map((run) => effortOf([run])));
  const budget = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2;
  return Math.max(1, Math.floor(budget / (BYTES.fixed + largest * BYTES.anEffort)));
}

/** Replays every combination, one to a thread. A run that fails is a result too. */
export async function replayAll(profile: Profile, runs: readonly Settings[], options: ReplayAllOptions): Promise<void> {
  const { frames, resident, signal, onResult } = options;
  const threads = Math.min(options.threads, runs.length, replaysThatFit(runs));
  const pool = new Piscina<Settings, Result>({
    filename: new URL('./replay-thread.js', import.meta.url).href,
    workerData: { map: workMapOf(profile), sequence: { frames, resident } } satisfies ReplayThreadData,
    minThreads: threads,
    maxThreads: threads,
    resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MIB },
  });
  // The largest take longest, and would leave the other threads idle if they came last.
  const queue = runs.toSorted((a, b) => b.nodes - a.nodes).values();
  const replayInTurn = async (): Promise<void> => {
    for (const settings of queue) {
      const result = await pool.run(settings, { signal }).catch((error) => failure(settings, error));
      signal?.throwIfAborted();
      onResult(result);
    }
  };
  await Promise.all(Array.from({ length: threads }, replayInTurn)).finally(() => pool.destroy());
}
