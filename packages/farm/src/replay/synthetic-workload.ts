import { tileBytes } from '@rayfabric/film';
import { type Manifest, pixelsIn, runsOf, WORK_PER_SECOND } from '@rayfabric/tracer';
import { type Endpoint, type Memory, sliceMemory } from '@rayfabric/transport';
import type { BlobMemory, DrawOrder, StoredBlob } from '../engine/engine.js';
import type { CountedTile } from '../engine/simulated-engine.js';
import type { Assignment } from '../protocol.js';
import { areaOf } from '../scheduler/rects.js';
import type { Workload } from './api.js';

const HASH_DIGITS = 64;
const DISPLAY_PIXEL_BYTES = 4;

/** Blobs and tiles that have the right sizes and costs, and nothing in them. */
export class SyntheticWorkload {
  readonly channels: number;
  /** Holds every blob. */
  readonly source: Pick<BlobMemory, 'hold'> = { hold: (hash) => this.stored(this.sizeOf(hash)) };
  /** Starts with none. */
  readonly nodeStore: BlobMemory = {
    hold: () => undefined,
    reserve: ({ size }) => {
      const stored = this.stored(size);
      return { bytes: stored.bytes, commit: () => stored, cancel() {} };
    },
  };
  private heap: Memory | undefined;
  private readonly workload: Workload;
  private readonly endpoint: Pick<Endpoint, 'allocate'>;

  constructor(workload: Workload, endpoint: Pick<Endpoint, 'allocate'>) {
    this.workload = workload;
    this.channels = workload.channels ?? 4;
    this.endpoint = endpoint;
  }

  /** Scenes of different numbers share no blob. In place of its hash, a blob has a serial number. */
  manifest(scene: number): Manifest {
    const { blobBytes } = this.workload;
    const name = (serial: number): string => serial.toString().padStart(HASH_DIGITS, '0');
    const blobs = blobBytes.map((size, index) => ({ hash: name(scene * blobBytes.length + index), size }));
    return { root: name(scene), blobs };
  }

  tile({ rect, format }: Assignment): CountedTile {
    const bytes = this.fromHeap(tileBytes(areaOf(rect) * this.channels, format));
    return { bytes, work: this.workload.seconds(rect) * WORK_PER_SECOND };
  }

  share({ stripes }: DrawOrder): CountedTile {
    const { workload } = this;
    let seconds = 0;
    for (const { x, y, length } of runsOf(stripes, workload))
      seconds += workload.seconds({ x, y, width: length, height: 1 });
    return { bytes: this.fromHeap(DISPLAY_PIXEL_BYTES * pixelsIn(stripes)), work: seconds * WORK_PER_SECOND };
  }

  /** A node's pixels lie in its tracer's heap, which stays registered. */
  private fromHeap(byteLength: number): Memory {
    if (!this.heap || this.heap.byteLength < byteLength) this.heap = this.endpoint.allocate(2 * byteLength);
    return sliceMemory(this.heap, 0, byteLength);
  }

  private sizeOf(hash: string): number {
    const { blobBytes } = this.workload;
    return blobBytes[Number(hash) % blobBytes.length];
  }

  private stored(size: number): StoredBlob {
    return { bytes: this.endpoint.allocate(size), release() {} };
  }
}
