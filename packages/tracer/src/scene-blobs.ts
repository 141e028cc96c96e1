import type { HeldBlob } from './api.js';
import { TracerError } from './errors.js';
import {
  BVH_LINKS_OFFSET,
  BVH_WIDTH,
  LINK_KIND,
  Link,
  MESH,
  PAGE_RECORDS,
  RECORD_BYTES,
  RECORD_SHIFT,
} from './generated/layouts.js';
import type { BlobInfo, Manifest } from './manifest.js';
import { Arena } from './memory/heap.js';
import { viewOf } from './pack/packing.js';
import { BlobOnDisk } from './paging/blob-on-disk.js';
import { HEAD_BYTES } from './paging/page-index.js';
import type { PagedBlobs, Pager } from './paging/pager.js';
import type { Runtime } from './runtime.js';

/** Holds a scene's blobs, resident or paged, and gives the numbers by which the kernel knows them. */
export class SceneBlobs {
  readonly paged: PagedBlobs | undefined;
  private readonly held = new Map<string, HeldBlob>();
  private readonly heads: Arena;
  private readonly headAddresses = new Map<string, number>();

  constructor(
    private readonly runtime: Runtime,
    pager: Pager,
    manifest: Manifest,
  ) {
    this.heads = new Arena(runtime.heap);
    const isPaged = pager.wouldPage(manifest);
    try {
      for (const blob of manifest.blobs)
        if (!(isPaged && blob.pageable) && !this.held.has(blob.hash))
          this.held.set(blob.hash, runtime.blobs.hold(blob.hash) ?? this.load(blob, manifest));
      this.paged = isPaged ? pager.open(manifest) : undefined;
    } catch (error) {
      this.release();
      throw error;
    }
  }

  get resident(): Uint8Array[] {
    return Array.from(this.held.values(), ({ bytes }) => bytes);
  }

  /** Of a blob that is never paged. */
  bytesOf(hash: string): Uint8Array {
    const blob = this.held.get(hash);
    if (!blob) throw new TracerError('missing-blob', `the scene's manifest leaves out blob ${hash}`);
    return blob.bytes;
  }

  image(hash: string): number {
    return this.paged ? this.mapped(hash).firstPage : this.bytesOf(hash).byteOffset;
  }

  /** A paged mesh is known by a copy of its `Mesh`, followed by its first page. */
  mesh(hash: string): number {
    return this.addressOf('mesh', hash, (head, firstPage) => head.setUint32(MESH.bytes, firstPage, true));
  }

  /** A paged piece of a BVH is known by a copy of its root, whose links lead to paged records. */
  piece(hash: string): number {
    return this.addressOf('piece', hash, (root, firstPage) => {
      for (let at = BVH_LINKS_OFFSET; at < BVH_LINKS_OFFSET + 4 * BVH_WIDTH; at += 4) {
        const offset = root.getUint32(at, true);
        const record = firstPage * PAGE_RECORDS + Math.floor(offset / RECORD_BYTES);
        const link = (record << RECORD_SHIFT) | Link.Paged | (offset & LINK_KIND);
        root.setUint32(at, link - root.byteOffset, true);
      }
    });
  }

  release(): void {
    for (const blob of this.held.values()) blob.release();
    this.paged?.release();
    this.heads.free();
  }

  private mapped(hash: string): { blob: BlobOnDisk; firstPage: number } {
    const mapped = this.paged?.blobs.get(hash);
    if (!mapped) throw new TracerError('missing-blob', `the scene's manifest does not let blob ${hash} be paged`);
    return mapped;
  }

  private addressOf(kind: string, hash: string, adjust: (head: DataView, firstPage: number) => void): number {
    if (!this.paged) return this.bytesOf(hash).byteOffset;
    const known = this.headAddresses.get(kind + hash);
    if (known) return known;
    const { blob, firstPage } = this.mapped(hash);
    const head = this.heads.allocate(HEAD_BYTES);
    head.set(blob.index.subarray(0, HEAD_BYTES));
    adjust(viewOf(head), firstPage);
    this.headAddresses.set(kind + hash, head.byteOffset);
    return head.byteOffset;
  }

  private load(info: BlobInfo, manifest: Manifest): HeldBlob {
    const { heap, blobs, files } = this.runtime;
    const onDisk = new BlobOnDisk(info, manifest.blobs, files);
    let bytes: Uint8Array | undefined;
    try {
      bytes = heap.allocate(info.size);
      return blobs.adopt(onDisk.read({ offset: 0 }, bytes), info.hash);
    } catch (error) {
      if (bytes) heap.free(bytes);
      throw error;
    } finally {
      onDisk.close();
    }
  }
}
