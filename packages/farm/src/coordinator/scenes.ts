import assert from 'node:assert';
import type { BlobInfo, Manifest } from '@rayfabric/tracer';
import type { BroadcastRoot } from '@rayfabric/transport';
import type { BlobMemory, StoredBlob } from '../engine/engine.js';
import type { PageOrigin } from '../paging/page-server.js';
import type { EngineRecord, NodeRegistry } from './node-registry.js';
import type { WorkerLink } from './worker-link.js';

export interface Scene {
  readonly id: number;
  readonly manifest: Manifest;
  /** The manifest as it is sent. */
  readonly encoded: Uint8Array;
  /** Keeps its pageable blobs, if the coordinator pages it. */
  readonly paged?: { release(): void };
  isPagedByNodes?: boolean;
  /** The exact frames in progress, and what fails each display frame in progress. */
  readonly frames: Set<number>;
  readonly draws: Set<(error: unknown) => void>;
  /** When a display frame of it could first have been ordered. */
  firstDrawnMs?: number;
  /** Open views, for which it stays between frames. */
  holders: number;
  readonly readyEngines: Set<EngineRecord>;
  /** Why each of these engines could not load it. */
  readonly failures: Map<EngineRecord, string>;
}

const broadcastBlobs = ({ manifest, paged }: Pick<Scene, 'manifest' | 'paged'>): BlobInfo[] =>
  manifest.blobs.filter(({ pageable }) => !(paged && pageable));

export const isBeingRendered = (scene: Scene): boolean => scene.frames.size + scene.draws.size > 0;

/**
 * The scenes that workers are to hold, and their blobs, published for the broadcast. A scene stays after its last frame
 * until the next one has been added, so that what they share is never sent again.
 */
export class Scenes {
  readonly byId = new Map<number, Scene>();
  private readonly published = new Map<string, { scenes: number; stored: StoredBlob }>();
  private nextId = 0;

  constructor(
    private readonly source: Pick<BlobMemory, 'hold'>,
    private readonly broadcast: BroadcastRoot,
    private readonly registry: NodeRegistry,
    private readonly origin: PageOrigin | undefined,
    private readonly expectedNodes: number,
  ) {}

  /** Finds the scene, or offers it to every node. One that some node could not load is offered afresh. */
  obtain(manifest: Manifest): Scene {
    for (const scene of this.byId.values()) {
      if (scene.manifest.root === manifest.root && (scene.failures.size === 0 || scene.readyEngines.size > 0))
        return scene;
    }
    const paged = this.origin?.holdPaged(manifest);
    for (const { hash } of broadcastBlobs({ manifest, paged })) this.publish(hash);
    const scene: Scene = {
      id: this.nextId++,
      manifest,
      paged,
      encoded: new TextEncoder().encode(JSON.stringify(manifest)),
      frames: new Set(),
      draws: new Set(),
      holders: 0,
      readyEngines: new Set(),
      failures: new Map(),
    };
    for (const { link } of this.registry.nodes) if (link) this.offer(scene, link);
    void this.dropUnused();
    this.byId.set(scene.id, scene);
    return scene;
  }

  offer(scene: Scene, link: WorkerLink): void {
    // If anyone may join, a node that is alone so far will not be for long.
    const expected = Number.isFinite(this.expectedNodes) ? this.expectedNodes : 2;
    const nodes = this.origin && Math.max(expected, this.registry.nodes.length);
    link.send({ type: 'scene', scene: scene.id, isPaged: scene.paged && true, nodes }, scene.encoded);
  }

  /** Resolves when their blobs have been let go of here. */
  async dropUnused(): Promise<void> {
    const unused = [...this.byId.values()].filter((scene) => !isBeingRendered(scene) && scene.holders === 0);
    for (const { id } of unused)
      for (const { link } of this.registry.nodes) link?.send({ type: 'drop-scene', scene: id });
    await Promise.all(unused.flatMap((scene) => this.remove(scene)));
  }

  forgetEngine(engine: EngineRecord): void {
    for (const scene of this.byId.values()) {
      scene.readyEngines.delete(engine);
      scene.failures.delete(engine);
    }
  }

  close(): void {
    for (const scene of this.byId.values()) this.remove(scene);
  }

  private remove(scene: Scene): unknown[] {
    this.byId.delete(scene.id);
    scene.paged?.release();
    return broadcastBlobs(scene).map(({ hash }) => this.withdraw(hash));
  }

  private publish(hash: string): void {
    const entry = this.published.get(hash);
    if (entry) {
      entry.scenes++;
      return;
    }
    const stored = this.source.hold(hash);
    assert(stored, 'a scene names a blob that the coordinator does not hold');
    this.published.set(hash, { scenes: 1, stored });
    this.broadcast.publish(hash, stored.bytes);
  }

  private withdraw(hash: string): Promise<void> | undefined {
    const entry = this.published.get(hash);
    if (!entry || --entry.scenes > 0) return;
    this.published.delete(hash);
    return this.broadcast.withdraw(hash).then(() => entry.stored.release());
  }
}
