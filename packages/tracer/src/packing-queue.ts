import type { FlatScene } from '@rayfabric/scene';
import type { Manifest } from './manifest.js';
import { PackCache } from './pack/cache.js';
import { Packer } from './pack/packer.js';
import type { Runtime } from './runtime.js';

/** Packs scenes in turn, so that each can reuse the blobs of the one before. */
export class PackingQueue {
  private readonly cache: PackCache;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly runtime: Runtime) {
    this.cache = new PackCache(runtime.blobs);
  }

  /** `keep` must take hold of the blobs that it wants. */
  pack<Kept>(scene: FlatScene, keep: (manifest: Manifest) => Kept): Promise<Kept> {
    const packed = this.last.then(async () => {
      const packer = new Packer(this.runtime, this.cache);
      try {
        this.cache.startPacking();
        return keep(await packer.pack(scene));
      } finally {
        packer.release();
      }
    });
    this.last = packed.then(ignore, ignore);
    return packed;
  }
}

function ignore(): void {}
