import type { Manifest } from '@rayfabric/tracer';
import type { WorkerEvent } from '../api.js';
import type { Engine, EngineScene } from '../engine/engine.js';
import type { BlobClaim, BlobLoader } from './blob-loader.js';

/** A scene on a worker, from the arrival of its manifest until the coordinator no longer wants it kept. */
export class WorkerScene {
  /** Undefined until all its blobs are here, and once it has been released. */
  opened: EngineScene | undefined;
  private readonly manifest: Manifest;
  private claims: BlobClaim[] | undefined;

  constructor(manifest: Manifest, loader: BlobLoader) {
    this.manifest = manifest;
    this.claims = manifest.blobs.map((blob) => loader.claim(blob));
  }

  /** Resolves with undefined if the scene was released first. */
  async open(engine: Engine): Promise<Extract<WorkerEvent, { kind: 'scene' }> | undefined> {
    const sizes = await Promise.all(this.claims?.map((claim) => claim.arrival) ?? []);
    if (!this.claims) return undefined;
    this.opened = engine.open(this.manifest);
    const fetched = sizes.filter((bytes) => bytes > 0);
    const fetchedBytes = fetched.reduce((sum, bytes) => sum + bytes, 0);
    return { kind: 'scene', blobs: sizes.length, fetchedBlobs: fetched.length, fetchedBytes };
  }

  release(): void {
    this.opened?.release();
    for (const claim of this.claims ?? []) claim.release();
    this.opened = this.claims = undefined;
  }
}
