import type { ConnectionScheme } from '../types.js';
import type { Adapter, Context } from './adapter.js';

/** A queue pair that the adapter really has. It carries the packets of one or more of a program's queue pairs. */
export interface Connection {
  /** The host at its far end: the peer's, or one that relays to it. */
  readonly host: number;
  readonly context: Context;
  readonly key: string | undefined;
  users: number;
}

/**
 * One process's connections. Under `rc` and `srq` each queue pair has its own. Under `xrc` one to a host serves every
 * process there, and under `grouped` one serves a whole group of hosts, through one of them.
 */
export class ConnectionTable {
  size = 0;
  private readonly shared = new Map<string, Connection>();

  constructor(
    private readonly scheme: ConnectionScheme,
    private readonly adapter: Adapter,
    private readonly host: number,
    private readonly hostCount: number,
  ) {}

  get isShared(): boolean {
    return this.scheme === 'xrc' || this.scheme === 'grouped';
  }

  acquire(peerHost: number, pathIndex: number): Connection {
    const host = this.scheme === 'grouped' ? gatewayTo(peerHost, this.host, this.hostCount) : peerHost;
    const key = this.isShared ? `${host}/${pathIndex}` : undefined;
    let connection = key === undefined ? undefined : this.shared.get(key);
    if (!connection) {
      connection = { host, context: this.adapter.createContext(), key, users: 0 };
      if (key !== undefined) this.shared.set(key, connection);
      this.size++;
    }
    connection.users++;
    return connection;
  }

  release(connection: Connection): void {
    if (--connection.users > 0) return;
    if (connection.key !== undefined) this.shared.delete(connection.key);
    this.size--;
  }
}

/**
 * Hosts form groups of √H, the size that needs the fewest connections. A host reaches its own group directly, and any
 * other through the host of its own rank there.
 */
function gatewayTo(destination: number, source: number, hostCount: number): number {
  const groupSize = Math.ceil(Math.sqrt(hostCount));
  const groupStart = destination - (destination % groupSize);
  if (groupStart === source - (source % groupSize)) return destination;
  const members = Math.min(groupSize, hostCount - groupStart); // The last group may be short.
  return groupStart + ((source % groupSize) % members);
}
