import { mayWorkOn } from './next-job.js';
import { hasFailedOn, hasIdleThreads, type Job, type ScheduledEngine, threadsFor } from './state.js';
import { samplesIn } from './tile-queue.js';

const MAX_COPIES = 3;
/** A copy is made only if its holder would take this many times as long. */
const WORTHWHILE_GAIN = 1.5;

export interface StragglerReview {
  copies: { job: Job; engine: ScheduledEngine }[];
  /** When it will be worth looking again, if there is anything to watch. */
  againInMs: number | undefined;
}

/**
 * Matches the tasks that will finish last with the fastest idle engines, which race their holders for them. An engine
 * that has not finished anything yet is taken to keep `fleetPace`, times the speed that it declares.
 */
export function reviewStragglers(engines: ScheduledEngine[], fleetPace: number, nowMs: number): StragglerReview {
  const paceOf = (engine: ScheduledEngine): number => engine.pace.value ?? fleetPace / engine.speed;
  const expectedMs = (job: Job, engine: ScheduledEngine): number =>
    (samplesIn(job.task) * (job.frame.cost.value ?? Number.NaN) * paceOf(engine)) / threadsFor(job.task, engine);

  const remainingMs = new Map<Job, number>();
  let shortestMs = Number.POSITIVE_INFINITY;
  for (const engine of engines) {
    let threadFreeInMs = Number.POSITIVE_INFINITY;
    for (const { job, startedMs } of engine.leases.values()) {
      const wholeMs = expectedMs(job, engine);
      if (Number.isNaN(wholeMs)) continue;
      // A lease that is overdue is expected to be as late again.
      const leftMs = startedMs === undefined ? threadFreeInMs + wholeMs : Math.abs(startedMs + wholeMs - nowMs);
      if (startedMs !== undefined) threadFreeInMs = Math.min(threadFreeInMs, leftMs);
      remainingMs.set(job, Math.min(leftMs, remainingMs.get(job) ?? leftMs));
      shortestMs = Math.min(shortestMs, Math.max(wholeMs, leftMs));
    }
  }

  const idle = engines
    .filter(hasIdleThreads)
    .sort((a, b) => paceOf(a) / a.threads - paceOf(b) / b.threads)
    .map((engine) => ({ engine, threads: engine.threads - engine.leasedThreads }));
  const copies: StragglerReview['copies'] = [];
  for (const [job, leftMs] of [...remainingMs].sort((a, b) => b[1] - a[1])) {
    if (job.leases.length >= MAX_COPIES) continue;
    const racer = idle.find(({ engine, threads }) => threads > 0 && mayRace(job, engine));
    if (!racer || leftMs <= WORTHWHILE_GAIN * expectedMs(job, racer.engine)) continue;
    racer.threads -= threadsFor(job.task, racer.engine);
    copies.push({ job, engine: racer.engine });
  }
  const watching = idle.some(({ threads }) => threads > 0) && shortestMs < Number.POSITIVE_INFINITY;
  return { copies, againInMs: watching ? shortestMs / 2 : undefined };
}

function mayRace(job: Job, engine: ScheduledEngine): boolean {
  return (
    mayWorkOn(job.frame, engine) && !hasFailedOn(job, engine) && job.leases.every((lease) => lease.engine !== engine)
  );
}
