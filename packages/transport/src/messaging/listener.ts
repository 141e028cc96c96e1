import { TransportError } from '../errors.js';
import type { Connection } from './api.js';

/**
 * Watches what an async listener returns. A peer can make one fail, by dying half-way through a body, say, and that must
 * cost the peer its connection and not end this process. Any other error is the program's own, and is left unhandled.
 */
export function superviseListener(outcome: unknown, connection: Connection): void {
  if (!(outcome instanceof Promise)) return;
  outcome.catch((error) => {
    if (!(error instanceof TransportError)) throw error;
    connection.destroy(error);
  });
}
