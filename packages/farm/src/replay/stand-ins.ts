import { tileBytes } from '@rayfabric/film';
import { type Manifest, SCENE_FORMAT_VERSION, WORK_PER_SECOND } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { BlobStore, StoredBlob } from '../engine/engine.js';
import type { CountedTile } from '../engine/simulated-engine.js';
import type { Assignment } from '../protocol.js';
import { areaOf } from '../scheduler/rects.js';
import type { Workload } from './api.js';

const HASH_DIGITS = 64;

/** Blobs and tiles that have the right sizes and costs, and nothing in them. */
export class StandIns {
  readonly channels: number;
  /** Holds every blob. */
  readonly source: Pick<BlobStore, 'hold'> = { hold: (hash) => this.stored(this.sizeOf(hash)) };
  /** Starts with none. */
  readonly nodeStore: BlobStore = {
    hold: () => undefined,
    reserve: ({ size }) => {
      const stored = this.stored(size);
      return { bytes: stored.bytes, commit: () => stored, cancel() {} };
    },
  };
  private readonly workload: Workload;
  private readonly sizeOnly: boolean;

  constructor(workload: Workload, sizeOnly: boolean) {
    this.workload = workload;
    this.channels = workload.channels ?? 4;
    this.sizeOnly = sizeOnly;
  }

  /** Scenes of different numbers share no blob. In place of its hash, a blob has a serial number. */
  manifest(scene: number): Manifest {
    const { blobBytes } = this.workload;
    const name = (serial: number): string => serial.toString().padStart(HASH_DIGITS, '0');
    const blobs = blobBytes.map((size, index) => ({ hash: name(scene * blobBytes.length + index), size }));
    return { version: SCENE_FORMAT_VERSION, root: name(scene), blobs };
  }

  tile({ rect, format }: Assignment): CountedTile {
    const bytes = this.memory(tileBytes(areaOf(rect) * this.channels, format));
    return { bytes, work: this.workload.seconds(rect) * WORK_PER_SECOND };
  }

  private sizeOf(hash: string): number {
    const { blobBytes } = this.workload;
    return blobBytes[Number(hash) % blobBytes.length];
  }

  private stored(size: number): StoredBlob {
    return { bytes: this.memory(size), release() {} };
  }

  private memory(byteLength: number): Memory {
    return this.sizeOnly ? { sizeOnly: true, byteLength } : new Uint8Array(byteLength);
  }
}
