import { isDeepStrictEqual } from 'node:util';
import type { BroadcastMember, Connection, EndpointCounters, Memory, Message } from '@rayfabric/transport';
import type { WorkerEvent } from '../api.js';
import type { BlobMemory, Cancel, Engine } from '../engine/engine.js';
import { FarmError, reasonOf } from '../errors.js';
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
import { WorkerScene } from './worker-scene.js';

/** What outlasts a worker's connections. */
export interface WorkerContext {
  readonly engines: readonly Engine[];
  /** Where its engines find the scene. */
  readonly blobs: BlobMemory;
  readonly cache?: DiskCache;
  readonly instance: string;
  readonly name: string;
  /** Scenes from a connection that was lost. They keep their blobs in memory for the next one to find. */
  readonly retainedScenes: WorkerScene[];
  onEvent(event: WorkerEvent): void;
}

export type LinkEnd = { done: true } | { done: false; reason: string };

/** A worker's side of one connection: it loads the scenes that it is told of, and renders its leases. */
export class CoordinatorLink {
  readonly ended: Promise<LinkEnd>;
  tiles = 0;
  private readonly connection: Connection;
  private readonly worker: WorkerContext;
  private readonly loader: BlobLoader;
  private readonly scenes = new Map<number, WorkerScene>();
  private readonly leases = new Map<number, Cancel>();
  private readonly countersAtStart: EndpointCounters;
  private reportedTraffic: Traffic | undefined;
  /** Manifests arrive in their own time, but must take effect in order. */
  private manifests = Promise.resolve();
  private end: LinkEnd | undefined;

  constructor(connection: Connection, member: BroadcastMember, worker: WorkerContext, counters: EndpointCounters) {
    this.connection = connection;
    this.worker = worker;
    this.loader = new BlobLoader(worker.blobs, member, worker.cache);
    this.countersAtStart = counters;
    this.ended = connection.closed.then(({ message }) => {
      this.end ??= { done: false, reason: message };
      for (const cancel of this.leases.values()) cancel();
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
    const header = readCoordinatorMessage(message.header);
    if (header.type !== 'scene') message.discard();
    switch (header.type) {
      case 'welcome':
        this.worker.onEvent({ kind: 'joined', id: header.node });
        break;
      case 'scene':
        this.manifests = this.manifests
          .then(async () => this.addScene(header, await message.json()))
          .catch((error) => this.disconnect(error));
        break;
      case 'lease':
        this.startLease(header);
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

  private addScene({ scene: id, keepFrom }: MessageOf<'scene'>, manifest: unknown): void {
    if (this.end) return;
    // The new scene claims its blobs first, so that those it shares with the old ones stay.
    const scene = new WorkerScene(readManifest(manifest), this.loader);
    for (const retained of this.worker.retainedScenes.splice(0)) retained.release();
    for (const [oldId, old] of this.scenes) {
      if (oldId !== id && oldId >= keepFrom) continue;
      old.release();
      this.scenes.delete(oldId);
    }
    this.scenes.set(id, scene);
    void this.openScene(id, scene);
  }

  /** An engine that cannot take the scene leaves it to the others. */
  private async openScene(id: number, scene: WorkerScene): Promise<void> {
    const arrival = scene.arrival();
    const opened = await Promise.all(
      this.worker.engines.map(async (engine, index) => {
        try {
          await arrival;
          if (!scene.open(engine)) return false;
          this.send({ type: 'scene-ready', scene: id, engine: index, traffic: this.newTraffic() });
          return true;
        } catch (error) {
          this.send({ type: 'scene-failed', scene: id, engine: index, reason: fitReason(reasonOf(error)) });
          return false;
        }
      }),
    );
    if (opened.includes(true)) this.worker.onEvent(await arrival);
    else scene.release();
  }

  private startLease({ lease, engine, assignment }: MessageOf<'lease'>): void {
    const scene = this.scenes.get(assignment.scene)?.opened.get(this.worker.engines[engine]);
    if (!scene || this.leases.has(lease))
      throw new FarmError('protocol', 'a lease is repeated, or names no open scene');
    const cancel = scene.render(assignment, (outcome) => {
      this.leases.delete(lease);
      if ('bytes' in outcome) {
        this.tiles++;
        const { work, seconds, bytes } = outcome;
        this.send({ type: 'tile', lease, work, seconds, traffic: this.newTraffic() }, bytes);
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
    };
    if (isDeepStrictEqual(traffic, this.reportedTraffic)) return undefined;
    this.reportedTraffic = traffic;
    return traffic;
  }

  private send(header: WorkerMessage, body: Memory | string = ''): void {
    void this.connection.send(body, { header });
  }

  private disconnect(error: unknown): void {
    this.end ??= { done: false, reason: reasonOf(error) };
    this.connection.destroy();
  }
}
