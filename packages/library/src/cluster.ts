import { type CloseOptions, type Farm, startFarm } from '@rayfabric/farm';
import {
  allocatedThreads,
  findRank,
  gpuShareOf,
  memoryFor,
  openPeers,
  type Peers,
  planLaunch,
  threadsFor,
} from '@rayfabric/farm/launch';
import type { FlattenOptions } from '@rayfabric/scene';
import { createTracer, type Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { OptionError } from './errors.js';
import { FramePool } from './frame-pool.js';
import { FileScenes } from './scene/file-scenes.js';
import { OpenScene } from './scene/open-scene.js';
import { openSceneCache, type SceneCache } from './scene/scene-cache.js';
import { cacheOf, transportOf } from './translate.js';

/** A farm with all that it runs on: the tracer, the thread that reads scenes, and the workers that were launched for it. */
export class Cluster {
  readonly tracer: Tracer;
  /** Resolves when the coordinator is listening. Scenes may be loaded meanwhile. */
  readonly farm: Promise<Farm>;
  readonly frames = new FramePool();
  private readonly files: FileScenes;
  private readonly cache: SceneCache;
  /** Those that this cluster started, and so must end. */
  private hosts: Peers | undefined;
  private readonly closed = new AbortController();
  private closing: Promise<void> | undefined;

  /** `ranks` are the other processes of an srun or mpirun, which the caller closes. */
  constructor(
    readonly options: CheckedOptions,
    ranks?: Peers,
  ) {
    const { nodes, listen, hosts, hostfile } = options;
    if (nodes === 0 && !(listen || hosts || hostfile || ranks)) {
      throw new OptionError('--nodes 0 leaves nobody to render; add --listen');
    }
    this.cache = openSceneCache(options);
    this.tracer = createTracer({
      // With the processor left out of rendering, it still packs the scene.
      threads: threadsFor(options.threads, ranks?.localSize) || allocatedThreads(),
      memory: memoryFor(options.memory, ranks?.localSize),
      files: this.cache.files,
    });
    this.files = new FileScenes(this.tracer);
    this.farm = this.start(ranks);
    // Whoever uses the farm hears of a failure.
    this.farm.catch(() => {});
  }

  openFile(
    file: string | Uint8Array,
    onWarning: (message: string) => void,
    framing?: FlattenOptions['framing'],
  ): OpenScene {
    return new OpenScene(this.files.open(file, onWarning, framing), this.tracer);
  }

  close(options?: CloseOptions): Promise<void> {
    this.closing ??= this.shutDown(options);
    return this.closing;
  }

  private async start(ranks?: Peers): Promise<Farm> {
    const { options, tracer } = this;
    const threads = threadsFor(options.threads, ranks?.localSize);
    const gpu = options.gpu?.toString();
    if (!ranks) this.hosts = await openPeers(options);
    const transport = { heartbeatTimeoutMs: options.leaseSeconds * 1000, ...transportOf(options) };
    const launch = await planLaunch({ ...options, transport, threads, gpu }, ranks ?? this.hosts);
    const { token, tls, waitSeconds } = options;
    const fail: Farm['fail'] = (reason) =>
      void this.farm.then(
        (farm) => farm.fail(reason),
        () => {},
      );
    const farm = await startFarm({
      ...launch.options,
      tracer,
      threads,
      memory: options.memory,
      cache: cacheOf(options),
      gpu,
      gpuShare: ranks && gpuShareOf(findRank()),
      signal: AbortSignal.any([this.closed.signal, ...(options.signal ? [options.signal] : [])]),
      onGpuEvent: ({ kind, message }) => (kind === 'warning' ? options.onWarning : options.onNotice)(message),
      onListening: (join) => launch.invite({ join }, fail),
      token,
      tls,
      waitForWorkersMs: waitSeconds * 1000,
    });
    farm.on('warning', options.onWarning);
    return farm;
  }

  private async shutDown(options?: CloseOptions): Promise<void> {
    this.closed.abort();
    this.files.close();
    try {
      await (await this.farm.catch(() => undefined))?.close(options);
    } finally {
      await Promise.all([this.tracer.close(), this.hosts?.close()]).finally(this.cache.close);
    }
  }
}
