// Rank 0 leads and the others follow, by notes in the rendezvous:
//
//   rank-N-rdma, rank-N-plain   rank N has arrived, with or without an RDMA device
//   invitation                  how to join
//   finished                    the job is over, well or badly
//   left-N                      rank N has seen that, so the folder may go
import { hostname } from 'node:os';
import type { WorkerOptions } from '../api.js';
import { FarmError } from '../errors.js';
import { runWorker } from '../worker/run-worker.js';
import type { Rank } from './allocation.js';
import { acceptInvitation, decodeInvitation, encodeInvitation, type Invitation } from './invitation.js';
import { Rendezvous } from './rendezvous.js';

/** How long after rank 0 a rank may start. Rendering never waits for it. */
const LATE_RANK_MS = 30_000;
/** How long after another rank rank 0 may start. */
const LATE_LEADER_MS = 120_000;

/** `command` is the same in every rank, and tells apart the renders that one launched script runs in turn. */
function meet(rank: Rank, command: readonly string[], folder: string): Promise<Rendezvous> {
  return Rendezvous.open(folder, [rank.launcher, rank.job, ...command]);
}

const count = (names: readonly string[] | undefined, pattern: RegExp): number =>
  (names ?? []).filter((name) => pattern.test(name)).length;

export class LeadingRank {
  private constructor(
    private readonly rendezvous: Rendezvous,
    private readonly followers: number,
  ) {}

  static async open(rank: Rank, command: readonly string[], folder = '.'): Promise<LeadingRank> {
    const rendezvous = await meet(rank, command, folder);
    // A killed launch with the same key may have left these.
    await Promise.all([rendezvous.withdraw('finished'), rendezvous.withdraw('invitation')]);
    return new LeadingRank(rendezvous, rank.size - 1);
  }

  /** Settles at the first rank without one. A rank that does not arrive in time counts as having none. */
  async followersHaveRdma(signal?: AbortSignal): Promise<boolean> {
    const all = (names?: string[]): boolean => count(names, /^rank-\d+-rdma$/) === this.followers;
    const decided = (names: string[]): boolean => all(names) || count(names, /^rank-\d+-plain$/) > 0;
    return all(await this.rendezvous.waitFor(decided, LATE_RANK_MS, signal));
  }

  invite(invitation: Invitation): Promise<void> {
    return this.rendezvous.post('invitation', encodeInvitation(invitation));
  }

  /** Lets every rank end, even one that starts after the frame is done. Gives the number that never came. */
  async close(signal?: AbortSignal): Promise<number> {
    await this.rendezvous.post('finished');
    const allLeft = (names: string[]): boolean => count(names, /^left-\d+$/) >= this.followers;
    const names = await this.rendezvous.waitFor(allLeft, LATE_RANK_MS, signal);
    await this.rendezvous.remove();
    return Math.max(0, this.followers - count(names, /^rank-\d+-/));
  }
}

export interface FollowerOptions extends Pick<WorkerOptions, 'signal' | 'threads'> {
  hasRdma: boolean;
  folder?: string;
}

/** Works for rank 0 until the job is over. */
export async function followRank(rank: Rank, command: readonly string[], options: FollowerOptions): Promise<void> {
  const rendezvous = await meet(rank, command, options.folder ?? '.');
  await rendezvous.post(`rank-${rank.rank}-${options.hasRdma ? 'rdma' : 'plain'}`);
  try {
    const answered = (names: string[]): boolean => names.includes('invitation') || names.includes('finished');
    const names = await rendezvous.waitFor(answered, LATE_LEADER_MS, options.signal);
    if (!names || names.includes('finished') || options.signal?.aborted) return;
    if (!names.includes('invitation')) {
      await rendezvous.remove();
      const remedy = 'Every rank must run in the same shared folder';
      throw new FarmError(
        'no-coordinator',
        `rank ${rank.rank} found no word from rank 0 in ${rendezvous.folder}. ${remedy}`,
      );
    }
    await workUntilFinished(rendezvous, rank, options);
  } finally {
    // If the folder has gone, nobody is waiting for this.
    await rendezvous.post(`left-${rank.rank}`).catch(() => {});
  }
}

async function workUntilFinished(rendezvous: Rendezvous, rank: Rank, options: FollowerOptions): Promise<void> {
  const worker = acceptInvitation(decodeInvitation(await rendezvous.read('invitation')));
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(options.signal ? [options.signal] : [])]);
  // A coordinator that has closed its port before this rank reached it can say so only here.
  const watching = rendezvous.waitFor((names) => names.includes('finished'), Infinity, signal).then(() => over.abort());
  try {
    await runWorker({ ...worker, threads: options.threads, name: `${hostname()} rank ${rank.rank}`, signal });
  } finally {
    over.abort();
    await watching;
  }
}
