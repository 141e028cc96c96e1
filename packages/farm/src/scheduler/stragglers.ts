import { mayWorkOn } from './next-job.js';
import type { Job, ScheduledNode } from './state.js';
import { samplesIn } from './tile-queue.js';

const MAX_COPIES = 3;
/** A copy is made only if its holder would take this many times as long. */
const WORTHWHILE_GAIN = 1.5;

export interface StragglerReview {
  copies: { job: Job; node: ScheduledNode }[];
  /** When it will be worth looking again, if there is anything to watch. */
  againInMs: number | undefined;
}

/**
 * Matches the tasks that will finish last with the fastest idle threads, which race their holders for them. A node that
 * has not finished anything yet is taken to keep `fleetPace`.
 */
export function reviewStragglers(nodes: ScheduledNode[], fleetPace: number, nowMs: number): StragglerReview {
  const paceOf = (node: ScheduledNode): number => node.pace.value ?? fleetPace;
  const expectedMs = (job: Job, node: ScheduledNode): number =>
    samplesIn(job.task) * (job.frame.cost.value ?? Number.NaN) * paceOf(node);

  const remainingMs = new Map<Job, number>();
  let shortestMs = Number.POSITIVE_INFINITY;
  for (const node of nodes) {
    let threadFreeInMs = Number.POSITIVE_INFINITY;
    for (const { job, startedMs } of node.leases.values()) {
      const wholeMs = expectedMs(job, node);
      if (Number.isNaN(wholeMs)) continue;
      // A lease that is overdue is expected to be as late again.
      const leftMs = startedMs === undefined ? threadFreeInMs + wholeMs : Math.abs(startedMs + wholeMs - nowMs);
      if (startedMs !== undefined) threadFreeInMs = Math.min(threadFreeInMs, leftMs);
      remainingMs.set(job, Math.min(leftMs, remainingMs.get(job) ?? leftMs));
      shortestMs = Math.min(shortestMs, Math.max(wholeMs, leftMs));
    }
  }

  const idleThreads = nodes
    .filter((node) => node.leases.size < node.threads)
    .sort((a, b) => paceOf(a) - paceOf(b))
    .flatMap((node) => Array<ScheduledNode>(node.threads - node.leases.size).fill(node));
  const copies: StragglerReview['copies'] = [];
  for (const [job, leftMs] of [...remainingMs].sort((a, b) => b[1] - a[1])) {
    if (job.leases.length >= MAX_COPIES) continue;
    const index = idleThreads.findIndex((node) => mayRace(job, node));
    if (index < 0 || leftMs <= WORTHWHILE_GAIN * expectedMs(job, idleThreads[index])) continue;
    copies.push({ job, node: idleThreads.splice(index, 1)[0] });
  }
  const watching = idleThreads.length > 0 && shortestMs < Number.POSITIVE_INFINITY;
  return { copies, againInMs: watching ? shortestMs / 2 : undefined };
}

function mayRace(job: Job, node: ScheduledNode): boolean {
  return (
    mayWorkOn(job.frame, node) && !job.failedOn.includes(node.id) && job.leases.every((lease) => lease.node !== node)
  );
}
