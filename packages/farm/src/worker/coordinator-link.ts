import type { Manifest } from '@rayfabric/tracer';
import type { BroadcastMember, Connection, EndpointCounters, Memory, Message } from '@rayfabric/transport';
import type { WorkerEvent } from '../api.js';
import type { BlobMemory, Cancel, Engine, EngineScene, TileOrder } from '../engine/engine.js';
import { FarmError, reasonOf } from '../errors.js';
import type { WorkerPaging } from '../paging/worker-paging.js';
import {
  fitName,
  fitReason,
  type MessageOf,
  readCoordinatorMessage,
  readManifest,
  type Traffic,
  type WorkerMessage,
} from '../protocol.js';
import { BlobLoader } from './blob-loader.js';
import type { DiskCache } from './disk-cache.js';
import type { LinkPaging } from './link-paging.js';
import { WorkerDisplays } from './worker-displays.js';
import { WorkerScene } from './worker-scene.js';

/** What outlasts a worker's connections. */
export interface WorkerContext {
  readonly engines: readonly Engine[];
  /** Where its engines find the scene. */
  readonly blobs: BlobMemory;
  readonly cache?: DiskCache;
  /** Without this it holds every scene whole. */
  readonly paging?: WorkerPaging;
  readonly instance: string;
  readonly name: string;
  /** Scenes from a connection that was lost. They keep their blobs in memory for the next one to find. */
  readonly retainedScenes: WorkerScene[];
  onEvent(event: WorkerEvent): void;
  /** Told of each farm message sent or received, so that a simulation can charge for it. */
  onMessage?(): void;
}

export type LinkEnd = { done: true } | { done: false; reason: string };

/** A worker's side of one connection: it loads the scenes that it is told of, and renders its leases and orders. */
export class CoordinatorLink {
  readonly ended: Promise<LinkEnd>;
  tiles = 0;
  private readonly connection: Connection;
  private readonly worker: WorkerContext;
  private readonly loader: BlobLoader;
  private readonly scenes = new Map<number, WorkerScene>();
  private readonly leases = new Map<number, Cancel>();
  private readonly displays: WorkerDisplays;
  private readonly countersAtStart: EndpointCounters;
  private reportedTraffic = 0;
  /** Manifests arrive in their own time, but must take effect in order. */
  private manifests: Promise<unknown> = Promise.resolve();
  private end: LinkEnd | undefined;

  constructor(
    connection: Connection,
    member: BroadcastMember,
    worker: WorkerContext,
    counters: EndpointCounters,
    private readonly paging?: LinkPaging,
  ) {
    this.connection = connection;
    this.worker = worker;
    this.loader = new BlobLoader(worker.blobs, member, worker.cache);
    this.countersAtStart = counters;
    this.displays = new WorkerDisplays({
      connection,
      send: (message) => this.send(message),
      notice: (message) => {
        worker.onMessage?.();
        return message(this.newTraffic());
      },
    });
    this.ended = connection.closed.then(({ message }) => {
      this.end ??= { done: false, reason: message };
      for (const cancel of this.leases.values()) cancel();
      this.displays.close();
      worker.retainedScenes.push(...this.scenes.values());
      return this.end;
    });
    connection.onMessage((message) => {
      try {
        this.receive(message);
      } catch (error) {
        this.disconnect(error);
      }
    });
    const engines = worker.engines.map(({ info }) => info);
    this.send({ type: 'hello', instance: worker.instance, name: fitName(worker.name), engines });
  }

  private receive(message: Message): void {
    this.worker.onMessage?.();
    const header = readCoordinatorMessage(message.header);
    const hasBody = header.type === 'scene' || (header.type === 'lease' && header.assignment.sampleStart > 0);
    if (!hasBody) message.discard();
    switch (header.type) {
      case 'home':
        this.paging?.exchange.setHome(header.node, header.address);
        break;
      case 'welcome':
        if (this.paging) this.paging.exchange.id = header.node;
        this.worker.onEvent({ kind: 'joined', id: header.node });
        break;
      case 'scene':
        this.inTurn(async () => this.addScene(header, readManifest(await message.json())));
        break;
      case 'drop-scene':
        this.inTurn(() => this.dropScene(header.scene));
        break;
      case 'draw':
        this.displays.draw(header, this.openScene(header.scene, header.engine));
        break;
      case 'clear':
        this.displays.clear(header.display);
        break;
      case 'lease':
        if (this.leases.has(header.lease)) throw new FarmError('protocol', 'a lease is repeated');
        if (hasBody) this.awaitEarlierSums(header, message).catch((error) => this.disconnect(error));
        else this.startLease(header, header.assignment);
        break;
      case 'cancel':
        this.leases.get(header.lease)?.();
        this.leases.delete(header.lease);
        break;
      case 'done':
        this.end = { done: true };
        this.connection.destroy();
    }
  }

  private inTurn(change: () => unknown): void {
    this.manifests = this.manifests.then(change).catch((error) => this.disconnect(error));
  }

  private addScene(header: MessageOf<'scene'>, manifest: Manifest): void {
    if (this.end) return;
    const id = header.scene;
    // The new scene claims its blobs first, so that those it shares with the old ones stay.
    const scene = new WorkerScene(manifest, this.loader, this.paging?.deliveryOf(manifest, header));
    for (const retained of this.worker.retainedScenes.splice(0)) retained.release();
    this.dropScene(id);
    this.scenes.set(id, scene);
    void this.loadScene(id, scene);
  }

  private dropScene(id: number): void {
    this.scenes.get(id)?.release();
    if (this.scenes.delete(id)) this.paging?.keepOnly(Array.from(this.scenes.values(), ({ manifest }) => manifest));
  }

  private openScene(id: number, engine: number): EngineScene {
    const scene = this.scenes.get(id)?.opened.get(this.worker.engines[engine]);
    if (!scene) throw new FarmError('protocol', 'it was given work on a scene that is not open');
    return scene;
  }

  /** An engine that cannot take the scene leaves it to the others. */
  private async loadScene(id: number, scene: WorkerScene): Promise<void> {
    const arrival = scene.arrival();
    const opened = await Promise.all(
      this.worker.engines.map(async (engine, index) => {
        const fail = (error: unknown): unknown =>
          this.send({ type: 'scene-failed', scene: id, engine: index, reason: fitReason(reasonOf(error)) });
        try {
          await arrival;
          if (!scene.open(engine, fail)) return false;
          this.send({
            type: 'scene-ready',
            scene: id,
            engine: index,
            isPaged: scene.isPaged || undefined,
            traffic: this.newTraffic(),
          });
          return true;
        } catch (error) {
          fail(error);
          return false;
        }
      }),
    );
    if (!opened.includes(true)) return scene.release();
    this.worker.onEvent(await arrival);
    const address = await this.paging?.becomeHome();
    if (address) this.send({ type: 'home', address });
  }

  private async awaitEarlierSums(header: MessageOf<'lease'>, message: Message): Promise<void> {
    this.leases.set(header.lease, () => {});
    const earlierSums = this.connection.endpoint.allocate(message.byteLength);
    await message.into(earlierSums);
    if (this.leases.has(header.lease) && !this.end) this.startLease(header, { ...header.assignment, earlierSums });
  }

  private startLease({ lease, engine }: MessageOf<'lease'>, order: TileOrder): void {
    const cancel = this.openScene(order.scene, engine).render(order, (outcome) => {
      this.leases.delete(lease);
      if ('bytes' in outcome) {
        this.tiles++;
        const { work, seconds, bytes, release } = outcome;
        const sent = this.send({ type: 'tile', lease, work, seconds, traffic: this.newTraffic() }, bytes);
        if (release) sent.then(release, release);
      } else {
        this.send({ type: 'tile-failed', lease, reason: fitReason(reasonOf(outcome)) });
      }
    });
    this.leases.set(lease, cancel);
  }

  /** What the coordinator cannot count for itself, if it has changed. */
  private newTraffic(): Traffic | undefined {
    const [now, start, own] = [this.connection.endpoint.counters(), this.countersAtStart, this.connection.counters()];
    const traffic = {
      peerBytesSent: now.bytesSent - start.bytesSent - own.bytesSent,
      peerBytesReceived: now.bytesReceived - start.bytesReceived - own.bytesReceived,
      rnrNaks: now.rnrNaks - start.rnrNaks,
      retransmittedBytes: now.retransmittedBytes - start.retransmittedBytes,
      paging: this.paging?.report(),
    };
    // Each of them only grows.
    const total =
      traffic.peerBytesSent +
      traffic.peerBytesReceived +
      traffic.rnrNaks +
      traffic.retransmittedBytes +
      (traffic.paging?.renderSeconds ?? 0) +
      (traffic.paging?.bytesFromCoordinator ?? 0);
    if (total === this.reportedTraffic) return undefined;
    this.reportedTraffic = total;
    return traffic;
  }

  private send(header: WorkerMessage, body: Memory | string = ''): Promise<void> {
    this.worker.onMessage?.();
    return this.connection.send(body, { header });
  }

  private disconnect(error: unknown): void {
    this.end ??= { done: false, reason: reasonOf(error) };
    this.connection.destroy();
  }
}
