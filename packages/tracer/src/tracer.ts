import { availableParallelism } from 'node:os';
import { channelCount } from '@rayfabric/film/aovs';
import type { FlatScene } from '@rayfabric/scene';
import type {
  Accumulator,
  Blobs,
  GuidedScene,
  HeldBlob,
  HeldTile,
  JobOptions,
  PackedScene,
  PackerLink,
  Refinement,
  Tracer,
  TracerOptions,
} from './api.js';
import { checkInteger, checkSettings, checkStripes, checkWork } from './check.js';
import { TracerError } from './errors.js';
import { learn } from './guide/learner.js';
import type { Effort } from './jobs/board.js';
import type { DisplayJob, Job, TileJob } from './jobs/job.js';
import { LinkedScene } from './linked-scene.js';
import { type Manifest, unguided } from './manifest.js';
import { defaultMemory, residentBytes } from './memory/allowance.js';
import { Arena, Heap } from './memory/heap.js';
import { packCamera } from './pack/camera.js';
import { PackingQueue } from './packing-queue.js';
import type { PageSource } from './paging/api.js';
import type { BlobFiles } from './paging/blob-files.js';
import { Pager } from './paging/pager.js';
import { Pool } from './pool.js';
import { PackerHost } from './remote-packer.js';
import { Runtime } from './runtime.js';
import type { RenderSettings, Tile, Work } from './settings.js';
import { pixelsIn, type Stripes } from './stripes.js';

const MAX_THREADS = 1024;

type Unbound<Kind extends Job> = Omit<Kind, 'scene' | 'settings'>;

export function createTracer({
  threads = availableParallelism(),
  memory = defaultMemory(),
  files,
  pageSource,
}: TracerOptions = {}): Tracer {
  checkInteger('threads', threads, 1, MAX_THREADS);
  return new PooledTracer(threads, memory, files, pageSource);
}

class PooledTracer implements Tracer {
  readonly blobs: Blobs;
  readonly pages: Pager;
  private readonly heap = new Heap();
  private readonly pool: Pool;
  private readonly runtime: Runtime;
  private readonly packing: PackingQueue;
  /** By root hash: all who open the same scene share one. */
  private readonly linked = new Map<string, LinkedScene>();
  private readonly handles = new WeakMap<PackedScene, LinkedScene>();

  constructor(
    readonly threads: number,
    readonly memory: number,
    files: BlobFiles | undefined,
    pageSource: PageSource | undefined,
  ) {
    this.pool = new Pool(this.heap, threads);
    this.runtime = new Runtime(this.heap, this.pool, residentBytes(memory), files);
    this.blobs = this.runtime.blobs;
    this.pages = new Pager(this.runtime, this.pool, memory, pageSource);
    this.packing = new PackingQueue(this.runtime);
  }

  pack(scene: FlatScene): Promise<PackedScene> {
    return this.packing.pack(scene, (manifest) => this.open(manifest));
  }

  linkPacker(): PackerLink {
    const host = new PackerHost(this.runtime);
    return {
      invitation: host.invitation,
      open: (lent) => {
        const blobs = host.borrow(lent);
        try {
          return this.open(lent.manifest);
        } finally {
          for (const blob of blobs) blob.release();
        }
      },
    };
  }

  open(manifest: Manifest): PackedScene {
    const guide = manifest.guiding && this.holdGuide(manifest);
    const handle: PackedScene = {
      manifest,
      isPaged: this.pages.wouldPage(manifest),
      release: () => {
        this.handles.get(handle)?.release();
        this.handles.delete(handle);
        guide?.release();
      },
    };
    try {
      this.handles.set(handle, this.link(unguided(manifest)));
    } catch (error) {
      handle.release();
      throw error;
    }
    return handle;
  }

  async learnGuide(scene: Manifest, frames: readonly Float32Array[], unguidedSamples: number): Promise<GuidedScene> {
    const guiding = { scene: scene.root, unguidedSamples };
    const { blob, work } = await learn(this.runtime, frames, guiding);
    try {
      const blobs = [...scene.blobs, { hash: blob.hash, size: blob.size }];
      return Object.assign(this.open({ root: blob.hash, blobs, guiding }), { work });
    } finally {
      blob.release();
    }
  }

  async render(scene: PackedScene, settings: RenderSettings, work: Work, options?: JobOptions): Promise<Tile> {
    const { sums, pixelWork, release, ...effort } = await this.renderInPlace(scene, settings, work, options);
    const tile = { ...effort, sums: sums.slice(), pixelWork: pixelWork?.slice() };
    release();
    return tile;
  }

  async renderInPlace(
    scene: PackedScene,
    settings: RenderSettings,
    work: Work,
    options?: JobOptions,
  ): Promise<HeldTile> {
    checkSettings(settings);
    checkWork(settings, work);
    const { rect, sampleStart, sampleEnd, earlierSums, countPerPixel } = work;
    const pixels = rect.width * rect.height;
    const arena = new Arena(this.heap);
    try {
      const sums = viewAs(Float32Array, arena.allocate(4 * pixels * channelCount(settings)));
      const pixelWork = countPerPixel ? viewAs(Uint32Array, arena.allocate(4 * pixels)) : undefined;
      if (earlierSums) sums.set(earlierSums);
      const marks = work.listsPages && scene.isPaged ? arena.allocate(this.pages.pageCount).fill(0) : undefined;
      const memory = { sums: sums.byteOffset, pixelWork: pixelWork?.byteOffset, pageMarks: marks?.byteOffset };
      const job: Unbound<TileJob> = { kind: 'tile', rect, sampleStart, sampleEnd, ...memory };
      const effort = await this.run(scene, settings, job, options);
      return {
        ...effort,
        ...(marks && { pageRuns: this.pages.runsMarked(marks) }),
        sums,
        pixelWork,
        release: () => arena.free(),
      };
    } catch (error) {
      arena.free();
      throw error;
    }
  }

  accumulator(settings: RenderSettings, stripes: Stripes): Accumulator {
    checkSettings(settings);
    checkStripes(settings, stripes);
    const count = pixelsIn(stripes);
    const bytes = this.heap.allocate(4 * count * (1 + channelCount(settings)));
    const pixels = bytes.subarray(0, 4 * count);
    const memory = { pixels: pixels.byteOffset, sums: pixels.byteOffset + pixels.length };
    const refine = (scene: PackedScene, refinement: Refinement, options?: JobOptions): Promise<Effort> => {
      const job: Unbound<DisplayJob> = { kind: 'display', stripes, ...refinement, ...memory };
      return this.run(scene, { ...settings, noise: undefined }, job, options);
    };
    return { pixels, refine, release: () => this.heap.free(bytes) };
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private link(manifest: Manifest): LinkedScene {
    const { root } = manifest;
    const scene =
      this.linked.get(root) ?? new LinkedScene(this.runtime, this.pages, manifest, () => this.linked.delete(root));
    scene.retain();
    this.linked.set(root, scene);
    return scene;
  }

  private holdGuide({ root }: Manifest): HeldBlob {
    const guide = this.blobs.hold(root);
    if (!guide) throw new TracerError('missing-blob', `the scene's guide, ${root}, has not arrived`);
    return guide;
  }

  private async run(
    handle: PackedScene,
    { camera, ...settings }: RenderSettings,
    job: Unbound<TileJob> | Unbound<DisplayJob>,
    { signal, gpu }: JobOptions = {},
  ): Promise<Effort> {
    const linked = this.handles.get(handle);
    if (!linked) throw new TracerError('closed', 'the scene has been released');
    const arena = new Arena(this.heap);
    const unguidedSamples = handle.manifest.guiding?.unguidedSamples ?? Infinity;
    const guide = job.sampleEnd > unguidedSamples ? this.holdGuide(handle.manifest) : undefined;
    const sampleStart = guide && job.sampleStart <= unguidedSamples ? 0 : job.sampleStart;
    linked.retain();
    try {
      const { origin, first: _, ...scene } = await linked.bindings;
      scene.guide = guide?.bytes.byteOffset ?? 0;
      if (camera && scene.shutterSteps === 0) {
        const packing = packCamera(camera, origin);
        const record = arena.allocate(packing.byteLength);
        packing.write(record);
        scene.ownCamera = record.byteOffset;
      }
      const bound = { ...job, sampleStart, scene, settings };
      if (gpu) {
        gpu.checkScene(handle);
        const regions = [...linked.regions, ...arena.allocations, ...(guide ? [guide.bytes] : [])];
        return await gpu.render(bound, { heap: this.heap, pool: this.pool, regions, signal });
      }
      return await this.pool.render(bound, signal);
    } finally {
      guide?.release();
      arena.free();
      linked.release();
    }
  }
}

function viewAs<View>(
  Type: new (buffer: ArrayBufferLike, offset: number, length: number) => View,
  bytes: Uint8Array,
): View {
  return new Type(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}
