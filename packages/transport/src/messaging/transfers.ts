import { TransportError } from '../errors.js';
import { type Deferred, deferred, ignorable, onAbort } from '../promises.js';
import type { MemoryRegion, ProtectionDomain } from '../verbs/index.js';
import type { Memory } from '../verbs/memory.js';
import type { TrafficCounters } from './api.js';
import type { Link } from './link/link.js';
import { type IncomingRecord, Kind, type OutgoingRecord, signalRecord } from './link/wire.js';

interface Transfer extends Deferred<void> {
  region: MemoryRegion;
}

/**
 * Bulk data for one connection, moved with no copy. A large body goes by rendezvous: the sender offers it, the receiver
 * accepts with a key to its own memory, and the sender writes it there and says that it is done.
 */
export class Transfers {
  /** Bodies that the peer has yet to accept or decline, by message id. */
  private readonly offers = new Map<number, Transfer>();
  /** Memory that the peer may be writing to, by its message id. */
  private readonly landings = new Map<number, Transfer>();

  constructor(
    private readonly link: Link,
    private readonly domain: ProtectionDomain,
    private readonly counters: TrafficCounters,
  ) {}

  /** Resolves when the body has been written or declined. Once the peer has accepted, it is too late for `signal`. */
  offer(record: OutgoingRecord, body: Memory, signal?: AbortSignal): Promise<void> {
    const offer = { region: this.domain.registerMemory(body), ...deferred() };
    this.offers.set(record.id, offer);
    const withdraw = (reason: unknown): void => {
      if (!this.offers.delete(record.id)) return;
      offer.region.deregister();
      offer.reject(reason);
    };
    this.link.outbox.push(record, signal).catch(withdraw);
    onAbort(signal, offer.promise, withdraw);
    return ignorable(offer.promise);
  }

  /** Takes the body of the peer's offer `id`. `memory` is exactly its size, so the key opens nothing else. */
  accept(id: number, memory: Memory): Promise<void> {
    const landing = { region: this.domain.registerMemory(memory, { remoteWrite: true }), ...deferred() };
    this.landings.set(id, landing);
    this.link.outbox.push(signalRecord(Kind.accept, id, landing.region.rkey, landing.region.address));
    return landing.promise;
  }

  decline(id: number): void {
    this.link.outbox.push(signalRecord(Kind.decline, id));
  }

  /** A one-sided operation on memory that the peer has lent. What `onOrdered` sends arrives after the data. */
  perform(
    opcode: 'write' | 'read',
    memory: Memory,
    address: number,
    rkey: number,
    onOrdered?: () => void,
  ): Promise<void> {
    const done = deferred();
    const region = this.domain.registerMemory(memory, { localWrite: opcode === 'read' });
    this.link.queues.perform({
      opcode,
      region,
      address,
      rkey,
      onOrdered: onOrdered && this.promptly(onOrdered),
      onSettled: this.settler(opcode, region, done),
    });
    return done.promise;
  }

  onRecord(record: IncomingRecord): void {
    if (record.kind === Kind.done) this.finishLanding(record.id);
    else if (record.kind !== Kind.cancel) this.onAnswer(record);
    else this.finishLanding(record.id, new TransportError('withdrawn', 'the sender aborted this message'));
  }

  private onAnswer({ kind, id, address, reference }: IncomingRecord): void {
    const offer = this.offers.get(id);
    if (!offer) {
      if (kind === Kind.accept) this.link.outbox.push(signalRecord(Kind.cancel, id));
      return;
    }
    this.offers.delete(id);
    const { region } = offer;
    if (kind === Kind.decline) {
      region.deregister();
      offer.resolve();
      return;
    }
    this.link.queues.perform({
      opcode: 'write',
      region,
      address,
      rkey: reference,
      onOrdered: this.promptly(() => this.link.outbox.push(signalRecord(Kind.done, id))),
      onSettled: this.settler('write', region, offer),
    });
  }

  /** Revokes the key for the peer's offer `id`, with a reason if it failed. Returns false if that was done before. */
  finishLanding(id: number, failure?: unknown): boolean {
    const landing = this.landings.get(id);
    if (!landing) return false;
    this.landings.delete(id);
    landing.region.deregister();
    if (failure === undefined) {
      this.counters.bytesReceived += landing.region.length;
      landing.resolve();
    } else {
      landing.reject(failure);
    }
    return true;
  }

  /** Fails every offer that the peer has not answered. */
  dropOffers(reason: TransportError): void {
    for (const offer of this.offers.values()) {
      offer.region.deregister();
      offer.reject(reason);
    }
    this.offers.clear();
  }

  close(reason: TransportError): void {
    this.dropOffers(reason);
    for (const id of this.landings.keys()) this.finishLanding(id, reason);
  }

  /** Left to the end of the burst, the notice of a write would queue behind later writes. */
  private promptly(notify: () => void): () => void {
    return () => {
      notify();
      this.link.outbox.seal();
    };
  }

  private settler(opcode: 'write' | 'read', region: MemoryRegion, done: Deferred<void>): (error?: Error) => void {
    return (error) => {
      region.deregister();
      if (error) return done.reject(error);
      this.counters[opcode === 'write' ? 'bytesSent' : 'bytesReceived'] += region.length;
      done.resolve();
    };
  }
}
