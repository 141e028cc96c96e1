import { randomUUID } from 'node:crypto';
import { availableParallelism, hostname } from 'node:os';
import { BlobFiles, createTracer } from '@rayfabric/tracer';
import { openEndpoint } from '@rayfabric/transport';
import { hostAndPort } from '../addresses.js';
import type { WorkerOptions } from '../api.js';
import { checkCount } from '../checks.js';
import { tracerEngine } from '../engine/tracer-engine.js';
import { FarmError } from '../errors.js';
import { ClusterPages, pagingOf } from '../paging/worker-paging.js';
import { MAX_THREADS } from '../protocol.js';
import { DiskCache } from './disk-cache.js';
import { serve } from './worker.js';

/** Renders for a coordinator. Resolves when its job is over or, with `stay`, when the signal aborts. */
export function runWorker(options: WorkerOptions): Promise<void> {
  return runWorkerAs(randomUUID(), options);
}

/** A coordinator that starts a worker itself chooses the `instance` by which it will know it. */
export async function runWorkerAs(instance: string, options: WorkerOptions): Promise<void> {
  const { threads = availableParallelism(), name = hostname(), onEvent = () => {}, advertise } = options;
  const transport = { ...options.transport, transport: options.transport?.transport ?? 'tcp' };
  checkCount('threads', threads, 1, MAX_THREADS);
  checkCount('memory', options.memory, 1);
  if (transport.transport === 'sim') {
    throw new FarmError('bad-option', 'a worker cannot join a simulated fabric; use --transport tcp or verbs');
  }
  const warn = (message: string): void => onEvent({ kind: 'warning', message });
  const cache = options.cache === false ? undefined : new DiskCache(options.cache ?? {}, warn);

  const endpoint = await openEndpoint(transport);
  const pageSource = new ClusterPages(cache);
  const tracer = createTracer({
    threads,
    memory: options.memory,
    files: cache && new BlobFiles(cache.directory),
    pageSource,
  });
  const paging = pagingOf(tracer, pageSource);
  try {
    const machine = { engines: [tracerEngine(tracer)], blobs: tracer.blobs, cache, paging, instance, name, onEvent };
    await serve(endpoint, machine, { ...options, relayAddress: advertise && hostAndPort(advertise, 0) });
  } finally {
    endpoint.close();
    await Promise.all([cache?.flushed(), tracer.close()]);
  }
}
