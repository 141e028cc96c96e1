import { type BlobInfo, type PageRun, RUN_BYTES } from '@rayfabric/tracer';
import { type Connection, type Memory, type Message, type Server, sliceMemory } from '@rayfabric/transport';
import { FarmError, reasonOf } from '../errors.js';
import { protocolName } from '../protocol.js';
import { HomeStore } from './home-store.js';
import { homeOf } from './homes.js';
import { MAX_RUNS_A_REQUEST, readHomeRequest } from './messages.js';
import { PeerHome } from './peer-home.js';

export interface ExchangeOptions {
  token?: string;
  tls?: boolean;
  /** `HOST:PORT` at which to be a home. Default: a free port on the interface that reaches the coordinator. */
  address?: string;
  allocate(byteLength: number): Memory;
  warn(message: string): void;
}

/** A home that has failed this often is not asked again: each try may cost a timeout. */
const MAX_FAILURES = 3;

/** A worker's part in the cluster's store of pages, for as long as it is connected to one coordinator. */
export class PageExchange {
  readonly received = { bytesFromPeers: 0, bytesFromCoordinator: 0 };
  /** This node's, which the coordinator gives it. */
  id = -1;
  private readonly store: HomeStore;
  /** By node. This node's own has no `peer`. */
  private readonly homes = new Map<number, { peer?: PeerHome; failures: number }>();
  private readonly readers = new Set<Connection>();
  private server: Promise<Server> | undefined;

  constructor(
    private readonly coordinator: Connection,
    private readonly options: ExchangeOptions,
  ) {
    const fetchFromCoordinator = (run: PageRun, into: Memory): Promise<void> => this.fetchFromCoordinator(run, into);
    this.store = new HomeStore({ endpoint: coordinator.endpoint, allocate: options.allocate, fetchFromCoordinator });
    void coordinator.closed.then(() => this.close());
  }

  /** Keeps up to this much for the others. The first time that it is any, resolves with where they should ask. */
  async beHome(bytes: number): Promise<string | undefined> {
    this.store.maxBytes = bytes;
    if (this.server || bytes < RUN_BYTES) return undefined;
    const { address = this.coordinator.localAddress.replace(/\d+$/, '0') } = this.options;
    const onConnection = (reader: Connection): void => this.serve(reader);
    this.server = this.coordinator.endpoint.listen({ ...this.security, address, onConnection });
    return (await this.server).address;
  }

  /** With no address, the node has stopped being a home. */
  setHome(node: number, address: string | undefined): void {
    this.homes.get(node)?.peer?.disconnect();
    this.homes.delete(node);
    if (address === undefined) return;
    const connect = (): Promise<Connection> => this.coordinator.endpoint.connect(address, this.security);
    this.homes.set(node, { peer: node === this.id ? undefined : new PeerHome(connect), failures: 0 });
  }

  keepOnly(hashes: ReadonlySet<string>): void {
    this.store.keepOnly(hashes);
    for (const { peer } of this.homes.values()) peer?.keepOnly(hashes);
  }

  async pageIndex({ hash }: BlobInfo): Promise<Uint8Array> {
    return (await this.coordinator.request('', { header: { type: 'page-index', hash } })).bytes();
  }

  /** From the run's home, and if that cannot give it intact, from the coordinator. */
  async fetch(run: PageRun, into: Memory, isIntact: () => boolean): Promise<void> {
    if (await this.fetchFromHome(run, into, isIntact)) return;
    await this.fetchFromCoordinator(run, into);
    if (!isIntact()) throw new FarmError('scene-failed', `a page of blob ${run.hash} was damaged on its way`);
  }

  /** For a node that holds the whole of a scene that the coordinator pages, and so cannot broadcast. */
  async fetchBlob({ hash, size }: BlobInfo, into: Memory, signal: AbortSignal): Promise<void> {
    for (let offset = 0; offset < size; offset += MAX_RUNS_A_REQUEST * RUN_BYTES) {
      signal.throwIfAborted();
      const byteLength = Math.min(MAX_RUNS_A_REQUEST * RUN_BYTES, size - offset);
      await this.fetchFromCoordinator({ hash, offset, byteLength }, sliceMemory(into, offset, byteLength));
    }
  }

  private get security(): { token?: string; tls?: boolean; protocol: string } {
    return { token: this.options.token, tls: this.options.tls, protocol: protocolName() };
  }

  private async fetchFromCoordinator(run: PageRun, into: Memory): Promise<void> {
    await (await this.coordinator.request('', { header: { type: 'pages', run } })).into(into);
    this.received.bytesFromCoordinator += run.byteLength;
  }

  private async fetchFromHome(run: PageRun, into: Memory, isIntact: () => boolean): Promise<boolean> {
    const node = homeOf(run, this.homes.keys());
    const home = node === undefined ? undefined : this.homes.get(node);
    if (node === undefined || !home) return false;
    if (!home.peer) return (await this.copyOwn(run, into)) && isIntact();
    try {
      if (!(await home.peer.read(run, into))) return false;
    } catch (error) {
      home.peer.disconnect();
      if (++home.failures === MAX_FAILURES) this.giveUpOn(node, home, error);
      return false;
    }
    home.failures = 0;
    this.received.bytesFromPeers += run.byteLength;
    if (isIntact()) return true;
    home.peer.forget(run);
    return false;
  }

  private async copyOwn(run: PageRun, into: Memory): Promise<boolean> {
    const slot = await this.store.find(run);
    if (slot?.memory instanceof Uint8Array && into instanceof Uint8Array)
      into.set(slot.memory.subarray(0, run.byteLength));
    return slot !== undefined;
  }

  private giveUpOn(node: number, home: object, error: unknown): void {
    if (this.homes.get(node) !== home) return;
    this.homes.delete(node);
    this.options.warn(`cannot read pages from node ${node}, so they come from elsewhere: ${reasonOf(error)}`);
  }

  private serve(reader: Connection): void {
    this.readers.add(reader);
    void reader.closed.then(() => this.readers.delete(reader));
    reader.onMessage((message) => void this.answer(message).catch((error) => message.fail(reasonOf(error))));
  }

  private async answer(request: Message): Promise<void> {
    const slot = await this.store.find(readHomeRequest(request.header).run);
    await request.reply('', { header: slot?.remote ?? null });
  }

  private close(): void {
    for (const node of this.homes.keys()) this.setHome(node, undefined);
    for (const reader of this.readers) reader.destroy();
    this.server?.then(
      (server) => server.close(),
      () => {},
    );
    this.store.maxBytes = 0;
    this.store.clear();
  }
}
