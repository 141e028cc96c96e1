import type { BlobInfo } from '@rayfabric/tracer';
import type { BroadcastMember, Memory } from '@rayfabric/transport';
import type { BlobMemory, BlobReservation, StoredBlob } from '../engine/engine.js';
import type { DiskCache } from './disk-cache.js';

export interface BlobClaim {
  /** Resolves once the blob is in memory and checked, with the bytes that this claim had to fetch. */
  readonly arrival: Promise<number>;
  release(): void;
}

/** Fills `into` with a blob that is not broadcast. */
export type Download = (blob: BlobInfo, into: Memory, signal: AbortSignal) => Promise<void>;

interface Entry {
  claims: number;
  readonly unwanted: AbortController;
  arrival?: Promise<Arrival>;
}

interface Arrival {
  stored: StoredBlob;
  fetchedBytes: number;
  /** The disk cache reads the blob's memory until then. */
  cached?: Promise<void>;
}

/** A relay's memory may have gone bad, in which case the next attempt may find another source. */
const FETCH_ATTEMPTS = 3;

/** Gets each blob once, however many scenes share it: from memory, else from disk, else from the broadcast. */
export class BlobLoader {
  private readonly store: BlobMemory;
  private readonly member: BroadcastMember;
  private readonly cache: DiskCache | undefined;
  private readonly entries = new Map<string, Entry>();
  /** Blobs that are being let go of, which must finish before the same blob is got again. */
  private readonly releases = new Map<string, Promise<void>>();

  constructor(store: BlobMemory, member: BroadcastMember, cache: DiskCache | undefined) {
    this.store = store;
    this.member = member;
    this.cache = cache;
  }

  claim(blob: BlobInfo, download?: Download): BlobClaim {
    const entry: Entry = this.entries.get(blob.hash) ?? { claims: 0, unwanted: new AbortController() };
    this.entries.set(blob.hash, entry);
    entry.claims++;
    const obtain = (): Promise<Arrival> => this.obtain(blob, entry.unwanted.signal, download);
    // An earlier scene may fail to get the blob only because it was over, so a later one tries for itself.
    entry.arrival = entry.arrival?.then((arrival) => ({ ...arrival, fetchedBytes: 0 }), obtain) ?? obtain();
    return {
      arrival: entry.arrival.then(({ fetchedBytes }) => fetchedBytes),
      release: () => {
        if (--entry.claims === 0) this.releaseBlob(blob.hash, entry);
      },
    };
  }

  private async obtain(blob: BlobInfo, signal: AbortSignal, download?: Download): Promise<Arrival> {
    const inMemory = this.store.hold(blob.hash);
    await this.releases.get(blob.hash);
    const stored = inMemory ?? (this.cache && (await this.readCached(blob, this.cache)));
    if (!stored) return this.fetch(blob, signal, download);
    try {
      this.member.publish(blob.hash, stored.bytes);
    } catch (error) {
      stored.release();
      throw error;
    }
    return { stored, fetchedBytes: 0 };
  }

  /** A scene that has just been dropped may still be taking up the room. */
  private async reserve(blob: BlobInfo): Promise<BlobReservation> {
    try {
      return this.store.reserve(blob);
    } catch {
      await Promise.all(this.releases.values());
      return this.store.reserve(blob);
    }
  }

  private async readCached(blob: BlobInfo, cache: DiskCache): Promise<StoredBlob | undefined> {
    const reservation = await this.reserve(blob);
    if (!(reservation.bytes instanceof Uint8Array && (await cache.read(blob, reservation.bytes)))) {
      reservation.cancel();
      return undefined;
    }
    try {
      return reservation.commit();
    } catch {
      return undefined; // The file is damaged; the copy that is fetched will replace it.
    }
  }

  private async fetch(blob: BlobInfo, signal: AbortSignal, download?: Download): Promise<Arrival> {
    for (let attempt = 1; ; attempt++) {
      const reservation = await this.reserve(blob);
      try {
        if (download) await download(blob, reservation.bytes, signal);
        else await this.member.fetch(blob.hash, reservation.bytes, { signal });
      } catch (error) {
        reservation.cancel();
        throw error;
      }
      try {
        const stored = reservation.commit();
        const cached = stored.bytes instanceof Uint8Array ? this.cache?.write(blob, stored.bytes) : undefined;
        return { stored, fetchedBytes: blob.size, cached };
      } catch (error) {
        await this.member.withdraw(blob.hash);
        if (attempt === FETCH_ATTEMPTS) throw error;
      }
    }
  }

  private releaseBlob(hash: string, entry: Entry): void {
    this.entries.delete(hash);
    entry.unwanted.abort();
    const released = entry.arrival
      ?.then(async ({ stored, cached }) => {
        await Promise.all([this.member.withdraw(hash), cached]);
        stored.release();
      }, neverArrived)
      .then(() => {
        if (this.releases.get(hash) === released) this.releases.delete(hash);
      });
    if (released) this.releases.set(hash, released);
  }
}

function neverArrived(): void {}
