import type { Vector } from '@rayfabric/scene';
import { BVH_WIDTH, SCENE, type SceneFields } from './generated/layouts.js';
import type { SceneBindings } from './jobs/job.js';
import type { Manifest, PackedInstant, Root } from './manifest.js';
import { Arena } from './memory/heap.js';
import { PLAN_BYTES, REFERENCE_BYTES } from './pack/bvh.js';
import { viewOf } from './pack/packing.js';
import type { Pager } from './paging/pager.js';
import type { Runtime } from './runtime.js';
import { SceneBlobs } from './scene-blobs.js';
import type { TopLevel } from './thread/index.js';

/**
 * A scene ready to render. Blobs hold no addresses, so opening links them: it makes tables of where they are, and the
 * small BVHs that lead from one to another.
 */
export class LinkedScene {
  readonly bindings: Promise<SceneBindings & { origin: Vector; first: SceneFields }>;
  private readonly runtime: Runtime;
  private readonly blobs: SceneBlobs;
  private readonly arena: Arena;
  private readonly onFreed: () => void;
  /** The BVH of each mesh, by its pieces' hashes: instants share most of them. */
  private readonly geometries = new Map<string, number>();
  /** Linking counts as the first. */
  private users = 1;

  /** The caller must `retain` it before its next await. */
  constructor(runtime: Runtime, pager: Pager, manifest: Manifest, onFreed: () => void) {
    this.blobs = new SceneBlobs(runtime, pager, manifest);
    this.runtime = runtime;
    this.arena = new Arena(runtime.heap);
    this.onFreed = onFreed;
    this.bindings = this.link(manifest.root);
    // A failure to link reaches whoever renders.
    const linked = (): void => this.release();
    this.bindings.then(linked, linked);
  }

  get isPaged(): boolean {
    return this.blobs.paged !== undefined;
  }

  /** All the memory that its paths read, unless it is paged. */
  get regions(): Uint8Array[] {
    return [...this.blobs.resident, ...this.arena.allocations];
  }

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users > 0) return;
    this.blobs.release();
    this.arena.free();
    this.onFreed();
  }

  private async link(rootHash: string): LinkedScene['bindings'] {
    if (this.blobs.paged) await this.blobs.paged.described;
    const { origin, instants }: Root = JSON.parse(Buffer.from(this.blobs.bytesOf(rootHash)).toString());
    const records = this.arena.allocate(instants.length * SCENE.bytes);
    const linked: SceneFields[] = [];
    for (const instant of instants) linked.push(await this.linkInstant(instant, origin));
    for (const [index, fields] of linked.entries()) SCENE.write(viewOf(records), index * SCENE.bytes, fields);
    return {
      origin,
      first: linked[0],
      instants: records.byteOffset,
      shutterSteps: instants.length - 1,
      ownCamera: 0,
      guide: 0,
      isPaged: this.isPaged,
    };
  }

  private async linkInstant(instant: PackedInstant, origin: Vector): Promise<SceneFields> {
    const { arena, blobs } = this;
    const address = (hash: string): number => blobs.bytesOf(hash).byteOffset;
    const piece = (hash: string): number => blobs.piece(hash);
    const roots: number[] = [];
    for (const pieces of instant.geometries) {
      const root = this.geometries.get(String(pieces)) ?? (await this.join({ pieces: pieces.map(piece) }));
      this.geometries.set(String(pieces), root);
      roots.push(root);
    }
    const geometry = {
      instances: address(instant.instances),
      meshes: arena.store(instant.meshes.map((hash) => blobs.mesh(hash))),
      geometries: arena.store(roots),
    };
    const { firstShared: first, instanceCount: end } = instant;
    const shared = first < end ? { ...geometry, first, end } : undefined;
    return {
      ...geometry,
      origin,
      world: await this.join({ pieces: instant.world.map(piece), shared }),
      camera: address(instant.camera),
      materials: address(instant.materials),
      images: arena.store(instant.images.map((hash) => blobs.image(hash))),
      lights: address(instant.lights),
      maps: arena.store(instant.maps.map(address)),
      nextFrame: instant.nextFrame ? address(instant.nextFrame) : 0,
    };
  }

  /** Returns the address of one BVH over all that `topLevel` lists. */
  private async join(topLevel: TopLevel): Promise<number> {
    const { pieces, shared } = topLevel;
    if (pieces.length === 1 && !shared) return pieces[0];
    const { heap, pool } = this.runtime;
    const capacity = pieces.length * BVH_WIDTH + (shared ? shared.end - shared.first : 0);
    const scratch = new Arena(heap);
    try {
      const references = scratch.allocate(capacity * REFERENCE_BYTES).byteOffset;
      const branches = scratch.allocate((capacity + 1) * PLAN_BYTES).byteOffset;
      const address = this.arena.allocate(
        await pool.run('planTopLevel', { ...topLevel, references, branches }),
      ).byteOffset;
      await pool.run('writeTopLevel', { branches, address });
      return address;
    } finally {
      scratch.free();
    }
  }
}
