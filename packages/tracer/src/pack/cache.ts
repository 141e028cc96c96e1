import type { Blobs, HeldBlob } from '../api.js';

/** Remembers which blobs came of what, for as long as those blobs are in memory. It keeps nothing alive. */
export class PackCache {
  private readonly blobs: Blobs;
  private readonly names = new WeakMap<object, string>();
  private readonly hashes = new Map<string, string[]>();
  private named = 0;

  constructor(blobs: Blobs) {
    this.blobs = blobs;
  }

  /** A name that stands for an object's identity in a key. */
  nameOf(source: object): string {
    const name = this.names.get(source) ?? `#${this.named++}`;
    this.names.set(source, name);
    return name;
  }

  /** Holds the blobs remembered under `key`, if they are all still there. */
  recall(key: string): HeldBlob[] | undefined {
    const hashes = this.hashes.get(key);
    return hashes && this.areHere(hashes) ? hashes.flatMap((hash) => this.blobs.hold(hash) ?? []) : undefined;
  }

  remember(key: string, blobs: readonly HeldBlob[]): void {
    this.hashes.set(
      key,
      blobs.map(({ hash }) => hash),
    );
  }

  forgetFreed(): void {
    for (const [key, hashes] of this.hashes) if (!this.areHere(hashes)) this.hashes.delete(key);
  }

  private areHere(hashes: readonly string[]): boolean {
    return hashes.every((hash) => this.blobs.has(hash));
  }
}
