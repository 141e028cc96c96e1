import { EventEmitter } from 'node:events';
import type { Manifest } from '@rayfabric/tracer';
import {
  type BroadcastRoot,
  type Connection,
  createBroadcastRoot,
  type Endpoint,
  type ServerOptions,
} from '@rayfabric/transport';
import type { CloseOptions, FarmOptions, FarmStatistics } from '../api.js';
import type { Display } from '../display/display.js';
import { Displays } from '../display/displays.js';
import type { BlobMemory, TileOrder } from '../engine/engine.js';
import { type FarmError, farmClosed } from '../errors.js';
import { type PageOrigin, PageServer } from '../paging/page-server.js';
import { DIFFERENT_BUILDS, type NodePaging, protocolName, settingsToSend } from '../protocol.js';
import type { LeaseWatcher } from '../scheduler/leases.js';
import { Scheduler } from '../scheduler/scheduler.js';
import { powerOf } from '../scheduler/state.js';
import { Dispatcher } from './dispatcher.js';
import { ActiveFrames, type FrameOrder, planFor } from './frames.js';
import { type CoordinatorParts, JoinedNode, type NodeEvents } from './joined-node.js';
import { type NodeIdentity, NodeRegistry } from './node-registry.js';
import { Scenes } from './scenes.js';
import { StagingSlots } from './staging.js';
import { type LinkHost, WorkerLink } from './worker-link.js';
import { WorkerWatchdog } from './worker-watchdog.js';

export interface CoordinatorOptions
  extends Pick<
    FarmOptions,
    'expectedNodes' | 'expectedThreads' | 'maxNodes' | 'coordinatorTimes' | 'waitForWorkersMs'
  > {
  /** Holds the blobs of the frames to be rendered. */
  blobs: Pick<BlobMemory, 'hold'>;
  pages?: PageOrigin;
  /** They get the first ids. */
  localNodes: readonly NodeIdentity[];
  /** Told of each farm message sent or received, so that a simulation can charge for it. */
  onMessage?(): void;
  onLeases?: LeaseWatcher;
}

/** How long workers get to hear that the job is over. */
const CLOSE_TIMEOUT_MS = 500;

/** Shares frames out among whichever workers are connected. It knows the time only from its endpoint's clock. */
export class Coordinator extends EventEmitter<NodeEvents> {
  private readonly endpoint: Endpoint;
  private readonly broadcast: BroadcastRoot;
  private readonly parts: CoordinatorParts;
  private readonly linkHost: LinkHost;
  private readonly links = new Set<WorkerLink>();
  private stopListening: (() => void) | undefined;
  /** Why no more frames can be rendered. */
  private ended: FarmError | undefined;

  constructor(endpoint: Endpoint, options: CoordinatorOptions) {
    super();
    const { clock } = endpoint;
    const { localNodes, expectedThreads = 0, maxNodes, waitForWorkersMs } = options;
    const threads = localNodes
      .flatMap((node) => node.engines)
      .reduce((sum, engine) => sum + powerOf(engine), expectedThreads);
    const registry = new NodeRegistry(localNodes, maxNodes);
    const frames = new ActiveFrames();
    const scheduler = new Scheduler(() => clock.now(), threads, options.onLeases, options.coordinatorTimes);
    const dispatcher = new Dispatcher(scheduler, clock, registry, frames);
    this.broadcast = createBroadcastRoot(endpoint);
    const nodeCount = localNodes.length + (options.expectedNodes ?? 0);
    const scenes = new Scenes(options.blobs, this.broadcast, registry, options.pages, nodeCount);
    const pages = new PageServer(options.pages, registry, (error) => this.end(error));
    const watchdog = new WorkerWatchdog({
      clock,
      registry,
      scenes,
      waitForWorkersMs,
      expectsWorkers: () => !registry.haveAllJoined(Math.min(nodeCount, maxNodes ?? nodeCount)),
      onWaiting: (timeoutMs) => this.emit('waiting', { timeoutMs }),
      onNoUsableWorkers: (scene, error) => {
        dispatcher.failFrames(error, scene.frames);
        for (const fail of scene.draws) fail(error);
      },
    });
    const warn = (message: string): unknown => this.emit('warning', message);
    const displays = new Displays({ endpoint, registry, scenes, watchdog, warn });
    this.endpoint = endpoint;
    this.parts = { registry, scenes, pages, frames, displays, scheduler, dispatcher, watchdog, events: this };
    this.linkHost = {
      slots: new StagingSlots(endpoint),
      onMessage: options.onMessage,
      answer: (request) => pages.answer(request),
      admit: (link, hello) => {
        const node = registry.register(hello);
        return node && new JoinedNode(node, link, this.parts);
      },
    };
  }

  /** Resolves with the address as bound. */
  async listen(options: Pick<ServerOptions, 'address' | 'token' | 'tls'> = {}): Promise<string> {
    const server = await this.endpoint.listen({
      ...options,
      protocol: protocolName(),
      onConnection: (connection) => this.accept(connection),
      onRefusal: ({ badInput, code, message }, from) => {
        // A port scan is not worth a word; a worker with the wrong token or version is.
        if (!badInput) return;
        const advice = code === 'wrong-version' ? `, ${DIFFERENT_BUILDS}` : '';
        this.emit('warning', `turned away a worker at ${from}: ${message.replace(`${from}: `, '')}${advice}`);
      },
    });
    this.stopListening = () => server.close();
    return server.address;
  }

  /** Resolves when the last tile has been merged. */
  render(order: FrameOrder, signal?: AbortSignal): Promise<void> {
    const { scenes, frames, scheduler, dispatcher, watchdog } = this.parts;
    const { frameId } = order;
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      signal?.throwIfAborted();
      const scene = scenes.obtain(order.manifest);
      const abort = (): void => dispatcher.failFrames(signal?.reason, [frameId]);
      const retire = (): void => {
        signal?.removeEventListener('abort', abort);
        frames.delete(frameId);
        scene.frames.delete(frameId);
        watchdog.check();
      };
      signal?.addEventListener('abort', abort);
      const finish = (): void => {
        retire();
        resolve();
      };
      const fail = (error: unknown): void => {
        retire();
        reject(error);
      };
      frames.set(frameId, { order, scene, sentSettings: settingsToSend(order.settings), finish, fail });
      scene.frames.add(frameId);
      const keepsTogether = (): boolean => Boolean(scene.isPagedByNodes ?? scene.paged);
      scheduler.addFrame({ ...planFor(order), keepsTogether }, scene.readyEngines, order.tilesInFlight);
      dispatcher.dispatch();
      watchdog.check();
    });
  }

  /** Sends a scene to the nodes, which keep it until the function that this returns is called. */
  hold(manifest: Manifest): () => void {
    if (this.ended) throw this.ended;
    const scene = this.parts.scenes.obtain(manifest);
    scene.holders++;
    return () => scene.holders--;
  }

  dropUnusedScenes(): Promise<void> {
    return this.parts.scenes.dropUnused();
  }

  openDisplay(): Display {
    return this.parts.displays.open();
  }

  /** What will be leased next, in order. */
  *upcoming(): Generator<TileOrder> {
    for (const task of this.parts.scheduler.upcoming()) yield this.parts.frames.tileOrder(task);
  }

  statistics(): FarmStatistics {
    return this.parts.registry.statistics(this.endpoint);
  }

  paging(): Map<number, NodePaging> {
    return this.parts.registry.paging();
  }

  /** Fails the frames in progress, and any that are asked for later. */
  end(error: FarmError): void {
    this.ended ??= error;
    this.parts.dispatcher.failFrames(error);
    this.parts.displays.end(error);
  }

  /** Closes the endpoint, after telling the workers that the job is over unless it is only `suspended`. */
  async close({ suspended = false }: CloseOptions = {}): Promise<void> {
    this.end(farmClosed());
    this.removeAllListeners();
    this.stopListening?.();
    for (const link of this.links) {
      if (suspended) link.drop('the job has been suspended');
      else link.send({ type: 'done' });
    }
    await new Promise<void>((resolve) => {
      const timer = this.endpoint.clock.setTimer(CLOSE_TIMEOUT_MS, resolve);
      void Promise.all(Array.from(this.links, (link) => link.connection.closed)).then(() => resolve(timer.cancel()));
    });
    this.endpoint.close();
    this.parts.scenes.close();
  }

  private accept(connection: Connection): void {
    this.broadcast.add(connection);
    const link = new WorkerLink(connection, this.linkHost);
    this.links.add(link);
    void connection.closed.then(() => this.links.delete(link));
  }
}
