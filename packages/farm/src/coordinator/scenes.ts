import assert from 'node:assert';
import type { Manifest } from '@rayfabric/tracer';
import type { BroadcastRoot } from '@rayfabric/transport';
import type { BlobMemory, StoredBlob } from '../engine/engine.js';
import type { EngineRecord } from './node-registry.js';
import type { WorkerLink } from './worker-link.js';

export interface Scene {
  readonly id: number;
  readonly manifest: Manifest;
  /** The manifest as it is sent. */
  readonly encoded: Uint8Array;
  readonly frames: Set<number>;
  readonly readyEngines: Set<EngineRecord>;
  /** Why each of these engines could not load it. */
  readonly failures: Map<EngineRecord, string>;
}

/**
 * The scenes that workers are to hold, and their blobs, published for the broadcast. A scene stays after its last frame
 * until the next one has been added, so that what they share is never sent again.
 */
export class Scenes {
  readonly byId = new Map<number, Scene>();
  private readonly published = new Map<string, { scenes: number; stored: StoredBlob }>();
  private readonly source: Pick<BlobMemory, 'hold'>;
  private readonly broadcast: BroadcastRoot;
  private nextId = 0;

  constructor(source: Pick<BlobMemory, 'hold'>, broadcast: BroadcastRoot) {
    this.source = source;
    this.broadcast = broadcast;
  }

  /** A scene that some node could not load is offered afresh. */
  find({ root }: Manifest): Scene | undefined {
    return [...this.byId.values()].find((scene) => scene.manifest.root === root && scene.failures.size === 0);
  }

  add(manifest: Manifest): Scene {
    for (const { hash } of manifest.blobs) this.publish(hash);
    for (const scene of this.byId.values()) if (scene.frames.size === 0) this.remove(scene);
    const scene: Scene = {
      id: this.nextId++,
      manifest,
      encoded: new TextEncoder().encode(JSON.stringify(manifest)),
      frames: new Set(),
      readyEngines: new Set(),
      failures: new Map(),
    };
    this.byId.set(scene.id, scene);
    return scene;
  }

  offer(scene: Scene, link: WorkerLink): void {
    const [keepFrom] = this.byId.keys();
    link.send({ type: 'scene', scene: scene.id, keepFrom }, scene.encoded);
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

  private remove(scene: Scene): void {
    this.byId.delete(scene.id);
    for (const { hash } of scene.manifest.blobs) this.withdraw(hash);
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

  private withdraw(hash: string): void {
    const entry = this.published.get(hash);
    if (!entry || --entry.scenes > 0) return;
    this.published.delete(hash);
    void this.broadcast.withdraw(hash).then(() => entry.stored.release());
  }
}
