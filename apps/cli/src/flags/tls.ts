import { flag } from './flag.js';

export const NO_TLS_FLAG = flag('--no-tls', 'do not encrypt TCP between machines; give it at both ends');

/** Commander makes `tls` true when the flag is absent, but then the transport is to decide: loopback needs none. */
export function tlsOf({ tls }: { tls?: boolean }): false | undefined {
  return tls ? undefined : false;
}
