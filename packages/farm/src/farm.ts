import { EventEmitter } from 'node:events';
import { decodeTile, Frame } from '@rayfabric/film';
import { channelCount, checkSettings, type Manifest, type PagingCounters } from '@rayfabric/tracer';
import { resolveOptions } from '@rayfabric/transport';
import type {
  CloseOptions,
  Farm,
  FarmDisplay,
  FarmEvents,
  FarmOptions,
  FarmStatistics,
  FrameOptions,
  FrameRequest,
  RenderedFrame,
} from './api.js';
import { checkCount, checkLocalNodes, checkRegion, checkTiling } from './checks.js';
import { type FrameOrder, formatOf } from './coordinator/frames.js';
import { FarmError, farmClosed } from './errors.js';
import type { LocalNodes } from './local/local-nodes.js';
import { startProcessNodes } from './local/process-nodes.js';
import { startSimulatedNodes } from './local/simulated-nodes.js';
import { ThrashingWatch } from './paging/thrashing.js';
import { MAX_THREADS } from './protocol.js';
import { areaOf, sampleTotal } from './scheduler/rects.js';
import { samplesIn } from './scheduler/tile-queue.js';

/** Starts a coordinator and its local nodes. Call it before loading the scene: the nodes start meanwhile. */
export async function startFarm(options: FarmOptions): Promise<Farm> {
  const { listen, nodes = listen === undefined ? 1 : 0 } = options;
  const simulated = (options.transport?.transport ?? 'sim') === 'sim';
  if (simulated && listen !== undefined) {
    throw new FarmError(
      'bad-option',
      'no worker can join a simulated fabric; use --listen with --transport tcp or verbs',
    );
  }
  if (nodes !== 0 || listen === undefined) checkLocalNodes(nodes, simulated);
  resolveOptions(options.transport ?? {}, Math.max(1, nodes + (options.expectedNodes ?? 0)));
  if (simulated && options.gpu !== undefined) {
    throw new FarmError('bad-option', 'simulated nodes have no GPUs; use --gpu with --transport tcp or verbs');
  }
  checkCount('threads', options.threads, options.gpu === undefined ? 1 : 0, MAX_THREADS);
  checkCount('memory', options.memory, 1);
  checkCount('maxNodes', options.maxNodes, Math.max(1, nodes));
  return new RunningFarm(await (simulated ? startSimulatedNodes : startProcessNodes)(options, nodes), options);
}

class RunningFarm extends EventEmitter<FarmEvents> implements Farm {
  readonly join: Farm['join'];
  readonly ready: Promise<void>;
  private readonly local: LocalNodes;
  private readonly tracer: FarmOptions['tracer'];
  private readonly rendering = new Set<Promise<unknown>>();
  private readonly thrashing = new ThrashingWatch(
    () => this.pagingCounters(),
    (message) => this.emit('warning', message),
  );
  private closing: Promise<void> | undefined;
  private nextFrameId = 0;

  constructor(local: LocalNodes, { tracer }: FarmOptions) {
    super();
    this.local = local;
    this.tracer = tracer;
    this.join = local.join;
    this.ready = local.ready;
    local.coordinator
      .on('join', (event) => this.emit('join', event))
      .on('leave', (event) => this.emit('leave', event))
      .on('waiting', (event) => this.emit('waiting', event))
      .on('warning', (message) => this.emit('warning', message));
    // Simulated nodes have joined already. The caller hears of it once it has had the chance to listen.
    const joined = this.statistics().nodes.filter((node) => node.connected);
    setImmediate(() => {
      for (const { id, name, threads } of joined) this.emit('join', { node: { id, name, threads }, rejoined: false });
    });
  }

  async render(request: FrameRequest, options: FrameOptions = {}): Promise<RenderedFrame> {
    const scene = this.tracer.open(request.manifest);
    return this.track(this.renderFrame(this.nextFrameId++, request, options)).finally(() => scene.release());
  }

  hold(manifest: Manifest): { release(): void } {
    return { release: this.local.coordinator.hold(manifest) };
  }

  dropUnusedScenes(): Promise<void> {
    return this.local.run(() => this.local.coordinator.dropUnusedScenes());
  }

  openDisplay(): FarmDisplay {
    const display = this.local.coordinator.openDisplay();
    const watched = this.thrashing.begin();
    return {
      draw: async (request, signal) => {
        checkSettings(request.settings);
        checkCount('samples', request.samples, 1, request.settings.spp);
        if (this.closing) throw farmClosed();
        watched.checkSoFar();
        return this.track(this.local.draw(display, request, signal));
      },
      close: () => display.close(),
    };
  }

  fail(error: FarmError): void {
    this.local.coordinator.end(error);
  }

  statistics(): FarmStatistics {
    const reports = [...this.local.coordinator.paging().values()];
    const counters = [...this.pagingCounters().values()];
    const sum = <Key extends string>(all: readonly Record<Key, number>[], key: Key): number =>
      all.reduce((total, each) => total + each[key], 0);
    const paging = {
      misses: sum(counters, 'misses'),
      bytesFromDisk: sum(counters, 'bytesFromDisk'),
      bytesFromPeers: sum(reports, 'bytesFromPeers'),
      bytesFromCoordinator: sum(reports, 'bytesFromCoordinator'),
    };
    return { ...this.local.coordinator.statistics(), paging };
  }

  close(options?: CloseOptions): Promise<void> {
    this.closing ??= this.shutDown(options);
    return this.closing;
  }

  /** The coordinator's own tracer renders for simulated nodes, which nobody can join. */
  private pagingCounters(): ReadonlyMap<number, PagingCounters> {
    return this.join ? this.local.coordinator.paging() : new Map([[0, this.tracer.pages.counters()]]);
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.rendering.add(work);
    return work.finally(() => this.rendering.delete(work));
  }

  private async shutDown(options?: CloseOptions): Promise<void> {
    this.local.coordinator.end(farmClosed());
    await Promise.allSettled(this.rendering);
    await this.local.close(options);
  }

  private async renderFrame(
    frameId: number,
    request: FrameRequest,
    { signal, onTile }: FrameOptions,
  ): Promise<RenderedFrame> {
    const startMs = performance.now();
    const { settings, region = { x: 0, y: 0, width: settings.width, height: settings.height } } = request;
    const channels = channelCount(settings);
    checkTiling(request, channels);
    checkRegion(region, settings);
    if (this.closing) throw farmClosed();

    const frame = request.frame ?? new Frame({ ...region, channels });
    const { resumedTiles = 0, isTraining } = request;
    const totalSamples = areaOf(region) * settings.spp;
    let doneSamples = request.frame ? sampleTotal(frame) : 0;
    const done = doneSamples > 0 ? frame : undefined;
    let tiles = 0;
    const watched = this.thrashing.begin();
    const merge: FrameOrder['merge'] = (task, bytes, nodeId) => {
      frame.put(task.rect, decodeTile(bytes as Uint8Array, task.sampleEnd, formatOf(request)), task.sampleEnd);
      tiles++;
      doneSamples += samplesIn(task);
      const tile = { ...task, nodeId, doneSamples, totalSamples };
      watched.checkSoFar();
      onTile?.(tile);
      if (!isTraining) this.emit('tile', tile);
    };

    if (!isTraining) this.emit('frame', { frameId, frame, resumedTiles, doneSamples, totalSamples });
    const read: FrameOrder['read'] = (rect) => frame.read(rect);
    const timing = await this.local.render({ ...request, frameId, region, channels, done, read, merge }, signal);
    if (!isTraining) watched.checkAtEnd();
    const seconds = (performance.now() - startMs) / 1000;
    return { frame, seconds, ...timing, tiles, resumedTiles, ...this.statistics() };
  }
}
