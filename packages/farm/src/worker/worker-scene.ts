import type { Manifest } from '@rayfabric/tracer';
import type { WorkerEvent } from '../api.js';
import type { Engine, EngineScene } from '../engine/engine.js';
import type { BlobClaim, BlobLoader } from './blob-loader.js';

/** A scene on a worker, from the arrival of its manifest until the coordinator no longer wants it kept. */
export class WorkerScene {
  readonly opened = new Map<Engine, EngineScene>();
  private readonly manifest: Manifest;
  private claims: BlobClaim[] | undefined;

  constructor(manifest: Manifest, loader: BlobLoader) {
    this.manifest = manifest;
    this.claims = manifest.blobs.map((blob) => loader.claim(blob));
  }

  /** Resolves when all its blobs are in memory. */
  async arrival(): Promise<Extract<WorkerEvent, { kind: 'scene' }>> {
    const sizes = await Promise.all(this.claims?.map((claim) => claim.arrival) ?? []);
    const fetched = sizes.filter((bytes) => bytes > 0);
    const fetchedBytes = fetched.reduce((sum, bytes) => sum + bytes, 0);
    return { kind: 'scene', blobs: sizes.length, fetchedBlobs: fetched.length, fetchedBytes };
  }

  /** Comes after `arrival`. Returns false if the scene was released first. */
  open(engine: Engine): boolean {
    if (this.claims) this.opened.set(engine, engine.open(this.manifest));
    return this.claims !== undefined;
  }

  release(): void {
    for (const opened of this.opened.values()) opened.release();
    for (const claim of this.claims ?? []) claim.release();
    this.opened.clear();
    this.claims = undefined;
  }
}
