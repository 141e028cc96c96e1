// What `view` and `render --watch` share. The viewer is loaded only when it is asked for.
import type { Ending, PageServer } from '@rayfabric/viewer';
import type { Address } from './flags/parsers.js';
import { Interrupted } from './terminal/interruption.js';
import { UsageError } from './usage-error.js';

const ANY_LOOPBACK_PORT = { host: '127.0.0.1', port: 0 };

export async function servePage(address: Address = ANY_LOOPBACK_PORT): Promise<PageServer> {
  const { PageServer } = await import('@rayfabric/viewer');
  return PageServer.start(address).catch((error: Error) => {
    throw new UsageError(`cannot serve the page: ${error.message}; choose another --watch-at`);
  });
}

/** What the page says of a command that has thrown. */
export function endingOf(error: unknown): Ending {
  const outcome = error instanceof Error ? error.message : String(error);
  return { phase: error instanceof Interrupted ? 'stopped' : 'failed', outcome };
}
