import type { FlatScene, Vector } from '@rayfabric/scene';
import { allFinished } from '../all-finished.js';
import { type BlobInfo, type Manifest, type PackedInstant, pageableBlobs, type Root } from '../manifest.js';
import type { Runtime } from '../runtime.js';
import { type Arrangement, arrange } from './arrangement.js';
import { batchesOf } from './batches.js';
import type { PackCache } from './cache.js';
import { packCamera } from './camera.js';
import { mustGoToDisk, storedBytes } from './estimate.js';
import { packInstances } from './instances.js';
import { type PackedLights, packLights } from './light/index.js';
import { packEnvironmentMap } from './light/map.js';
import { packMaterials } from './material/index.js';
import { packNextFrame } from './next-frame.js';
import { worldOrigin } from './origin.js';
import type { Packing } from './packing.js';
import { partsOfBvhs } from './parts.js';
import { SceneBlobs, type Step } from './scene-blobs.js';
import { Steps } from './steps.js';

/** Turns one scene into blobs. Until `release`, it holds those that stay in the kernel's memory. */
export class Packer {
  private readonly blobs: SceneBlobs;

  constructor(
    private readonly runtime: Runtime,
    private readonly cache: PackCache,
  ) {
    this.blobs = new SceneBlobs(runtime, cache);
  }

  async pack(scene: FlatScene): Promise<Manifest> {
    const origin = worldOrigin(scene);
    const root: Root = { origin, instants: [] };
    // In turn, so that each finds the blobs of all that has not moved.
    for (const instant of [scene, ...(scene.shutter ?? [])]) root.instants.push(await this.instant(instant, origin));
    const json = Buffer.from(JSON.stringify(root));
    const rootHash = await this.blob({ byteLength: json.length, write: (target) => target.set(json) });
    const pageable = pageableBlobs(root);
    const blobs = this.blobs
      .list()
      .map((blob): BlobInfo => (pageable.has(blob.hash) ? { ...blob, pageable: true } : blob));
    // Blobs finish in any order, and the manifest must not show it.
    blobs.sort((a, b) => (a.hash < b.hash ? -1 : 1));
    return { root: rootHash, blobs };
  }

  release(): void {
    this.blobs.release();
  }

  private async instant(scene: FlatScene, origin: Vector): Promise<PackedInstant> {
    const { runtime, blobs } = this;
    const arrangement = arrange(scene);
    const steps = new Steps(runtime, this.cache, blobs, mustGoToDisk(scene, arrangement, runtime));
    const materials = packMaterials(scene.materials);
    const [merged, ...shared] = partsOfBvhs(scene, arrangement, origin);
    const [world, geometries] = [batchesOf(merged), shared].map((bvhs) => bvhs.map((parts) => steps.ofBvh(parts)));
    const meshes = scene.meshes.map((mesh) => steps.ofMesh(mesh));
    const images = materials.images.map((image) => steps.ofImage(image));
    await blobs.prepare([...world, ...geometries, ...meshes, ...images], storedBytes(scene));

    // The threads build BVHs while this one packs the rest.
    const bvhs = steps.makeBvhs([...world, ...geometries]);
    const tables = this.tables(scene, arrangement, origin, materials, steps);
    await allFinished<unknown>([bvhs, tables, steps.makeBlobs(meshes), steps.makeBlobs(images)]);
    const hashesOf = (step: Step): string[] => blobs.hashesOf(step);
    const { maps, ...singles } = await tables;
    return {
      ...singles,
      meshes: meshes.flatMap(hashesOf),
      images: images.flatMap(hashesOf),
      maps,
      firstShared: arrangement.merged.length,
      instanceCount: arrangement.merged.length + arrangement.shared.length,
      world: world.flatMap(hashesOf),
      geometries: geometries.map(hashesOf),
    };
  }

  /** The blobs that are never paged. */
  private async tables(
    scene: FlatScene,
    arrangement: Arrangement,
    origin: Vector,
    materials: Packing,
    steps: Steps,
  ): Promise<Pick<PackedInstant, 'nextFrame' | 'camera' | 'instances' | 'materials' | 'lights' | 'maps'>> {
    const lights = packLights(scene, origin);
    const instances = packInstances(scene, arrangement, origin, lights.firstEmitter);
    const [singles, maps] = await allFinished([
      allFinished([packCamera(scene.camera, origin), instances, materials, lights].map((part) => this.blob(part))),
      this.maps(lights, steps),
    ]);
    return {
      nextFrame: scene.nextCamera && (await this.blob(packNextFrame(scene, scene.nextCamera, arrangement, origin))),
      camera: singles[0],
      instances: singles[1],
      materials: singles[2],
      lights: singles[3],
      maps,
    };
  }

  private async maps(lights: PackedLights, steps: Steps): Promise<string[]> {
    const maps = lights.maps.map((map) => steps.ofTable(map, packEnvironmentMap));
    await this.blobs.prepare(maps, 0);
    await steps.makeBlobs(maps);
    return maps.flatMap((step) => this.blobs.hashesOf(step));
  }

  private async blob(packing: Packing): Promise<string> {
    return this.blobs.add(await this.runtime.writeBlob(packing)).hash;
  }
}
