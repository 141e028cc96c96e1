import { Piscina } from 'piscina';
import { TracerError } from './errors.js';
import { Board, boardBytes, type Effort, Word } from './jobs/board.js';
import type { Job } from './jobs/job.js';
import { JobQueue, URGENT_SLOTS } from './jobs/queue.js';
import type { Heap } from './memory/heap.js';
import type { SharedPaging } from './paging/shared.js';
import type * as tasks from './thread/index.js';
import type { ThreadData } from './thread/kernel.js';
import { workItemCount } from './work-items.js';

export type Tasks = Omit<typeof tasks, 'serve' | 'default'>;

export const THREAD_SCRATCH_BYTES = 128 * 1024;
/** Enough jobs on the board that no thread runs dry while the main thread posts more, however small they are. */
const SLOTS_A_THREAD = 4;

/** What packing needs of the threads. */
export interface TaskRunner {
  readonly threads: number;
  run<Name extends keyof Tasks>(name: Name, task: Parameters<Tasks[Name]>[0]): Promise<ReturnType<Tasks[Name]>>;
}

/** The threads that run the kernel over one heap. Those that no packing task needs serve the board's jobs. */
export class Pool implements TaskRunner {
  private readonly piscina: Piscina;
  private readonly board: Board;
  private readonly jobs: JobQueue;
  private tasks = 0;
  private paging: SharedPaging | undefined;
  /** Why nothing more can be run. */
  private ended: Error | undefined;

  constructor(
    heap: Heap,
    readonly threads: number,
  ) {
    const boardSlots = SLOTS_A_THREAD * threads + URGENT_SLOTS;
    const { buffer, byteOffset: boardAddress } = heap.allocateZeroed(boardBytes(boardSlots));
    this.board = new Board(buffer, boardAddress, boardSlots);
    this.jobs = new JobQueue(this.board);
    this.countTasks(0);
    const workerData: ThreadData = {
      memory: heap.memory,
      scratches: Array.from({ length: threads }, () => heap.allocateZeroed(THREAD_SCRATCH_BYTES).byteOffset),
      scratchBytes: THREAD_SCRATCH_BYTES,
      taken: new Int32Array(new SharedArrayBuffer(4)),
      boardAddress,
      boardSlots,
    };
    this.piscina = new Piscina({
      filename: new URL('./thread/index.js', import.meta.url).href,
      minThreads: threads,
      maxThreads: threads,
      // Otherwise a task that finds no thread goes to the back of the queue.
      stricterFIFO: true,
      workerData,
      // The program's own flags, such as --input-type or a loader, are not meant for these threads.
      execArgv: [],
      recordTiming: false,
    });
    this.piscina.on('error', (error) => this.end(error));
  }

  async run<Name extends keyof Tasks>(name: Name, task: Parameters<Tasks[Name]>[0]): Promise<ReturnType<Tasks[Name]>> {
    if (this.ended) throw this.ended;
    this.countTasks(1);
    try {
      return await this.piscina.run(task, { name });
    } catch (error) {
      throw this.ended ?? error;
    } finally {
      this.countTasks(-1);
    }
  }

  /** Every thread that is free takes a part of the job. An abort stops it within 64 samples of 16 pixels. */
  async render(job: Job, signal?: AbortSignal): Promise<Effort> {
    if (this.ended) throw this.ended;
    const effort = this.jobs.run(job, workItemCount(job), signal);
    this.startServing();
    return effort;
  }

  /** Shared arrays cannot go on the board, so threads stop serving, and get them as they start again. */
  setPaging(paging: SharedPaging | undefined): void {
    this.paging = paging;
    Atomics.store(this.board.words, Word.paging, paging?.id ?? 0);
  }

  close(): Promise<void> {
    return this.end(new TracerError('closed', 'the tracer is closed'));
  }

  private async end(reason: Error): Promise<void> {
    if (this.ended) return;
    this.ended = reason;
    await this.piscina.destroy();
    this.jobs.failAll(reason);
  }

  private countTasks(change: number): void {
    this.tasks += change;
    Atomics.store(this.board.words, Word.allowed, Math.max(0, this.threads - this.tasks));
    if (change > 0) this.board.signal(Word.changes);
    else this.startServing();
  }

  private startServing(): void {
    const { words } = this.board;
    while (!this.ended && !this.jobs.isEmpty && Atomics.load(words, Word.serving) < words[Word.allowed]) {
      Atomics.add(words, Word.serving, 1);
      this.piscina.run(this.paging).then(
        () => this.startServing(),
        (error) => this.end(error),
      );
    }
  }
}
