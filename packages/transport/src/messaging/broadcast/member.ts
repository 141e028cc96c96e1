import { TransportError } from '../../errors.js';
import { deferred, ignore, onAbort } from '../../promises.js';
import { showOnly } from '../../show-only.js';
import type { SecurityOptions } from '../../verbs/index.js';
import { checkMemory, type Memory } from '../../verbs/memory.js';
import type { Abortable, Connection, Server } from '../api.js';
import type { BroadcastMember, FetchOptions, JoinOptions } from './api.js';
import { BlobServer, ServedBlob } from './blob-server.js';
import { Download, type DownloadHost, withdrawn } from './download.js';
import { checkName, MIN_CHUNK_BYTES, ServiceChannel, type ServiceHeader, SMALL_BLOB_BYTES } from './protocol.js';
import { streamBlob } from './stream-blob.js';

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
  static {
    showOnly(Member, []);
  }

  readonly root: ServiceChannel;
  private readonly blobServer = new BlobServer();
  private readonly downloads = new Map<string, { download: Download; finished: Promise<void> }>();
  private readonly relays = new Map<string, Promise<ServiceChannel>>();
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
    this.root = new ServiceChannel(connection);
    this.root.listen((header) => this.onRootMessage(header));
    connection.closed.then((reason) => this.close(reason));
  }

  async join(address: string, signal?: AbortSignal): Promise<void> {
    const onConnection = (child: Connection): ServiceChannel => this.adopt(child);
    this.server = await this.root.connection.endpoint.listen({ ...this.security, address, onConnection });
    await this.sendJoin(this.root, signal);
  }

  async sizeOf(name: string, { signal }: Abortable = {}): Promise<number> {
    checkName(name);
    const { header } = await this.root.request({ type: 'size', name }, signal);
    if (!Number.isSafeInteger(header)) throw withdrawn(name, 'is not published');
    return header as number;
  }

  async *stream(name: string, options: Abortable = {}): AsyncGenerator<Uint8Array> {
    yield* streamBlob(this, name, await this.sizeOf(name, options), options.signal);
  }

  async fetch(name: string, memory: Memory, { signal, onProgress }: FetchOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    const download: Download = new Download(this, name, this.addBlob(name, memory, 0), (arrived) => {
      try {
        onProgress?.(arrived, memory.byteLength);
      } catch (error) {
        download.fail(error);
      }
    });
    if (this.downloads.size === 0) this.batchBytes = 0;
    this.batchBytes += memory.byteLength;
    const finished = download
      .run()
      .finally(() => this.downloads.delete(name))
      .catch(async (error) => {
        await this.removeBlob(name);
        throw error;
      });
    this.downloads.set(name, { download, finished });
    onAbort(signal, finished, (reason) => download.fail(reason));
    await finished;
  }

  publish(name: string, memory: Memory): void {
    if (this.blobServer.blobs.has(name)) return;
    this.addBlob(name, memory, memory.byteLength);
    if (memory.byteLength > SMALL_BLOB_BYTES) this.root.send({ type: 'have', name, byteLength: memory.byteLength });
  }

  async withdraw(name: string): Promise<void> {
    const fetching = this.downloads.get(name);
    if (fetching) {
      fetching.download.fail(withdrawn(name));
      await fetching.finished.catch(ignore);
    }
    await this.removeBlob(name);
  }

  close(reason = new TransportError('closed', 'this member has left the broadcast')): void {
    this.closing.abort(reason);
    this.server?.close();
    for (const { download } of this.downloads.values()) download.fail(reason);
    for (const link of this.links) link.destroy();
    for (const name of this.blobServer.blobs.keys()) if (!this.downloads.has(name)) this.removeBlob(name);
  }

  chunkBytes(): number {
    return Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, Math.ceil(this.batchBytes / CHUNKS_PER_BATCH)));
  }

  nextPullId(): number {
    return this.pulls++;
  }

  /** Links are shared by all blobs, so `signal` ends the wait and leaves the dialling to go on. */
  channelTo(address: string, signal: AbortSignal): Promise<ServiceChannel> {
    const channel = this.relays.get(address) ?? this.dial(address);
    const wait = deferred<ServiceChannel>();
    channel.then(wait.resolve, wait.reject);
    onAbort(signal, wait.promise, wait.reject);
    return wait.promise;
  }

  private dial(address: string): Promise<ServiceChannel> {
    const options = { ...this.security, signal: this.closing.signal };
    const channel = this.root.connection.endpoint
      .connect(address, options)
      .then((relay) => this.sendJoin(this.adopt(relay)));
    this.relays.set(address, channel);
    channel.then(({ connection }) => connection.closed, ignore).then(() => this.relays.delete(address));
    return channel;
  }

  /** Resolves once the other end is listening for messages. */
  private async sendJoin(channel: ServiceChannel, signal?: AbortSignal): Promise<ServiceChannel> {
    await channel.request({ type: 'join', address: (this.server as Server).address }, signal);
    return channel;
  }

  private adopt(link: Connection): ServiceChannel {
    this.links.add(link);
    link.closed.then(() => this.links.delete(link));
    if (this.closing.signal.aborted) link.destroy();
    const channel = new ServiceChannel(link);
    channel.listen((header, message) => {
      if (header.type === 'progress') this.downloads.get(header.name)?.download.onProgress(header);
      else if (header.type === 'join') message.reply('');
      else this.blobServer.serve(channel, header, message);
    });
    return channel;
  }

  private onRootMessage(header: ServiceHeader): void {
    const download = 'name' in header ? this.downloads.get(header.name)?.download : undefined;
    if (header.type === 'progress') download?.onProgress(header);
    else if (header.type === 'source') download?.redirect(header.address);
    else if (header.type === 'missing') download?.fail(withdrawn(header.name, header.reason));
  }

  private addBlob(name: string, memory: Memory, arrived: number): ServedBlob {
    this.closing.signal.throwIfAborted();
    checkName(name);
    if (this.blobServer.blobs.has(name)) {
      throw new TransportError(
        'invalid-state',
        `this member already has, or is fetching, "${name}"; withdraw it first`,
      );
    }
    const served = new ServedBlob(checkMemory(memory), arrived);
    this.blobServer.blobs.set(name, served);
    return served;
  }

  private removeBlob(name: string): Promise<void> {
    const byteLength = this.blobServer.blobs.get(name)?.memory.byteLength ?? 0;
    if (byteLength > SMALL_BLOB_BYTES) this.root.send({ type: 'drop', name });
    return this.blobServer.remove(name);
  }
}
