import { copyBytes } from '../../copy-bytes.js';
import { detached } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import type { Memory, QueuePair, Rows, SendOpcode, SendRequest } from '../../verbs/index.js';
import { bytesOf, sliceMemory } from '../../verbs/memory.js';
import { type LocalMemory, MAX_BOUNCE_BYTES } from '../pinning/pinning.js';
import type { Resources } from './resources.js';

export const MAX_REQUESTS_IN_FLIGHT = 224;
const MAX_REQUESTS_PER_STRIPE = 64;
const MAX_STRIPES_IN_FLIGHT = 64;
/** Frames, heartbeats among them, never wait behind more bulk data than this. */
const MAX_BYTES_IN_FLIGHT = 4 << 20;
/** Enough to keep the fastest link busy until a completion comes back. */
const MIN_LOOKAHEAD_BYTES = 192 << 10;
const MIN_STRIPE_BYTES = 64 << 10;
const MAX_STRIPE_BYTES = 1 << 20;

/** Local memory, and the remote rows that it goes to or comes from. A plain range is one row. */
export interface RemotePart extends Rows {
  /** Not a DataView, which cannot be asked for its length once it is detached. */
  readonly memory: Memory;
  /** As it was at the call, and never 0. */
  readonly byteLength: number;
  readonly address: number;
}

export function contiguousPart(memory: Memory, address: number): RemotePart {
  const { byteLength } = memory;
  const own = ArrayBuffer.isView(memory) ? bytesOf(memory) : memory;
  return { memory: own, byteLength, address, rowBytes: byteLength, stride: byteLength };
}

export interface RdmaOperation {
  readonly opcode: Exclude<SendOpcode, 'send'>;
  readonly parts: readonly RemotePart[];
  readonly rkey: number;
  readonly compare?: bigint;
  readonly operand?: bigint;
  /** The bytes pass through bounce buffers, so that the caller can have its memory back at any moment. */
  readonly abortable?: boolean;
  /** Called as soon as a frame sent now is sure to arrive after the data. */
  readonly onOrdered?: () => void;
  /** Called once, when the memory is no longer needed. */
  readonly onSettled: (failure: unknown, byteLength: number) => void;
}

/** As much of a part as is pinned at once. */
interface Piece {
  readonly memory: Memory;
  readonly pinned: LocalMemory;
  readonly length: number;
  postedBytes: number;
  /** Its requests in flight, and one more while it is being posted. */
  holders: number;
}

export interface Progress {
  readonly operation: RdmaOperation;
  readonly byteLength: number;
  postedBytes: number;
  /** Where the next request starts. */
  partIndex: number;
  partOffset: number;
  piece: Piece | undefined;
  stripesInFlight: number;
  failure: unknown;
  settled: boolean;
}

/** Requests that are posted together, of which only the last gives a completion. */
interface Stripe {
  readonly progress: Progress;
  /** One for each request. */
  readonly pieces: Piece[];
  length: number;
}

/** Cuts one-sided operations into stripes, posts them on the queue pairs in turn, and pins their memory as it goes. */
export class RdmaQueue {
  private readonly stripes = new Map<number, Stripe>();
  private readonly unposted = new Fifo<Progress>();
  private bytesInFlight = 0;
  private requestsInFlight = 0;
  private nextId = 0;

  constructor(
    private readonly resources: Resources,
    private readonly queuePairs: readonly QueuePair[],
    private readonly hasNoticesWaiting: () => boolean,
  ) {}

  perform(operation: RdmaOperation): Progress {
    const progress: Progress = {
      operation,
      byteLength: operation.parts.reduce((sum, part) => sum + part.byteLength, 0),
      postedBytes: 0,
      partIndex: 0,
      partOffset: 0,
      piece: undefined,
      stripesInFlight: 0,
      failure: undefined,
      settled: false,
    };
    this.unposted.push(progress);
    this.post();
    return progress;
  }

  /** Posts no more of an abortable operation, and settles it. What is in flight runs on, in its bounce buffers. */
  abort(progress: Progress, reason: unknown): void {
    this.fail(progress, reason);
    this.settle(progress);
    this.post();
  }

  /** Call once the queue pairs have stopped. */
  close(reason: unknown): void {
    const unfinished = new Set([...Array.from(this.stripes.values(), ({ progress }) => progress), ...this.unposted]);
    for (const progress of unfinished) this.fail(progress, reason);
    for (const id of this.stripes.keys()) this.complete(id);
  }

  readonly post = (): void => {
    for (let progress = this.unposted.peek(); progress && this.hasRoom(); progress = this.unposted.peek()) {
      if (this.wouldDelayNotices(progress)) return;
      const isPosting = this.postStripe(progress);
      if (progress.failure !== undefined) this.fail(progress, progress.failure);
      else if (!isPosting) return;
      else if (progress.postedBytes === progress.byteLength) {
        this.unposted.shift();
        // Order holds only within a queue pair. With several, every stripe must be confirmed first.
        if (this.queuePairs.length === 1) progress.operation.onOrdered?.();
      }
    }
  };

  complete(id: number): void {
    const { progress, pieces, length } = this.stripes.get(id) as Stripe;
    this.stripes.delete(id);
    this.bytesInFlight -= length;
    this.requestsInFlight -= pieces.length;
    for (const piece of pieces) this.letGo(progress, piece);
    if (--progress.stripesInFlight > 0) return;
    if (progress.failure !== undefined) this.fail(progress, progress.failure);
    else if (progress.postedBytes === progress.byteLength) {
      if (this.queuePairs.length > 1) progress.operation.onOrdered?.();
      this.settle(progress);
    }
  }

  private hasRoom(): boolean {
    return (
      this.stripes.size < MAX_STRIPES_IN_FLIGHT &&
      this.bytesInFlight < MAX_BYTES_IN_FLIGHT &&
      this.requestsInFlight < MAX_REQUESTS_IN_FLIGHT
    );
  }

  /**
   * The notice of a finished operation queues behind whatever is posted before it can leave: while it waits for a
   * credit or, with several queues, for its stripes to complete.
   */
  private wouldDelayNotices({ postedBytes, byteLength, operation }: Progress): boolean {
    if (postedBytes > 0 || !operation.onOrdered) return false;
    if (this.queuePairs.length === 1 && !this.hasNoticesWaiting()) return false;
    return this.bytesInFlight > Math.max(MIN_LOOKAHEAD_BYTES, byteLength);
  }

  /** Gives false if nothing could be pinned. */
  private postStripe(progress: Progress): boolean {
    const evenShare = Math.ceil(progress.byteLength / this.queuePairs.length);
    const rest = progress.byteLength - progress.postedBytes;
    const maxBytes = Math.min(rest, Math.max(MIN_STRIPE_BYTES, Math.min(MAX_STRIPE_BYTES, evenShare)));
    const maxRequests = Math.min(MAX_REQUESTS_PER_STRIPE, MAX_REQUESTS_IN_FLIGHT - this.requestsInFlight);
    const stripe: Stripe = { progress, pieces: [], length: 0 };
    const requests: SendRequest[] = [];
    while (stripe.length < maxBytes && requests.length < maxRequests) {
      progress.piece ??= this.pinNextPiece(progress);
      if (!progress.piece) break;
      requests.push(this.takeRequest(stripe, progress.piece, maxBytes - stripe.length));
    }
    if (requests.length === 0) return false;
    requests[requests.length - 1].signaled = true;
    this.stripes.set(this.nextId, stripe);
    this.bytesInFlight += stripe.length;
    this.requestsInFlight += requests.length;
    progress.stripesInFlight++;
    this.queuePairs[this.nextId++ % this.queuePairs.length].postSend(requests);
    return true;
  }

  /** The rest of a row, or many whole rows if the device can place them itself. */
  private takeRequest(stripe: Stripe, piece: Piece, maxBytes: number): SendRequest {
    const { progress } = stripe;
    const { opcode, parts, rkey, compare, operand } = progress.operation;
    const { address, rowBytes, stride, byteLength } = parts[progress.partIndex];
    const column = progress.partOffset % rowBytes;
    const remoteAddress = address + ((progress.partOffset - column) / rowBytes) * stride + column;
    const available = Math.min(maxBytes, piece.length - piece.postedBytes);
    const isStrided =
      column === 0 && available > rowBytes && opcode === 'write' && this.resources.device.capabilities.stridedWrites;
    const length = isStrided ? available - (available % rowBytes) : Math.min(available, rowBytes - column);
    const segments = [{ region: piece.pinned.region, offset: piece.pinned.offset + piece.postedBytes, length }];

    stripe.pieces.push(piece);
    stripe.length += length;
    piece.postedBytes += length;
    progress.postedBytes += length;
    progress.partOffset += length;
    if (piece.postedBytes < piece.length) piece.holders++;
    else progress.piece = undefined;
    if (progress.partOffset === byteLength) {
      progress.partIndex++;
      progress.partOffset = 0;
    }
    const rows = isStrided ? { rowBytes, stride } : undefined;
    return { id: this.nextId, opcode, segments, signaled: false, remoteAddress, rkey, compare, operand, rows };
  }

  /** Gives nothing if it must wait for the budget, or has set the operation's failure. */
  private pinNextPiece(progress: Progress): Piece | undefined {
    const { pinning } = this.resources;
    const { parts, opcode, abortable = false } = progress.operation;
    const part = parts[progress.partIndex];
    const maxBytes = abortable ? Math.min(pinning.pieceBytes, MAX_BOUNCE_BYTES) : pinning.pieceBytes;
    const length = Math.min(part.byteLength - progress.partOffset, maxBytes);
    if (!pinning.localBudget.take(length, this.post)) return undefined;
    try {
      if (part.memory.byteLength < part.byteLength) throw detached();
      const isWhole = length === part.memory.byteLength;
      const memory = isWhole ? part.memory : sliceMemory(part.memory, progress.partOffset, length);
      const pinned = pinning.pinLocal(memory, opcode === 'write', abortable);
      return { memory, pinned, length, postedBytes: 0, holders: 1 };
    } catch (error) {
      pinning.localBudget.giveBack(length);
      progress.failure = error;
      return undefined;
    }
  }

  private letGo(progress: Progress, piece: Piece): void {
    if (--piece.holders > 0) return;
    const { memory, pinned, length } = piece;
    if (pinned.copy && progress.operation.opcode !== 'write' && progress.failure === undefined) {
      if (memory.byteLength < length) progress.failure = detached();
      else copyBytes(pinned.copy, bytesOf(memory), 0);
    }
    pinned.release();
    this.resources.pinning.localBudget.giveBack(length);
  }

  /** Posts no more of it. It settles when what is in flight has completed. */
  private fail(progress: Progress, reason: unknown): void {
    progress.failure ??= reason;
    this.unposted.remove(progress);
    if (progress.piece) this.letGo(progress, progress.piece);
    progress.piece = undefined;
    if (progress.stripesInFlight === 0) this.settle(progress);
  }

  private settle(progress: Progress): void {
    if (progress.settled) return;
    progress.settled = true;
    progress.operation.onSettled(progress.failure, progress.byteLength);
  }
}
