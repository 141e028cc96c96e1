import type { Manifest } from '@rayfabric/tracer';
import type { WorkerEvent } from '../api.js';
import type { Engine, EngineScene } from '../engine/engine.js';
import type { BlobClaim, BlobLoader, Download } from './blob-loader.js';

/** How a worker gets a scene's pageable blobs: a page at a time, by a download of its own, or else by the broadcast. */
export type Delivery = 'paged' | Download | undefined;

/** A scene on a worker, from the arrival of its manifest until the coordinator no longer wants it kept. */
export class WorkerScene {
  readonly opened = new Map<Engine, EngineScene>();
  readonly manifest: Manifest;
  private readonly pagedBytes: number | undefined;
  private claims: BlobClaim[] | undefined;

  constructor(manifest: Manifest, loader: BlobLoader, delivery?: Delivery) {
    this.manifest = manifest;
    this.claims = manifest.blobs.flatMap((blob) => {
      if (!blob.pageable) return loader.claim(blob);
      return delivery === 'paged' ? [] : loader.claim(blob, delivery);
    });
    if (delivery === 'paged')
      this.pagedBytes = manifest.blobs.reduce((sum, blob) => sum + (blob.pageable ? blob.size : 0), 0);
  }

  get isPaged(): boolean {
    return this.pagedBytes !== undefined;
  }

  /** Resolves when all its blobs that are not paged are in memory. */
  async arrival(): Promise<Extract<WorkerEvent, { kind: 'scene' }>> {
    const sizes = await Promise.all(this.claims?.map((claim) => claim.arrival) ?? []);
    const fetched = sizes.filter((bytes) => bytes > 0);
    const fetchedBytes = fetched.reduce((sum, bytes) => sum + bytes, 0);
    return {
      kind: 'scene',
      blobs: sizes.length,
      fetchedBlobs: fetched.length,
      fetchedBytes,
      pagedBytes: this.pagedBytes,
    };
  }

  /** Comes after `arrival`. Returns false if the scene was released first. */
  open(engine: Engine, onFailure: (error: Error) => void): boolean {
    if (this.claims) this.opened.set(engine, engine.open(this.manifest, onFailure));
    return this.claims !== undefined;
  }

  release(): void {
    for (const opened of this.opened.values()) opened.release();
    for (const claim of this.claims ?? []) claim.release();
    this.opened.clear();
    this.claims = undefined;
  }
}
