import type { Vector } from '@rayfabric/scene';
import type { HeldBlob } from './api.js';
import { TracerError } from './errors.js';
import { BVH_WIDTH } from './generated/layouts.js';
import type { SceneBindings } from './jobs/job.js';
import type { Manifest, Root } from './manifest.js';
import { Arena } from './memory/heap.js';
import { PLAN_BYTES, REFERENCE_BYTES } from './pack/bvh.js';
import type { Runtime } from './runtime.js';
import type { TopLevel } from './thread/index.js';

/**
 * A scene ready to render. Blobs hold no addresses, so opening links them: it makes tables of where they are, and the
 * small BVHs that lead from one to another.
 */
export class LinkedScene {
  readonly bindings: Promise<SceneBindings & { origin: Vector }>;
  private readonly runtime: Runtime;
  private readonly blobs = new Map<string, HeldBlob>();
  private readonly arena: Arena;
  private readonly onFreed: () => void;
  /** Linking counts as the first. */
  private users = 1;

  /** The caller must `retain` it before its next await. */
  constructor(runtime: Runtime, manifest: Manifest, onFreed: () => void) {
    const missing = manifest.blobs.find(({ hash }) => !runtime.blobs.has(hash));
    if (missing) throw new TracerError('missing-blob', `blob ${missing.hash} of the scene has not arrived`);
    for (const { hash } of manifest.blobs) {
      const blob = this.blobs.get(hash) ?? runtime.blobs.hold(hash);
      if (blob) this.blobs.set(hash, blob);
    }
    this.runtime = runtime;
    this.arena = new Arena(runtime.heap);
    this.onFreed = onFreed;
    this.bindings = this.link(manifest.root);
    // A failure to link reaches whoever renders.
    const linked = (): void => this.release();
    this.bindings.then(linked, linked);
  }

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users > 0) return;
    for (const blob of this.blobs.values()) blob.release();
    this.arena.free();
    this.onFreed();
  }

  private bytesOf(hash: string): Uint8Array {
    const blob = this.blobs.get(hash);
    if (!blob) throw new TracerError('missing-blob', `the scene's manifest leaves out blob ${hash}`);
    return blob.bytes;
  }

  private async link(rootHash: string): LinkedScene['bindings'] {
    const root: Root = JSON.parse(Buffer.from(this.bytesOf(rootHash)).toString());
    const address = (hash: string): number => this.bytesOf(hash).byteOffset;
    const table = (hashes: string[]): number => this.arena.store(hashes.map(address));
    const roots: number[] = [];
    for (const pieces of root.geometries) roots.push(await this.join({ pieces: pieces.map(address) }));
    const geometry = {
      instances: address(root.instances),
      meshes: table(root.meshes),
      geometries: this.arena.store(roots),
    };
    const { firstShared: first, instanceCount: end } = root;
    const shared = first < end ? { ...geometry, first, end } : undefined;
    return {
      ...geometry,
      origin: root.origin,
      world: await this.join({ pieces: root.world.map(address), shared }),
      camera: address(root.camera),
      materials: address(root.materials),
      images: table(root.images),
      lights: address(root.lights),
      maps: table(root.maps),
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
