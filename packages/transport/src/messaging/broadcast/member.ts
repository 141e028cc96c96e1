import { TransportError } from '../../errors.js';
import { deferred, ignore, onAbort } from '../../promises.js';
import type { SecurityOptions } from '../../verbs/index.js';
import { checkMemory, type Memory } from '../../verbs/memory.js';
import type { Abortable, Connection, Server } from '../api.js';
import type { BroadcastMember, JoinOptions } from './api.js';
import { Download, type DownloadHost, withdrawn } from './download.js';
import { checkName, MIN_CHUNK_BYTES, type Note, NoteLine, SMALL_BLOB_BYTES } from './protocol.js';
import { Shelf, Stock } from './shelf.js';

/** Each level of the tree lags by a chunk, so this many keeps eight levels to a quarter of the whole transfer. */
const CHUNKS_PER_BATCH = 32;
const MAX_CHUNK_BYTES = 4 << 20;

/** Joins the broadcast whose root is at the other end of `connection`, and listens for other members. */
export async function joinBroadcast(connection: Connection, options: JoinOptions = {}): Promise<BroadcastMember> {
  const { token, tls, protocol, signal } = options;
  // The interface that reaches the root is the likeliest one for the other members to reach.
  const { address = connection.localAddress.replace(/\d+$/, '0') } = options;
  const member = new Member(connection, { token, tls, protocol });
  try {
    await member.join(address, signal);
  } catch (error) {
    member.close();
    throw error;
  }
  return member;
}

class Member implements BroadcastMember, DownloadHost {
  readonly root: NoteLine;
  private readonly shelf = new Shelf();
  private readonly downloads = new Map<string, { download: Download; finished: Promise<void> }>();
  private readonly relays = new Map<string, Promise<NoteLine>>();
  private readonly links = new Set<Connection>();
  private readonly closing = new AbortController();
  private server: Server | undefined;
  /** The size of all that has been asked for since there was last nothing to fetch. */
  private batchBytes = 0;
  private pulls = 0;

  constructor(
    connection: Connection,
    private readonly security: SecurityOptions,
  ) {
    this.root = new NoteLine(connection);
    this.root.listen((note) => this.onRootNote(note));
    connection.closed.then((reason) => this.close(reason));
  }

  async join(address: string, signal?: AbortSignal): Promise<void> {
    const onConnection = (child: Connection): NoteLine => this.adopt(child);
    this.server = await this.root.connection.endpoint.listen({ ...this.security, address, onConnection });
    await this.greet(this.root, signal);
  }

  async fetch(name: string, memory: Memory, { signal }: Abortable = {}): Promise<void> {
    signal?.throwIfAborted();
    const download = new Download(this, name, this.stock(name, memory, 0));
    if (this.downloads.size === 0) this.batchBytes = 0;
    this.batchBytes += memory.byteLength;
    const finished = download
      .run()
      .finally(() => this.downloads.delete(name))
      .catch(async (error) => {
        await this.unstock(name);
        throw error;
      });
    this.downloads.set(name, { download, finished });
    onAbort(signal, finished, (reason) => download.fail(reason));
    await finished;
  }

  publish(name: string, memory: Memory): void {
    if (this.shelf.stocks.has(name)) return;
    this.stock(name, memory, memory.byteLength);
    if (memory.byteLength > SMALL_BLOB_BYTES) this.root.tell({ type: 'have', name, byteLength: memory.byteLength });
  }

  async withdraw(name: string): Promise<void> {
    const fetching = this.downloads.get(name);
    if (fetching) {
      fetching.download.fail(withdrawn(name));
      await fetching.finished.catch(ignore);
    }
    await this.unstock(name);
  }

  close(reason = new TransportError('closed', 'this member has left the broadcast')): void {
    this.closing.abort(reason);
    this.server?.close();
    for (const { download } of this.downloads.values()) download.fail(reason);
    for (const link of this.links) link.destroy();
    for (const name of this.shelf.stocks.keys()) if (!this.downloads.has(name)) this.unstock(name);
  }

  chunkBytes(): number {
    return Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, Math.ceil(this.batchBytes / CHUNKS_PER_BATCH)));
  }

  nextPullId(): number {
    return this.pulls++;
  }

  /** Links are shared by all blobs, so `signal` ends the wait and leaves the dialling to go on. */
  lineTo(address: string, signal: AbortSignal): Promise<NoteLine> {
    const line = this.relays.get(address) ?? this.dial(address);
    const wait = deferred<NoteLine>();
    line.then(wait.resolve, wait.reject);
    onAbort(signal, wait.promise, wait.reject);
    return wait.promise;
  }

  private dial(address: string): Promise<NoteLine> {
    const options = { ...this.security, signal: this.closing.signal };
    const line = this.root.connection.endpoint.connect(address, options).then((relay) => this.greet(this.adopt(relay)));
    this.relays.set(address, line);
    line.then(({ connection }) => connection.closed, ignore).then(() => this.relays.delete(address));
    return line;
  }

  /** Resolves once the other end is listening for notes. */
  private async greet(line: NoteLine, signal?: AbortSignal): Promise<NoteLine> {
    await line.ask({ type: 'join', address: (this.server as Server).address }, signal);
    return line;
  }

  private adopt(link: Connection): NoteLine {
    this.links.add(link);
    link.closed.then(() => this.links.delete(link));
    if (this.closing.signal.aborted) link.destroy();
    const line = new NoteLine(link);
    line.listen((note, message) => {
      if (note.type === 'progress') this.downloads.get(note.name)?.download.onProgress(note);
      else if (note.type === 'join') message.reply('');
      else this.shelf.serve(line, note, message);
    });
    return line;
  }

  private onRootNote(note: Note): void {
    const download = 'name' in note ? this.downloads.get(note.name)?.download : undefined;
    if (note.type === 'progress') download?.onProgress(note);
    else if (note.type === 'source') download?.redirect(note.address);
    else if (note.type === 'missing') download?.fail(withdrawn(note.name, note.reason));
  }

  private stock(name: string, memory: Memory, arrived: number): Stock {
    this.closing.signal.throwIfAborted();
    checkName(name);
    if (this.shelf.stocks.has(name)) {
      throw new TransportError(
        'invalid-state',
        `this member already has, or is fetching, "${name}"; withdraw it first`,
      );
    }
    const stock = new Stock(checkMemory(memory), arrived);
    this.shelf.stocks.set(name, stock);
    return stock;
  }

  private unstock(name: string): Promise<void> {
    const byteLength = this.shelf.stocks.get(name)?.memory.byteLength ?? 0;
    if (byteLength > SMALL_BLOB_BYTES) this.root.tell({ type: 'drop', name });
    return this.shelf.remove(name);
  }
}
