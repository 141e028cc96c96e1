import { type Clock, type Connection, type Endpoint, joinBroadcast, TransportError } from '@rayfabric/transport';
import { DEFAULT_WAIT_MS, type WorkerOptions } from '../api.js';
import { FarmError, reasonOf } from '../errors.js';
import { DIFFERENT_BUILDS, protocolName } from '../protocol.js';
import { CoordinatorLink, type LinkEnd, type WorkerContext } from './coordinator-link.js';
import { LinkPaging } from './link-paging.js';

export interface ServeOptions extends Pick<WorkerOptions, 'join' | 'tls' | 'stay' | 'waitMs' | 'signal'> {
  token?: string;
  /** `HOST:PORT` at which to relay blobs and pages to other workers. */
  relayAddress?: string;
}

const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 1000;

/** A worker's life: find the coordinator, work until the job ends, and find it again whenever it is lost. */
export async function serve(
  endpoint: Endpoint,
  machine: Omit<WorkerContext, 'retainedScenes'>,
  options: ServeOptions,
): Promise<void> {
  const worker: WorkerContext = { ...machine, retainedScenes: [] };
  const releaseScenes = (): void => {
    for (const scene of worker.retainedScenes.splice(0)) scene.release();
  };
  try {
    for (let first = true, tiles = 0; ; first = false) {
      const link = await findCoordinator(endpoint, worker, options, first);
      const end = await link.ended;
      options.signal?.throwIfAborted();
      tiles += link.tiles;
      worker.onEvent(eventFor(end, tiles));
      if (end.done) {
        if (!options.stay) return;
        releaseScenes();
        tiles = 0;
      }
      await pause(endpoint.clock, FIRST_PAUSE_MS, options.signal);
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  } finally {
    releaseScenes();
  }
}

const eventFor = (end: LinkEnd, tiles: number) =>
  end.done ? ({ kind: 'finished', tiles } as const) : ({ kind: 'lost', reason: end.reason } as const);

async function findCoordinator(
  endpoint: Endpoint,
  worker: WorkerContext,
  options: ServeOptions,
  first: boolean,
): Promise<CoordinatorLink> {
  const { clock } = endpoint;
  const { join, stay, signal, waitMs = DEFAULT_WAIT_MS } = options;
  const deadlineMs = stay ? Number.POSITIVE_INFINITY : clock.now() + waitMs;
  let told: string | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
    try {
      return await connect(endpoint, worker, options);
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof TransportError)) throw error;
      const refused = error.code === 'wrong-token' || error.code === 'wrong-version';
      // A worker that stays outlasts somebody else's job at the same address.
      if (refused && (first || !stay)) throw refusal(join, error);
      if (error.badInput && !refused) throw error;
      const reason = reasonOf(error);
      if (clock.now() >= deadlineMs) {
        throw new FarmError('no-coordinator', `found no coordinator at ${join} in ${waitMs / 1000} s: ${reason}`);
      }
      if (reason !== told) worker.onEvent({ kind: 'searching', reason });
      told = reason;
    }
    await pause(clock, pauseMs, signal);
  }
}

async function connect(endpoint: Endpoint, worker: WorkerContext, options: ServeOptions): Promise<CoordinatorLink> {
  const { join, token, tls, signal, relayAddress } = options;
  const counters = endpoint.counters();
  const connection = await endpoint.connect(join, { token, tls, protocol: protocolName(), signal });
  leaveOnAbort(connection, signal);
  try {
    const member = await joinBroadcast(connection, { token, tls, address: relayAddress });
    const warn = (message: string): void => worker.onEvent({ kind: 'warning', message });
    const paging =
      worker.paging && new LinkPaging(connection, worker.paging, { token, tls, address: relayAddress, warn });
    return new CoordinatorLink(connection, member, worker, counters, paging);
  } catch (error) {
    connection.destroy();
    throw error;
  }
}

function leaveOnAbort(connection: Connection, signal: AbortSignal | undefined): void {
  const leave = (): void => connection.destroy();
  if (signal?.aborted) leave();
  signal?.addEventListener('abort', leave);
  void connection.closed.then(() => signal?.removeEventListener('abort', leave));
}

function refusal(address: string, cause: TransportError): FarmError {
  const why =
    cause.code === 'wrong-token'
      ? "the token is wrong; set RAYFABRIC_TOKEN to the coordinator's"
      : `${cause.message}, ${DIFFERENT_BUILDS}`;
  return new FarmError('refused', `the coordinator at ${address} refused this worker: ${why}`, { cause });
}

/** Ends early, and quietly, on an abort. */
function pause(clock: Clock, delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      timer.cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = clock.setTimer(delayMs, end);
    signal?.addEventListener('abort', end);
  });
}
