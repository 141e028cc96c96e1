import type { HeldBlob } from './api.js';
import { hashOf } from './manifest.js';
import type { Heap } from './memory/heap.js';
import { HeapBlobs } from './memory/heap-blobs.js';
import type { Packing } from './pack/packing.js';
import type { BlobFiles } from './paging/blob-files.js';
import type { TaskRunner } from './pool.js';

/** Smaller blobs are hashed sooner than a thread could be asked to. */
const THREAD_HASH_BYTES = 256 * 1024;

/** The memory, the blobs in it and the threads over it: what packing and opening work with. */
export class Runtime {
  readonly blobs: HeapBlobs;

  constructor(
    readonly heap: Heap,
    readonly pool: TaskRunner,
    /** The most that a scene's blobs may take if it is not to be paged. */
    readonly residentBytes: number,
    readonly files?: BlobFiles,
  ) {
    this.blobs = new HeapBlobs(heap);
  }

  async writeBlob(packing: Packing): Promise<HeldBlob> {
    const bytes = this.heap.allocateZeroed(packing.byteLength);
    const writeAndHash = async (): Promise<string> => {
      packing.write(bytes);
      if (bytes.byteLength < THREAD_HASH_BYTES) return hashOf(bytes);
      return this.pool.run('hash', { address: bytes.byteOffset, size: bytes.byteLength });
    };
    return this.finishBlob(bytes, writeAndHash());
  }

  /** Makes an allocation a blob once it is written and its hash known, or frees it if that fails. */
  async finishBlob(bytes: Uint8Array, hash: Promise<string>): Promise<HeldBlob> {
    try {
      return this.blobs.adopt(bytes, await hash);
    } catch (error) {
      this.heap.free(bytes);
      throw error;
    }
  }
}
