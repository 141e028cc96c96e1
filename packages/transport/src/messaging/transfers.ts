import { detached, TransportError, violation } from '../errors.js';
import { type Deferred, deferred, ignorable, onAbort } from '../promises.js';
import { type Memory, sliceMemory } from '../verbs/memory.js';
import type { TrafficCounters } from './api.js';
import type { Link } from './link/link.js';
import { contiguousPart, type RdmaOperation } from './link/rdma-queue.js';
import type { Resources } from './link/resources.js';
import { type IncomingRecord, Kind, type OutgoingRecord, signalRecord } from './link/wire.js';
import type { Pinning } from './pinning/pinning.js';
import { type WriteGrant, WriteGrants } from './pinning/write-grants.js';

interface Transfer extends Deferred<void> {
  readonly memory: Memory;
  readonly byteLength: number;
  /** How much the receiver has asked for so far. */
  acceptedBytes: number;
}

interface Offer extends Transfer {
  writesInFlight: number;
  /** Set when no more will be written. */
  outcome?: { failure: unknown };
}

interface Landing extends Transfer {
  /** The piece that the peer may be writing to. */
  open?: { grant: WriteGrant; length: number };
}

export interface PieceGrant extends WriteGrant {
  readonly length: number;
}

export type OneSidedOperation = Omit<RdmaOperation, 'abortable' | 'onSettled'>;

function startTransfer(whole: Memory): Transfer {
  const { memory, byteLength } = contiguousPart(whole, 0);
  return { memory, byteLength, acceptedBytes: 0, ...deferred() };
}

function takePiece(transfer: Transfer, length: number): Memory {
  if (transfer.memory.byteLength < transfer.byteLength) throw detached();
  transfer.acceptedBytes += length;
  return sliceMemory(transfer.memory, transfer.acceptedBytes - length, length);
}

/**
 * Bulk data for one connection. A large body goes by rendezvous: the sender offers it, the receiver accepts with a key
 * to its own memory, and the sender writes it there and says that it is done. A receiver that may not pin the whole
 * body accepts it a piece at a time.
 */
export class Transfers {
  /** Bodies that the peer has yet to accept all of, or to decline, by message id. */
  private readonly offers = new Map<number, Offer>();
  /** Bodies that are arriving, by the peer's message id. */
  private readonly landings = new Map<number, Landing>();
  private readonly pinning: Pinning;
  private readonly grants: WriteGrants;

  constructor(
    private readonly link: Link,
    { pinning, domain }: Resources,
    private readonly counters: TrafficCounters,
  ) {
    this.pinning = pinning;
    this.grants = new WriteGrants(domain, pinning.cache);
  }

  /** Resolves when the body has been written or declined. Once the peer has accepted, it is too late for `signal`. */
  offer(record: OutgoingRecord, body: Memory, signal?: AbortSignal): Promise<void> {
    const offer = { ...startTransfer(body), writesInFlight: 0 };
    this.offers.set(record.id, offer);
    const withdraw = (reason: unknown): void => {
      if (offer.acceptedBytes === 0) this.endOffer(record.id, offer, reason);
    };
    this.link.outbox.push(record, signal).catch(withdraw);
    onAbort(signal, offer.promise, withdraw);
    return ignorable(offer.promise);
  }

  /** Takes the body of the peer's offer `id`. `memory` is exactly its size, so the key opens nothing else. */
  accept(id: number, memory: Memory): Promise<void> {
    const landing = startTransfer(memory);
    this.landings.set(id, landing);
    this.acceptPiece(id, landing);
    return landing.promise;
  }

  /** Opens the first piece of `memory` to the peer, when the budget allows. */
  grantPiece(memory: Memory, signal?: AbortSignal): Promise<PieceGrant> {
    const { incomingBudget, pieceBytes } = this.pinning;
    const length = Math.min(pieceBytes, memory.byteLength);
    const granted = deferred<PieceGrant>();
    const attempt = (): void => {
      if (signal?.aborted) granted.reject(signal.reason);
      if (signal?.aborted || !incomingBudget.take(length, attempt)) return;
      try {
        const grant = this.grants.open(sliceMemory(memory, 0, length));
        const revoke = (): void => {
          grant.revoke();
          incomingBudget.giveBack(length);
        };
        granted.resolve({ ...grant, length, revoke });
      } catch (error) {
        incomingBudget.giveBack(length);
        granted.reject(error);
      }
    };
    onAbort(signal, granted.promise, granted.reject);
    attempt();
    return granted.promise;
  }

  decline(id: number): void {
    this.link.outbox.push(signalRecord(Kind.decline, id));
  }

  /** A one-sided operation on memory that the peer has lent. What `onOrdered` sends arrives after the data. */
  perform(operation: OneSidedOperation, signal?: AbortSignal): Promise<void> {
    const done = deferred();
    const { rdma } = this.link.queues;
    const progress = rdma.perform({
      ...operation,
      abortable: signal !== undefined,
      onOrdered: operation.onOrdered && this.promptly(operation.onOrdered),
      onSettled: (failure, byteLength) => {
        if (failure !== undefined) return done.reject(failure);
        this.counters[operation.opcode === 'write' ? 'bytesSent' : 'bytesReceived'] += byteLength;
        done.resolve();
      },
    });
    onAbort(signal, done.promise, (reason) => rdma.abort(progress, reason));
    return done.promise;
  }

  onRecord(record: IncomingRecord): void {
    const { kind, id } = record;
    const offer = this.offers.get(id);
    if (kind === Kind.done) this.onPieceLanded(id);
    else if (kind === Kind.cancel)
      this.finishLanding(id, new TransportError('withdrawn', 'the sender aborted this message'));
    else if (offer && kind === Kind.accept) this.writePiece(offer, record);
    else if (offer) this.endOffer(id, offer, undefined);
    else if (kind === Kind.accept) this.link.outbox.push(signalRecord(Kind.cancel, id));
  }

  /** Revokes the key for the peer's offer `id`, with a reason if it failed. Returns false if that was done before. */
  finishLanding(id: number, failure?: unknown): boolean {
    const landing = this.landings.get(id);
    if (!landing) return false;
    this.landings.delete(id);
    this.closePiece(landing);
    if (failure === undefined) {
      this.counters.bytesReceived += landing.byteLength;
      landing.resolve();
    } else {
      landing.reject(failure);
    }
    return true;
  }

  /** Fails every offer that the peer has not answered. */
  dropOffers(reason: TransportError): void {
    for (const [id, offer] of this.offers) if (offer.acceptedBytes === 0) this.endOffer(id, offer, reason);
  }

  close(reason: TransportError): void {
    for (const [id, offer] of this.offers) this.endOffer(id, offer, reason);
    for (const id of this.landings.keys()) this.finishLanding(id, reason);
    this.grants.close();
  }

  private acceptPiece(id: number, landing: Landing): void {
    if (this.landings.get(id) !== landing) return;
    const { incomingBudget, pieceBytes } = this.pinning;
    const length = Math.min(pieceBytes, landing.byteLength - landing.acceptedBytes);
    if (!incomingBudget.take(length, () => this.acceptPiece(id, landing))) return;
    try {
      const grant = this.grants.open(takePiece(landing, length));
      landing.open = { grant, length };
      this.link.outbox.push(signalRecord(Kind.accept, id, grant.rkey, grant.address, length));
    } catch (error) {
      incomingBudget.giveBack(length);
      this.decline(id); // The sender must not wait for ever.
      this.finishLanding(id, error);
    }
  }

  private onPieceLanded(id: number): void {
    const landing = this.landings.get(id);
    if (!landing?.open) return;
    this.closePiece(landing);
    if (landing.acceptedBytes < landing.byteLength) this.acceptPiece(id, landing);
    else this.finishLanding(id);
  }

  private closePiece(landing: Landing): void {
    const { open } = landing;
    if (!open) return;
    landing.open = undefined;
    open.grant.revoke();
    this.pinning.incomingBudget.giveBack(open.length);
  }

  private writePiece(offer: Offer, { id, address, reference: rkey, byteLength }: IncomingRecord): void {
    if (byteLength === 0 || offer.acceptedBytes + byteLength > offer.byteLength) {
      this.link.onFailure(violation('an acceptance of bytes that were not offered'));
      return;
    }
    const onSettled = (failure: unknown): void => {
      offer.writesInFlight--;
      if (failure === undefined) this.counters.bytesSent += byteLength;
      else this.link.outbox.push(signalRecord(Kind.cancel, id));
      const isOver = failure !== undefined || offer.outcome || offer.acceptedBytes === offer.byteLength;
      if (isOver) this.endOffer(id, offer, failure);
    };
    offer.writesInFlight++;
    try {
      const parts = [contiguousPart(takePiece(offer, byteLength), address)];
      const onOrdered = this.promptly(() => this.link.outbox.push(signalRecord(Kind.done, id)));
      this.link.queues.rdma.perform({ opcode: 'write', parts, rkey, onOrdered, onSettled });
    } catch (error) {
      onSettled(error);
    }
  }

  /** The sender has its memory back only when no Write is reading it. */
  private endOffer(id: number, offer: Offer, failure: unknown): void {
    this.offers.delete(id);
    offer.outcome = { failure: offer.outcome?.failure ?? failure };
    if (offer.writesInFlight > 0) return;
    if (offer.outcome.failure === undefined) offer.resolve();
    else offer.reject(offer.outcome.failure);
  }

  /** Left to the end of the burst, the notice of a write would queue behind later writes. */
  private promptly(notify: () => void): () => void {
    return () => {
      notify();
      this.link.outbox.seal();
    };
  }
}
