import { availableParallelism } from 'node:os';
import type { FlatScene } from '@rayfabric/scene';
import type { Blobs, PackedScene, Tracer, TracerOptions } from './api.js';
import { checkInteger, checkSettings, checkWork } from './check.js';
import { TracerError } from './errors.js';
import { LinkedScene } from './linked-scene.js';
import type { Manifest } from './manifest.js';
import { PackCache } from './pack/cache.js';
import { Packer } from './pack/packer.js';
import { Runtime } from './runtime.js';
import type { RenderSettings, Tile, Work } from './settings.js';

const MAX_THREADS = 1024;

export function createTracer({ threads = availableParallelism() }: TracerOptions = {}): Tracer {
  checkInteger('threads', threads, 1, MAX_THREADS);
  return new PooledTracer(threads);
}

class PooledTracer implements Tracer {
  readonly threads: number;
  readonly blobs: Blobs;
  private readonly runtime: Runtime;
  private readonly cache: PackCache;
  /** By root hash: all who open the same scene share one. */
  private readonly linked = new Map<string, LinkedScene>();
  private readonly handles = new WeakMap<PackedScene, LinkedScene>();
  /** Scenes are packed in turn, so that each can reuse the blobs of the one before. */
  private lastPack: Promise<unknown> = Promise.resolve();

  constructor(threads: number) {
    this.threads = threads;
    this.runtime = new Runtime(threads);
    this.blobs = this.runtime.blobs;
    this.cache = new PackCache(this.blobs);
  }

  pack(scene: FlatScene): Promise<PackedScene> {
    const packed = this.lastPack.then(() => this.packNow(scene));
    this.lastPack = packed.catch(() => {});
    return packed;
  }

  open(manifest: Manifest): PackedScene {
    const { root } = manifest;
    const scene = this.linked.get(root) ?? new LinkedScene(this.runtime, manifest, () => this.linked.delete(root));
    const handle: PackedScene = {
      manifest,
      release: () => {
        if (this.handles.delete(handle)) scene.release();
      },
    };
    scene.retain();
    this.linked.set(root, scene);
    this.handles.set(handle, scene);
    return handle;
  }

  async render(
    handle: PackedScene,
    settings: RenderSettings,
    work: Work,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<Tile> {
    checkSettings(settings);
    checkWork(settings, work);
    signal?.throwIfAborted();
    const scene = this.handles.get(handle);
    if (!scene) throw new TracerError('closed', 'the scene has been released');
    // Piscina would abort a task by ending its thread; a flag that the thread looks at lets it live.
    const aborted = signal && new Int32Array(new SharedArrayBuffer(4));
    const abort = (): unknown => aborted && Atomics.store(aborted, 0, 1);
    signal?.addEventListener('abort', abort);
    scene.retain();
    try {
      const tile = await this.runtime.pool.run('render', { scene: await scene.bindings, settings, work, aborted });
      if (!tile) throw signal?.reason;
      return tile;
    } finally {
      signal?.removeEventListener('abort', abort);
      scene.release();
    }
  }

  close(): Promise<void> {
    return this.runtime.pool.close();
  }

  private async packNow(scene: FlatScene): Promise<PackedScene> {
    const packer = new Packer(this.runtime, this.cache);
    try {
      this.cache.forgetFreed();
      return this.open(await packer.pack(scene));
    } finally {
      packer.release();
    }
  }
}
