import type { PageRun } from '@rayfabric/tracer';
import type { Connection, Memory, RemoteMemory } from '@rayfabric/transport';
import { keyOf } from './homes.js';
import { readPlace } from './messages.js';

/** Another node, as the home of some runs. It is asked once where each lies; after that its program takes no part. */
export class PeerHome {
  private connection: Promise<Connection> | undefined;
  private readonly places = new Map<string, { hash: string; place: RemoteMemory | null }>();

  constructor(private readonly connect: () => Promise<Connection>) {}

  /** Resolves with false if the home has no room for the run. */
  async read(run: PageRun, into: Memory): Promise<boolean> {
    this.connection ??= this.connect();
    const connection = await this.connection;
    const { place } = this.places.get(keyOf(run)) ?? (await this.find(connection, run));
    if (place) await connection.read(place, into);
    return place !== null;
  }

  forget(run: PageRun): void {
    this.places.delete(keyOf(run));
  }

  keepOnly(hashes: ReadonlySet<string>): void {
    for (const [key, { hash }] of this.places) if (!hashes.has(hash)) this.places.delete(key);
  }

  /** The next read connects afresh. */
  disconnect(): void {
    this.connection?.then(
      (connection) => connection.destroy(),
      () => {},
    );
    this.connection = undefined;
    this.places.clear();
  }

  private async find(connection: Connection, run: PageRun): Promise<{ place: RemoteMemory | null }> {
    const reply = await connection.request('', { header: { type: 'find', run } });
    reply.discard();
    const found = { hash: run.hash, place: readPlace(reply.header ?? null) };
    this.places.set(keyOf(run), found);
    return found;
  }
}
