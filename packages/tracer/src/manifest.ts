import { createHash } from 'node:crypto';
import type { Vector } from '@rayfabric/scene';

export interface BlobInfo {
  /** SHA-256 of the bytes, in hex. */
  hash: string;
  size: number;
  /** A mesh, an image or a piece of a BVH. A node holds the others whole, however little memory it has. */
  pageable?: true;
}

/** A packed scene. Plain JSON. */
export interface Manifest {
  /** The hash of the blob that lists all the others: it names the scene. */
  root: string;
  /** Each blob once, the root included. */
  blobs: readonly BlobInfo[];
  /** With this, the root blob is a guide for another scene, whose blobs are the rest. */
  guiding?: Guiding;
}

export interface Guiding {
  /** The root of the scene as it was packed. */
  scene: string;
  /**
   * A pixel with no more samples than this has them unguided, so a quick look needs no guide. A pixel that goes past it
   * starts again, and has all of them guided. Either way its sums depend on their number alone.
   */
  unguidedSamples: number;
}

/** What the root blob holds, as JSON: the hash of every other blob. Those refer to one another by place in these lists. */
export interface Root {
  /** The point of the scene that is the kernel's (0, 0, 0). */
  origin: Vector;
  /** The frame's own instant, and then any that are spread over the time that the shutter is open. */
  instants: PackedInstant[];
}

export interface PackedInstant {
  camera: string;
  instances: string;
  meshes: string[];
  /** The pieces of the BVH over the merged instances. */
  world: string[];
  /** The pieces of each BVH that instances share. */
  geometries: string[][];
  /** The first instance that is not merged, and the number of all. */
  firstShared: number;
  instanceCount: number;
  materials: string;
  images: string[];
  lights: string;
  maps: string[];
  /** Where the camera and the instances are in the next frame. */
  nextFrame?: string;
}

/** The hashes of those that nothing but paging reads: by chance a small one may have the same bytes as a table. */
export function pageableBlobs({ instants }: Root): Set<string> {
  const hashes = new Set(
    instants.flatMap((each) => [each.meshes, each.world, each.geometries.flat(), each.images].flat()),
  );
  for (const { camera, instances, materials, lights, maps, nextFrame = '' } of instants)
    for (const hash of [camera, instances, materials, lights, nextFrame, ...maps]) hashes.delete(hash);
  return hashes;
}

export function unguided(manifest: Manifest): Manifest {
  const { root, blobs, guiding } = manifest;
  return guiding ? { root: guiding.scene, blobs: blobs.filter(({ hash }) => hash !== root) } : manifest;
}

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}
