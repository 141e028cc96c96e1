import type { Blobs } from '../api.js';
import type { BlobInfo } from '../manifest.js';

/** Blobs that are not in memory may be in files, so they are remembered for this many packings after their last use. */
const KEPT_PACKINGS = 8;

/** Remembers which blobs came of what. It keeps nothing alive. */
export class PackCache {
  private readonly blobs: Blobs;
  private readonly names = new WeakMap<object, string>();
  private readonly entries = new Map<string, { blobs: readonly BlobInfo[]; packing: number }>();
  private named = 0;
  private packings = 0;

  constructor(blobs: Blobs) {
    this.blobs = blobs;
  }

  /** A name that stands for an object's identity in a key. */
  nameOf(source: object): string {
    const name = this.names.get(source) ?? `#${this.named++}`;
    this.names.set(source, name);
    return name;
  }

  /** They may be gone. */
  recall(key: string): readonly BlobInfo[] | undefined {
    return this.entries.get(key)?.blobs;
  }

  remember(key: string, blobs: readonly BlobInfo[]): void {
    this.entries.set(key, { blobs, packing: this.packings });
  }

  startPacking(): void {
    this.packings++;
    for (const [key, { blobs, packing }] of this.entries) {
      const isOld = this.packings - packing > KEPT_PACKINGS;
      if (isOld && !blobs.every(({ hash }) => this.blobs.has(hash))) this.entries.delete(key);
    }
  }
}
