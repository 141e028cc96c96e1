import { setImmediate } from 'node:timers/promises';
import type { FlatScene, Vector } from '@rayfabric/scene';
import type { HeldBlob } from '../api.js';
import { hashOf, type Manifest, type Root, SCENE_FORMAT_VERSION } from '../manifest.js';
import { allFinished } from '../pool.js';
import type { Workshop } from '../workshop.js';
import { type Arrangement, arrange } from './arrangement.js';
import { packCamera } from './camera.js';
import { refuseIfTooLarge } from './estimate.js';
import { packInstances } from './instances.js';
import { packLights } from './light.js';
import { packEnvironmentMap } from './light-map.js';
import { packMaterials } from './material.js';
import type { Memo } from './memo.js';
import { packMesh } from './mesh.js';
import { worldOrigin } from './origin.js';
import type { Packing } from './packing.js';
import { type Part, partsOfTrees } from './parts.js';
import { packImage } from './texture.js';
import { buildTrees } from './tree.js';

/** Turns one scene into blobs, which it holds until `release`. */
export class Packer {
  readonly #workshop: Workshop;
  readonly #memo: Memo;
  readonly #held: HeldBlob[] = [];

  constructor(workshop: Workshop, memo: Memo) {
    this.#workshop = workshop;
    this.#memo = memo;
  }

  async pack(scene: FlatScene): Promise<Manifest> {
    const arrangement = arrange(scene);
    refuseIfTooLarge(scene, arrangement);
    const origin = worldOrigin(scene);
    // The threads build trees while this one packs the rest.
    const trees = this.#trees(partsOfTrees(scene, arrangement, origin));
    const rest = this.#allButTrees(scene, arrangement, origin);
    await allFinished<unknown>([trees, rest]);
    const [world, ...geometries] = await trees;
    const root: Root = { ...(await rest), world, geometries };
    const json = Buffer.from(JSON.stringify(root));
    const rootHash = await this.#blob({ byteLength: json.length, write: (target) => target.set(json) });
    const sizes = new Map(this.#held.map(({ hash, size }) => [hash, size]));
    // Blobs finish in any order, and the manifest must not show it.
    const blobs = [...sizes].map(([hash, size]) => ({ hash, size })).sort((a, b) => (a.hash < b.hash ? -1 : 1));
    return { version: SCENE_FORMAT_VERSION, root: rootHash, blobs };
  }

  release(): void {
    for (const blob of this.#held) blob.release();
  }

  async #allButTrees(
    scene: FlatScene,
    arrangement: Arrangement,
    origin: Vector,
  ): Promise<Omit<Root, 'world' | 'geometries'>> {
    const materials = packMaterials(scene.materials);
    const lights = packLights(scene, origin);
    const instances = packInstances(scene, arrangement, origin, lights.firstEmitter);
    const [singles, meshes, images, maps] = await allFinished([
      allFinished([packCamera(scene.camera, origin), instances, materials, lights].map((part) => this.#blob(part))),
      this.#blobsOf(scene.meshes, packMesh),
      this.#blobsOf(materials.images, packImage),
      this.#blobsOf(lights.maps, packEnvironmentMap),
    ]);
    return {
      version: SCENE_FORMAT_VERSION,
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

  #keep(blob: HeldBlob): string {
    this.#held.push(blob);
    return blob.hash;
  }

  async #blob(packing: Packing): Promise<string> {
    return this.#keep(await this.#workshop.writeBlob(packing));
  }

  /** A blob for each source, made only if there is none from an earlier frame. */
  #blobsOf<Source extends object>(sources: readonly Source[], pack: (source: Source) => Packing): Promise<string[]> {
    return allFinished(
      sources.map(async (source) => {
        // Between sources, the threads get a chance to be handed their next task.
        await setImmediate();
        const key = this.#memo.nameOf(source);
        const [blob] = this.#memo.recall(key) ?? [await this.#workshop.writeBlob(pack(source))];
        this.#memo.remember(key, [blob]);
        return this.#keep(blob);
      }),
    );
  }

  /** The pieces of each tree, built only if there are none from an earlier frame. */
  async #trees(trees: readonly Part[][]): Promise<string[][]> {
    const keys = trees.map((parts) => {
      const description = JSON.stringify(parts.map((part) => ({ ...part, mesh: this.#memo.nameOf(part.mesh) })));
      return hashOf(Buffer.from(description));
    });
    const hashes = keys.map((key) => this.#memo.recall(key)?.map((blob) => this.#keep(blob)));
    const missing = [...trees.keys()].filter((tree) => !hashes[tree]);
    const built = await buildTrees(
      this.#workshop,
      missing.map((tree) => trees[tree]),
    );
    missing.forEach((tree, i) => {
      this.#memo.remember(keys[tree], built[i]);
      hashes[tree] = built[i].map((blob) => this.#keep(blob));
    });
    return hashes.map((pieces) => pieces ?? []);
  }
}
