// The steps that make a scene's meshes, images and BVHs.
import { setImmediate } from 'node:timers/promises';
import type { FlatImage, FlatMesh } from '@rayfabric/scene';
import { allFinished } from '../all-finished.js';
import { hashOf } from '../manifest.js';
import type { Runtime } from '../runtime.js';
import { BATCH_TRIANGLES } from './batches.js';
import { buildBvhs } from './bvh.js';
import type { PackCache } from './cache.js';
import { BVH_BYTES_PER_TRIANGLE, meshBytes, WORKING_BYTES } from './estimate.js';
import { packMesh } from './mesh.js';
import type { Packing } from './packing.js';
import { type Part, trianglesIn } from './parts.js';
import { goesToDisk, type SceneBlobs, type Step } from './scene-blobs.js';
import { packImage } from './texture.js';

export interface BlobStep extends Step {
  pack(): Packing | Promise<Packing>;
}

export interface BvhStep extends Step {
  parts: readonly Part[];
}

/** One batch is read and written while the threads build another. */
const BATCHES_AT_ONCE = 2;

export class Steps {
  constructor(
    private readonly runtime: Runtime,
    private readonly cache: PackCache,
    private readonly blobs: SceneBlobs,
    /** Whether the scene's blobs cannot all stay in the kernel's memory. */
    private readonly isLarge: boolean,
  ) {}

  ofMesh(mesh: FlatMesh): BlobStep {
    const key = `mesh ${this.nameOf(mesh)}`;
    return { ...this.step(key, Boolean(mesh.stored), meshBytes(mesh)), pack: () => packMesh(mesh) };
  }

  ofImage(image: FlatImage): BlobStep {
    const { deferred } = image;
    const pack = async (): Promise<Packing> =>
      packImage(deferred ? { ...image, rgba: await deferred.decode() } : image);
    const key = `image ${deferred?.key ?? this.cache.nameOf(image)}`;
    // Writing the texels of a resident scene would take longer than decoding them.
    return { ...this.step(key, Boolean(deferred) && this.isLarge, packImage(image).byteLength), pack };
  }

  /** For a blob that is never paged. */
  ofTable<Source extends object>(source: Source, pack: (source: Source) => Packing): BlobStep {
    return {
      key: this.cache.nameOf(source),
      isLasting: false,
      leavesMemory: false,
      bytes: 0,
      pack: () => pack(source),
    };
  }

  ofBvh(parts: readonly Part[]): BvhStep {
    const description = JSON.stringify(parts.map((part) => ({ ...part, mesh: this.nameOf(part.mesh) })));
    const isLasting = parts.length > 0 && parts.every(({ mesh }) => mesh.stored);
    const bytes = trianglesIn(parts) * BVH_BYTES_PER_TRIANGLE;
    return { ...this.step(`bvh ${hashOf(Buffer.from(description))}`, isLasting, bytes), parts };
  }

  async makeBlobs(steps: readonly BlobStep[]): Promise<void> {
    const left = this.unfinished(steps);
    const make = async (step: BlobStep): Promise<void> => {
      // Between steps, the threads get a chance to be handed their next task.
      await setImmediate();
      this.blobs.finish(step, [this.blobs.add(await this.runtime.writeBlob(await step.pack()), step)]);
    };
    const largest = left.reduce((most, { bytes }) => Math.max(most, bytes), 1);
    const atOnce = Math.max(1, Math.min(left.length, Math.floor(WORKING_BYTES / largest)));
    await fewAtOnce(left, atOnce, make);
  }

  async makeBvhs(steps: readonly BvhStep[]): Promise<void> {
    const left = this.unfinished(steps);
    const [toDisk, inMemory] = [left.filter(goesToDisk), left.filter((step) => !goesToDisk(step))];
    const build = async (group: BvhStep[]): Promise<void> => {
      const bvhs = group.map(({ parts }) => parts);
      const built = await buildBvhs(this.runtime, bvhs, (blob) => this.blobs.add(blob, group[0]));
      for (const [index, step] of group.entries()) this.blobs.finish(step, built[index]);
    };
    await allFinished([build(inMemory), fewAtOnce(inGroups(toDisk), BATCHES_AT_ONCE, build)]);
  }

  private unfinished<Kind extends Step>(steps: readonly Kind[]): Kind[] {
    const left = steps.filter((step) => !this.blobs.isFinished(step));
    return [...new Map(left.map((step) => [step.key, step])).values()];
  }

  private step(key: string, isLasting: boolean, bytes: number): Step {
    return { key, isLasting, leavesMemory: this.isLarge, bytes };
  }

  private nameOf(mesh: FlatMesh): string {
    return mesh.stored?.key ?? this.cache.nameOf(mesh);
  }
}

/** Small BVHs are built together, to keep the threads busy. */
function inGroups(steps: readonly BvhStep[]): BvhStep[][] {
  const groups: BvhStep[][] = [];
  let triangles = Infinity;
  for (const step of steps) {
    triangles += trianglesIn(step.parts);
    if (triangles > BATCH_TRIANGLES) {
      groups.push([]);
      triangles = trianglesIn(step.parts);
    }
    groups.at(-1)?.push(step);
  }
  return groups;
}

/** After a failure, no more are begun. */
async function fewAtOnce<Item>(
  items: readonly Item[],
  atOnce: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const left = items.toReversed();
  const lane = async (): Promise<void> => {
    try {
      for (let item = left.pop(); item; item = left.pop()) await work(item);
    } finally {
      left.length = 0;
    }
  };
  await allFinished(Array.from({ length: atOnce }, lane));
}
