import type { Vector } from '@rayfabric/scene';
import type { HeldBlob } from './api.js';
import { TracerError } from './errors.js';
import { BVH_WIDTH, SCENE, type SceneFields } from './generated/layouts.js';
import type { SceneBindings } from './jobs/job.js';
import type { Manifest, PackedInstant, Root } from './manifest.js';
import { Arena } from './memory/heap.js';
import { PLAN_BYTES, REFERENCE_BYTES } from './pack/bvh.js';
import { viewOf } from './pack/packing.js';
import type { Runtime } from './runtime.js';
import type { TopLevel } from './thread/index.js';

/**
 * A scene ready to render. Blobs hold no addresses, so opening links them: it makes tables of where they are, and the
 * small BVHs that lead from one to another.
 */
export class LinkedScene {
  readonly bindings: Promise<SceneBindings & { origin: Vector; first: SceneFields }>;
  private readonly runtime: Runtime;
  private readonly blobs = new Map<string, HeldBlob>();
  private readonly arena: Arena;
  private readonly onFreed: () => void;
  /** The BVH of each mesh, by its pieces' hashes: instants share most of them. */
  private readonly geometries = new Map<string, number>();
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
    const { origin, instants }: Root = JSON.parse(Buffer.from(this.bytesOf(rootHash)).toString());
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
    };
  }

  private async linkInstant(instant: PackedInstant, origin: Vector): Promise<SceneFields> {
    const address = (hash: string): number => this.bytesOf(hash).byteOffset;
    const table = (hashes: string[]): number => this.arena.store(hashes.map(address));
    const roots: number[] = [];
    for (const pieces of instant.geometries) {
      const root = this.geometries.get(String(pieces)) ?? (await this.join({ pieces: pieces.map(address) }));
      this.geometries.set(String(pieces), root);
      roots.push(root);
    }
    const geometry = {
      instances: address(instant.instances),
      meshes: table(instant.meshes),
      geometries: this.arena.store(roots),
    };
    const { firstShared: first, instanceCount: end } = instant;
    const shared = first < end ? { ...geometry, first, end } : undefined;
    return {
      ...geometry,
      origin,
      world: await this.join({ pieces: instant.world.map(address), shared }),
      camera: address(instant.camera),
      materials: address(instant.materials),
      images: table(instant.images),
      lights: address(instant.lights),
      maps: table(instant.maps),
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
