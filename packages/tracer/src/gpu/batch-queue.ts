import type { Effort } from '../jobs/board.js';
import type { Job } from '../jobs/job.js';
import type { JobBatch } from './batches.js';
import type { HostProcess } from './host-process.js';

/** One is rendered while the other is read back. */
const BATCHES_IN_FLIGHT = 2;

interface Entry {
  readonly batches: Iterator<JobBatch>;
  readonly effort: Effort;
  readonly signal?: AbortSignal;
  readonly sent: Promise<void>[];
  onAllSent(): void;
}

/** Sends jobs' batches to a device in order of arrival, those of displays first. */
export class BatchQueue {
  private readonly waiting: Record<Job['kind'], Entry[]> = { display: [], tile: [] };
  private inFlight = 0;

  constructor(private readonly host: HostProcess) {}

  /** Like the pool, it settles only when nothing can touch the job's memory any more. */
  async run(kind: Job['kind'], batches: Iterator<JobBatch>, signal?: AbortSignal): Promise<Effort> {
    const effort = { work: 0, seconds: 0 };
    const sent: Promise<void>[] = [];
    await new Promise<void>((onAllSent) => {
      this.waiting[kind].push({ batches, effort, signal, sent, onAllSent });
      this.send();
    });
    await Promise.allSettled(sent);
    signal?.throwIfAborted();
    await Promise.all(sent);
    return effort;
  }

  private send(): void {
    for (const entries of [this.waiting.display, this.waiting.tile]) {
      while (entries.length > 0 && this.inFlight < BATCHES_IN_FLIGHT) {
        const [entry] = entries;
        const next = entry.signal?.aborted ? undefined : entry.batches.next().value;
        if (next) entry.sent.push(this.render(entry, next));
        else entries.shift()?.onAllSent();
      }
    }
  }

  private render({ batches, effort, signal }: Entry, { batch, store }: JobBatch): Promise<void> {
    this.inFlight++;
    const rendered = this.host.call('render', batch, signal).then(({ sums, seconds }) => {
      effort.work += store(sums);
      effort.seconds += seconds;
    });
    void rendered
      .catch(() => batches.return?.())
      .then(() => {
        this.inFlight--;
        this.send();
      });
    return rendered;
  }
}
