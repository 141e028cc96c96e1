// Under srun or mpirun every rank runs the same command. Rank 0 does what it says, and the others work for it.
import { findRank, followRank, openPeers, type Peers, threadsFor } from '@rayfabric/farm/launch';
import { cacheOf } from '@rayfabric/library';
import { Command, CommanderError } from 'commander';
import { tell, warn } from './terminal/output.js';

/** Leaves usage errors to rank 0. Were it to fail first, the launcher would end rank 0 before that had said why. */
class FollowerCommand extends Command {
  override error(): never {
    throw new CommanderError(0, 'rayfabric.follower', 'rank 0 reports usage errors');
  }
}

export function rankedCommand(name: string): Command {
  const follows = Boolean(findRank()?.rank) && !process.argv.includes('--alone');
  return new (follows ? FollowerCommand : Command)(name);
}

/** `subject` and `flags` tell this command's ranks from those of another in the same launch. */
export async function asRank(
  subject: string,
  flags: { alone?: boolean; threads?: number; cache?: string; cacheSize?: number },
  signal: AbortSignal,
  lead: (ranks?: Peers) => Promise<void>,
): Promise<void> {
  const rank = flags.alone ? undefined : findRank();
  if (!rank) return lead();
  const command = [subject, JSON.stringify(flags)];
  if (rank.rank > 0)
    return followRank(rank, {
      command,
      cache: cacheOf(flags),
      threads: threadsFor(flags.threads, rank.localSize),
      signal,
      onWarning: warn,
      onNotice: tell,
    });
  const ranks = await openPeers({ onWarning: warn }, { rank, command });
  await lead(ranks).finally(() => ranks?.close(signal));
}
