import type { SecurityOptions } from '../../verbs/index.js';
import type { Memory } from '../../verbs/memory.js';
import type { Abortable, Connection } from '../api.js';

export interface BroadcastRootOptions {
  /** How many members pull a blob from any one node at once. Default 2. */
  fanout?: number;
  /** A member is moved to another source when it has waited this long, and twice as long as the fastest. Default 100. */
  patienceMs?: number;
}

/** The security options guard the links between members, so every member must give the same. */
export interface JoinOptions extends SecurityOptions, Abortable {
  /** Where to listen for other members. Default: a free port on the interface that reaches the root. */
  address?: string;
}

/**
 * The source of a broadcast. It publishes named blobs, and each member fetches those that it lacks whenever it is
 * ready. Members that want the same blob form a tree and relay it chunk by chunk while it is still arriving.
 */
export interface BroadcastRoot {
  /** Serves the member at the other end until it closes. The connection stays free for the caller's own messages. */
  add(connection: Connection): void;
  /** A name must always mean the same bytes. Leave them unchanged until they are withdrawn. Harmless when repeated. */
  publish(name: string, memory: Memory): void;
  /** Once this resolves, the memory is no longer read. Unfinished fetches fail with `withdrawn`. */
  withdraw(name: string): Promise<void>;
}

export interface FetchOptions extends Abortable {
  /** Told whenever more of the blob is in memory, from its start on. */
  onProgress?(arrivedBytes: number, totalBytes: number): void;
}

export interface BroadcastMember {
  /** Rejects with `withdrawn` if the blob is not published. */
  sizeOf(name: string, options?: Abortable): Promise<number>;
  /** A blob of any size in parts of up to 4 MiB, for `pipeline`. They come from the root, and are not relayed. */
  stream(name: string, options?: Abortable): AsyncIterable<Uint8Array>;
  /**
   * Fills `memory`, which must be of the blob's size, and relays it to other members until `withdraw`. A relay that
   * dies or stalls is replaced. If this rejects, the memory is neither read nor written any more.
   */
  fetch(name: string, memory: Memory, options?: FetchOptions): Promise<void>;
  /** Offers a blob that this member already has. Optional: it only adds a source. */
  publish(name: string, memory: Memory): void;
  /** Stops relaying a blob. Once this resolves, its memory is no longer read. */
  withdraw(name: string): Promise<void>;
  /** Closes the links to other members at once. It happens by itself when the connection to the root ends. */
  close(): void;
}
