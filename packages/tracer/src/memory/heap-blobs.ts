import type { Blobs, HeldBlob, Reservation } from '../api.js';
import { TracerError } from '../errors.js';
import { type BlobInfo, hashOf } from '../manifest.js';
import type { Heap } from './heap.js';

interface Entry {
  bytes: Uint8Array;
  holders: number;
  free(): void;
}

export class HeapBlobs implements Blobs {
  private readonly heap: Heap;
  private readonly entries = new Map<string, Entry>();
  private totalBytes = 0;

  constructor(heap: Heap) {
    this.heap = heap;
  }

  get usedBytes(): number {
    return this.totalBytes;
  }

  has(hash: string): boolean {
    return this.entries.has(hash);
  }

  hold(hash: string): HeldBlob | undefined {
    const entry = this.entries.get(hash);
    return entry && this.addHolder(hash, entry);
  }

  reserve({ hash, size }: BlobInfo): Reservation {
    if (!Number.isInteger(size) || size < 0) throw new TracerError('corrupt-blob', `blob ${hash} has size ${size}`);
    const bytes = this.heap.allocate(size);
    let isOpen = true;
    const cancel = (): void => {
      if (isOpen) this.heap.free(bytes);
      isOpen = false;
    };
    const commit = (): HeldBlob => {
      if (!isOpen) throw new TracerError('closed', `the reservation of blob ${hash} has ended`);
      if (hashOf(bytes) !== hash) {
        cancel();
        throw new TracerError('corrupt-blob', `the ${size} bytes received do not match their hash, ${hash}`);
      }
      isOpen = false;
      return this.adopt(bytes, hash);
    };
    return { bytes, commit, cancel };
  }

  /** Takes over an allocation whose hash is known. If the blob is here already, the allocation is freed. */
  adopt(bytes: Uint8Array, hash: string, free = (): void => this.heap.free(bytes)): HeldBlob {
    let entry = this.entries.get(hash);
    if (entry) {
      free();
    } else {
      entry = { bytes, holders: 0, free };
      this.entries.set(hash, entry);
      this.totalBytes += bytes.byteLength;
    }
    return this.addHolder(hash, entry);
  }

  private addHolder(hash: string, entry: Entry): HeldBlob {
    const { bytes } = entry;
    let isHeld = true;
    entry.holders++;
    const release = (): void => {
      if (!isHeld) return;
      isHeld = false;
      if (--entry.holders > 0) return;
      this.entries.delete(hash);
      this.totalBytes -= bytes.byteLength;
      entry.free();
    };
    return { hash, size: bytes.byteLength, bytes, release };
  }
}
