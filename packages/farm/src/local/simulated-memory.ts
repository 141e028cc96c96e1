import type { BlobInfo, Blobs, HeldBlob } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { BlobMemory, BlobReservation } from '../engine/engine.js';
import { FarmError } from '../errors.js';

/** What the nodes' own copies of the scene may take together. */
const MAX_COPIES_BYTES = 128 * 2 ** 20;

interface SharedBlob {
  readonly original: HeldBlob;
  /** The same for all nodes, since they relay it to each other. */
  readonly isCopied: boolean;
  users: number;
}

/**
 * The blob memory of all the simulated nodes in this process. They start empty, and render from the coordinator's copy.
 * While copies fit the budget, each node receives a blob into memory of its own and checks it against that copy. Past the
 * budget a blob's packets are simulated without their contents, so memory does not grow with the number of nodes.
 */
export class SimulatedMemory implements BlobMemory {
  private readonly blobs = new Map<string, SharedBlob>();
  private copiesBytes = 0;

  constructor(
    private readonly originals: Blobs,
    private readonly nodes: number,
  ) {}

  /** What another node holds is no help to this one. */
  hold(): undefined {}

  reserve({ hash, size }: BlobInfo): BlobReservation {
    const blob = this.blobs.get(hash) ?? this.add({ hash, size });
    const copy = blob.isCopied ? new Uint8Array(size) : undefined;
    const bytes: Memory = copy ?? { sizeOnly: true, byteLength: size };
    blob.users++;
    const release = (): void => {
      if (--blob.users > 0) return;
      this.blobs.delete(hash);
      if (blob.isCopied) this.copiesBytes -= this.nodes * size;
      blob.original.release();
    };
    const commit: BlobReservation['commit'] = () => {
      if (!copy || Buffer.compare(copy, blob.original.bytes) === 0) return { bytes, release };
      release();
      throw new FarmError('scene-failed', `blob ${hash} was damaged on its way`);
    };
    return { bytes, commit, cancel: release };
  }

  private add({ hash, size }: BlobInfo): SharedBlob {
    const original = this.originals.hold(hash);
    if (!original) throw new FarmError('scene-failed', `the coordinator no longer has blob ${hash}`);
    const blob = { original, isCopied: this.copiesBytes + this.nodes * size <= MAX_COPIES_BYTES, users: 0 };
    if (blob.isCopied) this.copiesBytes += this.nodes * size;
    this.blobs.set(hash, blob);
    return blob;
  }
}
