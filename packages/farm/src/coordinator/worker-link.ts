import type { Connection, Memory, Message, Timer } from '@rayfabric/transport';
import { FarmError, reasonOf } from '../errors.js';
import { type MessageOf, readWorkerMessage, type SentMessage, type Traffic } from '../protocol.js';
import type { StagingSlots } from './staging.js';

/** What a link tells the coordinator about its worker. Nothing follows `lost`. */
export interface WorkerListener {
  sceneReady(message: MessageOf<'scene-ready'>): void;
  sceneFailed(message: MessageOf<'scene-failed'>): void;
  /** The size of the result of a lease, or undefined if the worker no longer holds it. */
  tileBytes(leaseId: number): number | undefined;
  /** The result of a lease that still stands is at the start of `slot`, until this returns. */
  tileLanded(tile: MessageOf<'tile'>, slot: Memory): void;
  tileFailed(leaseId: number, reason: string): void;
  answered(answer: MessageOf<'drawn' | 'not-drawn'>): void;
  becameHome(address: string): void;
  lost(reason: string): void;
}

export interface LinkHost {
  readonly slots: StagingSlots;
  /** A worker that is not needed gets no listener, and no work. */
  admit(link: WorkerLink, hello: MessageOf<'hello'>): WorkerListener | undefined;
  /** Only pages are asked for. */
  answer(request: Message): void;
  /** Told of each message, sent or received. */
  onMessage?(): void;
}

const HELLO_TIMEOUT_MS = 30_000;
/** So that a worker that freezes half way through its writes ties up few slots. */
const MAX_SLOTS_PER_WORKER = 8;

/** The coordinator's side of one connection. Whatever breaks the protocol ends this link, and nothing else. */
export class WorkerLink {
  readonly connection: Connection;
  reported: Traffic = { peerBytesSent: 0, peerBytesReceived: 0, rnrNaks: 0, retransmittedBytes: 0 };
  private readonly host: LinkHost;
  private readonly helloTimer: Timer;
  /** Tiles that have been announced and wait at the worker, by lease. */
  private readonly announced = new Map<number, { tile: MessageOf<'tile'>; message: Message }>();
  private listener: WorkerListener | undefined;
  private landing = 0;
  private ended = false;

  constructor(connection: Connection, host: LinkHost) {
    this.connection = connection;
    this.host = host;
    const silent = (): void => this.drop('it never said hello');
    this.helloTimer = connection.endpoint.clock.setTimer(HELLO_TIMEOUT_MS, silent, { background: true });
    void connection.closed.then(({ code, message }) => this.drop(code === 'closed' ? 'it left' : message));
    connection.onMessage((message) => {
      try {
        if (!this.ended) this.receive(message);
      } catch (error) {
        if (!(error instanceof FarmError)) throw error;
        this.drop(reasonOf(error));
      }
    });
  }

  send(header: SentMessage, body: Memory | string = ''): void {
    this.host.onMessage?.();
    void this.connection.send(body, { header });
  }

  /** Destroying the connection revokes its keys, so its leases and slots can be used again at once. */
  drop(reason: string): void {
    if (this.ended) return;
    this.ended = true;
    this.helloTimer.cancel();
    this.announced.clear();
    this.connection.destroy();
    this.listener?.lost(reason);
  }

  private receive(message: Message): void {
    this.host.onMessage?.();
    if (message.expectsReply && this.listener) {
      this.host.answer(message);
      return;
    }
    const header = readWorkerMessage(message.header);
    if (header.type !== 'tile') message.discard();
    if (header.type === 'hello' && !this.listener) {
      this.helloTimer.cancel();
      this.listener = this.host.admit(this, header);
      return;
    }
    if (header.type === 'hello' || !this.listener) throw new FarmError('protocol', 'hello must come first, and once');
    if ('traffic' in header && header.traffic) this.reported = header.traffic;

    if (header.type === 'tile') this.announce(header, message);
    else if (header.type === 'drawn' || header.type === 'not-drawn') this.listener.answered(header);
    else if (header.type === 'scene-ready') this.listener.sceneReady(header);
    else if (header.type === 'scene-failed') this.listener.sceneFailed(header);
    else if (header.type === 'home') this.listener.becameHome(header.address);
    else if (this.stands(header.lease)) this.listener.tileFailed(header.lease, header.reason);
  }

  private stands(leaseId: number): boolean {
    return !this.ended && this.listener?.tileBytes(leaseId) !== undefined;
  }

  private announce(tile: MessageOf<'tile'>, message: Message): void {
    const bytes = this.listener?.tileBytes(tile.lease);
    if (bytes === undefined || this.announced.has(tile.lease)) {
      message.discard();
      return;
    }
    if (bytes !== message.byteLength) {
      throw new FarmError('protocol', `it sent ${message.byteLength} bytes for a tile of ${bytes}`);
    }
    this.announced.set(tile.lease, { tile, message });
    this.askForSlots();
  }

  private askForSlots(): void {
    for (const { tile, message } of this.announced.values()) {
      if (this.landing === MAX_SLOTS_PER_WORKER) return;
      this.announced.delete(tile.lease);
      this.landing++;
      this.host.slots.borrow(message.byteLength, (slot) => void this.land(tile, message, slot));
    }
  }

  private async land(tile: MessageOf<'tile'>, message: Message, slot: Memory): Promise<void> {
    try {
      await (this.stands(tile.lease) ? message.into(slot) : message.discard());
    } catch (error) {
      this.drop(reasonOf(error));
    }
    // The lease may have ended while the bytes were on their way.
    if (this.stands(tile.lease)) this.listener?.tileLanded(tile, slot);
    this.landing--;
    this.host.slots.giveBack(slot);
    this.askForSlots();
  }
}
