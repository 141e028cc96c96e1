import { randomUUID } from 'node:crypto';
import { availableParallelism, hostname } from 'node:os';
import { BlobFiles, createTracer } from '@rayfabric/tracer';
import { openEndpoint } from '@rayfabric/transport';
import { hostAndPort } from '../addresses.js';
import type { WorkerOptions } from '../api.js';
import { checkCount } from '../checks.js';
import { gpuEngine } from '../engine/gpu-engine.js';
import { tracerEngine } from '../engine/tracer-engine.js';
import { FarmError } from '../errors.js';
import { ClusterPages, pagingOf } from '../paging/worker-paging.js';
import { MAX_THREADS } from '../protocol.js';
import { DiskCache } from './disk-cache.js';
import { openGpus } from './gpus.js';
import { serve } from './worker.js';

/** With the processor left out, threads still link scenes and tone-map display frames. */
const MAX_HELPING_THREADS = 8;

/** Renders for a coordinator. Resolves when its job is over or, with `stay`, when the signal aborts. */
export function runWorker(options: WorkerOptions): Promise<void> {
  return runWorkerAs(randomUUID(), options);
}

/** A coordinator that starts a worker itself chooses the `instance` by which it will know it. */
export async function runWorkerAs(instance: string, options: WorkerOptions): Promise<void> {
  const { threads = availableParallelism(), name = hostname(), onEvent = () => {}, advertise } = options;
  const transport = { ...options.transport, transport: options.transport?.transport ?? 'tcp' };
  checkCount('threads', threads, options.gpu === undefined ? 1 : 0, MAX_THREADS);
  checkCount('memory', options.memory, 1);
  if (transport.transport === 'sim') {
    throw new FarmError('bad-option', 'a worker cannot join a simulated fabric; use --transport tcp or verbs');
  }
  const warn = (message: string): void => onEvent({ kind: 'warning', message });
  const cache = options.cache === false ? undefined : new DiskCache(options.cache ?? {}, warn);

  const gpus = await openGpus(options);
  const closeGpus = (): Promise<unknown> => Promise.all(gpus.map(({ gpu }) => gpu.close()));
  if (options.signal?.aborted) return void (await closeGpus());
  if (threads === 0 && gpus.length === 0) {
    throw new FarmError('bad-option', 'with --threads 0 each node needs a GPU, and there are fewer GPUs than nodes');
  }
  const endpoint = await openEndpoint(transport).catch(async (error) => {
    await closeGpus();
    throw error;
  });
  const pageSource = new ClusterPages(cache);
  const tracer = createTracer({
    threads: threads || Math.min(availableParallelism(), MAX_HELPING_THREADS),
    memory: options.memory,
    files: cache && new BlobFiles(cache.directory),
    pageSource,
  });
  const paging = pagingOf(tracer, pageSource);
  try {
    const engines = [...(threads > 0 ? [tracerEngine(tracer)] : []), ...gpus.map((gpu) => gpuEngine(tracer, gpu))];
    const machine = { engines, blobs: tracer.blobs, cache, paging, instance, name, onEvent };
    await serve(endpoint, machine, { ...options, relayAddress: advertise && hostAndPort(advertise, 0) });
  } finally {
    endpoint.close();
    await Promise.all([cache?.flushed(), tracer.close(), closeGpus()]);
  }
}
