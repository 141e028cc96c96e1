import { setImmediate } from 'node:timers/promises';
import type { FlatScene, Vector } from '@rayfabric/scene';
import { allFinished } from '../all-finished.js';
import type { HeldBlob } from '../api.js';
import { type BlobInfo, hashOf, type Manifest, type PackedInstant, pageableBlobs, type Root } from '../manifest.js';
import type { Runtime } from '../runtime.js';
import { type Arrangement, arrange } from './arrangement.js';
import { buildBvhs } from './bvh.js';
import type { PackCache } from './cache.js';
import { packCamera } from './camera.js';
import { refuseIfTooLarge } from './estimate.js';
import { packInstances } from './instances.js';
import { packLights } from './light/index.js';
import { packEnvironmentMap } from './light/map.js';
import { packMaterials } from './material/index.js';
import { packMesh } from './mesh.js';
import { packNextFrame } from './next-frame.js';
import { worldOrigin } from './origin.js';
import type { Packing } from './packing.js';
import { type Part, partsOfBvhs } from './parts.js';
import { packImage } from './texture.js';

/** Turns one scene into blobs, which it holds until `release`. */
export class Packer {
  private readonly runtime: Runtime;
  private readonly cache: PackCache;
  private readonly held: HeldBlob[] = [];

  constructor(runtime: Runtime, cache: PackCache) {
    this.runtime = runtime;
    this.cache = cache;
  }

  async pack(scene: FlatScene): Promise<Manifest> {
    const origin = worldOrigin(scene);
    const root: Root = { origin, instants: [] };
    // In turn, so that each finds the blobs of all that has not moved.
    for (const instant of [scene, ...(scene.shutter ?? [])]) root.instants.push(await this.instant(instant, origin));
    const json = Buffer.from(JSON.stringify(root));
    const rootHash = await this.blob({ byteLength: json.length, write: (target) => target.set(json) });
    const sizes = new Map(this.held.map(({ hash, size }) => [hash, size]));
    const pageable = pageableBlobs(root);
    const blobs = [...sizes].map(
      ([hash, size]): BlobInfo => (pageable.has(hash) ? { hash, size, pageable: true } : { hash, size }),
    );
    // Blobs finish in any order, and the manifest must not show it.
    blobs.sort((a, b) => (a.hash < b.hash ? -1 : 1));
    return { root: rootHash, blobs };
  }

  release(): void {
    for (const blob of this.held) blob.release();
  }

  private async instant(scene: FlatScene, origin: Vector): Promise<PackedInstant> {
    const arrangement = arrange(scene);
    refuseIfTooLarge(scene, arrangement);
    // The threads build BVHs while this one packs the rest.
    const bvhs = this.bvhs(partsOfBvhs(scene, arrangement, origin));
    const rest = this.allButBvhs(scene, arrangement, origin);
    await allFinished<unknown>([bvhs, rest]);
    const [world, ...geometries] = await bvhs;
    return { ...(await rest), world, geometries };
  }

  private async allButBvhs(
    scene: FlatScene,
    arrangement: Arrangement,
    origin: Vector,
  ): Promise<Omit<PackedInstant, 'world' | 'geometries'>> {
    const materials = packMaterials(scene.materials);
    const lights = packLights(scene, origin);
    const instances = packInstances(scene, arrangement, origin, lights.firstEmitter);
    const [singles, meshes, images, maps] = await allFinished([
      allFinished([packCamera(scene.camera, origin), instances, materials, lights].map((part) => this.blob(part))),
      this.blobsOf(scene.meshes, packMesh),
      this.blobsOf(materials.images, packImage),
      this.blobsOf(lights.maps, packEnvironmentMap),
    ]);
    return {
      nextFrame: scene.nextCamera && (await this.blob(packNextFrame(scene, scene.nextCamera, arrangement, origin))),
      camera: singles[0],
      instances: singles[1],
      materials: singles[2],
      lights: singles[3],
      meshes,
      images,
      maps,
      firstShared: arrangement.merged.length,
      instanceCount: arrangement.merged.length + arrangement.shared.length,
    };
  }

  private keep(blob: HeldBlob): string {
    this.held.push(blob);
    return blob.hash;
  }

  private async blob(packing: Packing): Promise<string> {
    return this.keep(await this.runtime.writeBlob(packing));
  }

  /** A blob for each source, made only if there is none from an earlier frame. */
  private blobsOf<Source extends object>(
    sources: readonly Source[],
    pack: (source: Source) => Packing,
  ): Promise<string[]> {
    return allFinished(
      sources.map(async (source) => {
        // Between sources, the threads get a chance to be handed their next task.
        await setImmediate();
        const key = this.cache.nameOf(source);
        const [blob] = this.cache.recall(key) ?? [await this.runtime.writeBlob(pack(source))];
        this.cache.remember(key, [blob]);
        return this.keep(blob);
      }),
    );
  }

  /** The pieces of each BVH, built only if there are none from an earlier frame. */
  private async bvhs(bvhs: readonly Part[][]): Promise<string[][]> {
    const keys = bvhs.map((parts) => {
      const description = JSON.stringify(parts.map((part) => ({ ...part, mesh: this.cache.nameOf(part.mesh) })));
      return hashOf(Buffer.from(description));
    });
    const hashes = keys.map((key) => this.cache.recall(key)?.map((blob) => this.keep(blob)));
    const missing = [...bvhs.keys()].filter((bvh) => !hashes[bvh]);
    const built = await buildBvhs(
      this.runtime,
      missing.map((bvh) => bvhs[bvh]),
    );
    missing.forEach((bvh, i) => {
      this.cache.remember(keys[bvh], built[i]);
      hashes[bvh] = built[i].map((blob) => this.keep(blob));
    });
    return hashes.map((pieces) => pieces ?? []);
  }
}
