import { availableParallelism } from 'node:os';
import type { FlatScene } from '@rayfabric/scene';
import type { Blobs, PackedScene, Tracer, TracerOptions } from './api.js';
import { checkInteger, checkSettings, checkWork } from './check.js';
import { TracerError } from './errors.js';
import type { Manifest } from './manifest.js';
import { OpenScene } from './open-scene.js';
import { Memo } from './pack/memo.js';
import { Packer } from './pack/packer.js';
import type { RenderSettings, Tile, Work } from './settings.js';
import { Workshop } from './workshop.js';

const MAX_THREADS = 1024;

export function createTracer({ threads = availableParallelism() }: TracerOptions = {}): Tracer {
  checkInteger('threads', threads, 1, MAX_THREADS);
  return new PooledTracer(threads);
}

class PooledTracer implements Tracer {
  readonly threads: number;
  readonly blobs: Blobs;
  readonly #workshop: Workshop;
  readonly #memo: Memo;
  /** By root hash: all who open the same scene share one. */
  readonly #open = new Map<string, OpenScene>();
  readonly #handles = new WeakMap<PackedScene, OpenScene>();
  /** Scenes are packed in turn, so that each can reuse the blobs of the one before. */
  #lastPack: Promise<unknown> = Promise.resolve();

  constructor(threads: number) {
    this.threads = threads;
    this.#workshop = new Workshop(threads);
    this.blobs = this.#workshop.blobs;
    this.#memo = new Memo(this.blobs);
  }

  pack(scene: FlatScene): Promise<PackedScene> {
    const packed = this.#lastPack.then(() => this.#pack(scene));
    this.#lastPack = packed.catch(() => {});
    return packed;
  }

  open(manifest: Manifest): PackedScene {
    const { root } = manifest;
    const scene = this.#open.get(root) ?? new OpenScene(this.#workshop, manifest, () => this.#open.delete(root));
    const handle: PackedScene = {
      manifest,
      release: () => {
        if (this.#handles.delete(handle)) scene.release();
      },
    };
    scene.retain();
    this.#open.set(root, scene);
    this.#handles.set(handle, scene);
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
    const scene = this.#handles.get(handle);
    if (!scene) throw new TracerError('closed', 'the scene has been released');
    // Piscina would abort a task by ending its thread; a flag that the thread looks at lets it live.
    const aborted = signal && new Int32Array(new SharedArrayBuffer(4));
    const abort = (): unknown => aborted && Atomics.store(aborted, 0, 1);
    signal?.addEventListener('abort', abort);
    scene.retain();
    try {
      const tile = await this.#workshop.pool.run('render', { scene: await scene.bindings, settings, work, aborted });
      if (!tile) throw signal?.reason;
      return tile;
    } finally {
      signal?.removeEventListener('abort', abort);
      scene.release();
    }
  }

  close(): Promise<void> {
    return this.#workshop.pool.close();
  }

  async #pack(scene: FlatScene): Promise<PackedScene> {
    const packer = new Packer(this.#workshop, this.#memo);
    try {
      this.#memo.forgetFreed();
      return this.open(await packer.pack(scene));
    } finally {
      packer.release();
    }
  }
}
