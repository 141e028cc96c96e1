import { Piscina } from 'piscina';
import { TracerError } from './errors.js';
import type { Heap } from './memory/heap.js';
import type * as tasks from './thread/index.js';
import type { ThreadData } from './thread/kernel.js';

type Tasks = typeof tasks;

export const THREAD_SCRATCH_BYTES = 128 * 1024;

/** The threads that run the kernel over one heap. */
export class Pool {
  readonly threads: number;
  private readonly piscina: Piscina;
  private isClosed = false;

  constructor(heap: Heap, threads: number) {
    const workerData: ThreadData = {
      memory: heap.memory,
      scratches: Array.from({ length: threads }, () => heap.allocateZeroed(THREAD_SCRATCH_BYTES).byteOffset),
      scratchBytes: THREAD_SCRATCH_BYTES,
      taken: new Int32Array(new SharedArrayBuffer(4)),
    };
    this.threads = threads;
    this.piscina = new Piscina({
      filename: new URL('./thread/index.js', import.meta.url).href,
      minThreads: threads,
      maxThreads: threads,
      // Otherwise a task that finds no thread goes to the back of the queue.
      stricterFIFO: true,
      concurrentTasksPerWorker: 2,
      loadBalancer: ({ name }, workers) =>
        workers.find(({ currentUsage }) => currentUsage === 0) ??
        (this.mayQueueOnThread(name) ? workers.find(({ currentUsage }) => currentUsage === 1) : null) ??
        null,
      workerData,
      // The program's own flags, such as --input-type or a loader, are not meant for these threads.
      execArgv: [],
      recordTiming: false,
    });
    // A result that crosses with the end of its thread is reported as an error.
    this.piscina.on('error', (error) => {
      if (!this.isClosed) throw error;
    });
  }

  async run<Name extends keyof Tasks>(name: Name, task: Parameters<Tasks[Name]>[0]): Promise<ReturnType<Tasks[Name]>> {
    try {
      if (!this.isClosed) return await this.piscina.run(task, { name });
    } catch (error) {
      if (!this.isClosed) throw error;
    }
    throw new TracerError('closed', 'the tracer is closed');
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.piscina.destroy();
  }

  /**
   * A thread that holds its next tile does not wait for the main thread between two. Once too few are left to go round,
   * they stay in the common queue, for whichever thread is free first.
   */
  private mayQueueOnThread(task: string): boolean {
    return task === 'render' && this.piscina.queueSize >= this.threads - 1;
  }
}

/** Like Promise.all, but even on failure waits for all: a task still running may yet write to memory about to be freed. */
export async function allFinished<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
