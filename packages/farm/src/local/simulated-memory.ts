import { createHash } from 'node:crypto';
import type { BlobInfo, Blobs, HeldBlob } from '@rayfabric/tracer';
import type { BlobMemory, BlobReservation } from '../engine/engine.js';
import { FarmError } from '../errors.js';

/** Past this, a second copy of the scene would cost more than it is worth. */
const MAX_LANDING_BYTES = 256 * 2 ** 20;

interface Landing {
  readonly original: HeldBlob;
  readonly bytes: Uint8Array;
  users: number;
  hashed: boolean;
}

/**
 * The blob store of all the simulated nodes in this process. They start empty and receive every byte, but into one
 * buffer for each blob, and they render from the coordinator's copy: memory does not grow with their number. Each node
 * checks what has landed against that copy. Blobs past the limit land on the copy itself, which is then hashed again.
 */
export class SimulatedMemory implements BlobMemory {
  private readonly originals: Blobs;
  private readonly landings = new Map<string, Landing>();
  private landingBytes = 0;

  constructor(originals: Blobs) {
    this.originals = originals;
  }

  /** What another node holds is no help to this one. */
  hold(): undefined {}

  reserve(blob: BlobInfo): BlobReservation {
    const landing = this.landings.get(blob.hash) ?? this.makeLanding(blob);
    const { bytes, original } = landing;
    landing.users++;
    const release = (): void => {
      if (--landing.users > 0) return;
      this.landings.delete(blob.hash);
      if (bytes !== original.bytes) this.landingBytes -= blob.size;
      original.release();
    };
    const commit = () => {
      if (isSound(landing)) return { bytes, release };
      release();
      throw new FarmError('scene-failed', `blob ${blob.hash} was damaged on its way`);
    };
    return { bytes, commit, cancel: release };
  }

  private makeLanding({ hash, size }: BlobInfo): Landing {
    const original = this.originals.hold(hash);
    if (!original) throw new FarmError('scene-failed', `the coordinator no longer has blob ${hash}`);
    const separate = this.landingBytes + size <= MAX_LANDING_BYTES;
    if (separate) this.landingBytes += size;
    const landing = { original, bytes: separate ? new Uint8Array(size) : original.bytes, users: 0, hashed: false };
    this.landings.set(hash, landing);
    return landing;
  }
}

function isSound(landing: Landing): boolean {
  const { bytes, original } = landing;
  if (bytes !== original.bytes) return Buffer.compare(bytes, original.bytes) === 0;
  landing.hashed ||= createHash('sha256').update(bytes).digest('hex') === original.hash;
  return landing.hashed;
}
