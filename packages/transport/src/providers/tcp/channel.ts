import { TransportError, violation } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { Mailbox } from '../../mailbox.js';
import { deferred } from '../../promises.js';
import { showOnly } from '../../show-only.js';
import { invalidArgument } from '../../verbs/checks.js';
import type { ControlChannel } from '../../verbs/connection-manager.js';
import type { PathAttributes } from '../../verbs/queues.js';
import type { SoftwareQueuePair, Wire } from '../software/index.js';
import { FrameParser, type FrameSink } from './frame-parser.js';
import { FrameType, Header, LAST, MAX_CONTROL_BYTES, REJECTIONS } from './frames.js';
import { type FrameSource, Outgoing } from './outgoing.js';
import { Requester } from './requester.js';
import { TcpResponder } from './responder.js';
import type { Stream } from './stream.js';

/** A peer that makes us hold more than these is not reading, or not speaking our protocol. */
const MAX_UNREAD_MESSAGES = 1024;
const MAX_UNSENT_NOTICES = 65_536;
/** How long a peer has to take the last bytes after a close. */
const LINGER_MS = 2000;

interface QueuePairRoles {
  peer: number;
  requester: Requester;
  responder: TcpResponder;
}

/** One socket, which carries a control channel and every queue pair that was connected over it. */
export class TcpChannel implements ControlChannel, FrameSink, FrameSource {
  static {
    showOnly(TcpChannel, ['localAddress', 'remoteAddress', 'encrypted']);
  }

  queued = false;
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly encrypted: boolean;
  private readonly ending = deferred<TransportError>();
  readonly closed = this.ending.promise;
  private readonly stream: Stream;
  private readonly out: Outgoing;
  private readonly inbox = new Mailbox<unknown>();
  /** Frames that belong to no queue pair's stream of requests. */
  private readonly notices = new Fifo<{ header: Header; payload?: Uint8Array }>();
  /** By local queue-pair number. A peer can reach no others. */
  private readonly wires = new Map<number, QueuePairRoles>();
  /** What the frame being parsed is, and whom it is for. */
  private frameType = 0;
  private target: QueuePairRoles | undefined;
  private controlPieces: Uint8Array[] = [];
  private reason: TransportError | undefined;

  /** `afterRead` runs whenever what has arrived has been parsed. */
  constructor(stream: Stream, afterRead: (isWithinFrame: boolean) => void) {
    this.localAddress = stream.localAddress;
    this.remoteAddress = stream.remoteAddress;
    this.encrypted = stream.encrypted;
    this.stream = stream;
    this.out = new Outgoing(stream.socket);
    const lose = (why: string): void => this.shutDown(new TransportError('connection-lost', why));
    stream.socket.on('error', (error) => lose(`the connection failed (${error.message})`));
    stream.socket.on('close', () => lose('the peer went away'));
    const parser = new FrameParser(this);
    stream.read((bytes, length) => {
      try {
        if (!this.reason) parser.push(bytes, length);
      } catch (error) {
        if (!(error instanceof TransportError)) throw error;
        this.shutDown(error);
        stream.socket.destroy();
      }
      afterRead(parser.isWithinFrame);
      this.out.flushAfterBurst();
    });
  }

  send(message: unknown): void {
    const payload = Buffer.from(JSON.stringify(message) ?? '');
    if (payload.length === 0 || payload.length > MAX_CONTROL_BYTES) {
      throw invalidArgument('a control message must be a JSON value of up to 64 KiB');
    }
    this.announce(new Header().start(FrameType.control, 0, 0, 0), payload);
  }

  receive(): Promise<unknown> {
    return this.inbox.take();
  }

  close(): void {
    if (this.reason) return;
    // So that what has arrived is acknowledged before the goodbye.
    for (const { responder } of this.wires.values()) responder.close();
    this.announce(new Header().start(FrameType.goodbye, 0, 0, 0));
    this.shutDown(new TransportError('closed', `the connection to ${this.remoteAddress} was closed`));
  }

  openWire(queuePair: SoftwareQueuePair, { remote, minRnrTimer }: Required<PathAttributes>): Wire {
    const peer = remote.queuePairNumber;
    const requester = new Requester(queuePair, peer, this.out);
    const responder = new TcpResponder(queuePair, peer, minRnrTimer, this.out, (header) => this.announce(header));
    const roles = { peer, requester, responder };
    this.wires.set(queuePair.number, roles);
    return {
      transmit: (work) => (this.reason ? queuePair.finishSend(work, 'retry-exceeded') : requester.transmit(work)),
      close: () => {
        this.wires.delete(queuePair.number);
        if (this.target === roles) this.target = undefined;
        requester.close();
        responder.close();
      },
    };
  }

  fill(out: Outgoing): boolean {
    for (let notice = this.notices.shift(); notice; notice = this.notices.shift()) {
      out.add(notice.header, notice.payload);
      if (out.isFull) break;
    }
    return this.notices.length > 0;
  }

  begin(header: Header): void {
    const found = this.wires.get(header.to);
    const target = found?.peer === header.from && !this.reason ? found : undefined;
    this.frameType = header.type;
    this.target = target;
    if (header.type === FrameType.response) target?.requester.onResponseStart(header);
    if (header.type !== FrameType.request) return;
    if (target) target.responder.onRequest(header);
    else
      this.announce(
        Object.assign(new Header().start(FrameType.absent, header.from, header.to, 0), { attempt: header.attempt }),
      );
  }

  payload(bytes: Uint8Array): void {
    if (this.frameType === FrameType.control) this.controlPieces.push(Uint8Array.from(bytes));
    else if (this.frameType === FrameType.response) this.target?.requester.onResponseBytes(bytes);
    else this.target?.responder.onBytes(bytes);
  }

  end(header: Header): void {
    const target = this.target;
    switch (header.type) {
      case FrameType.request:
      case FrameType.data:
        if (header.flags & LAST) target?.responder.onRequestEnd();
        break;
      case FrameType.acknowledge:
        target?.requester.onAcknowledged(header.sequence);
        break;
      case FrameType.response:
        if (header.flags & LAST) target?.requester.onResponseEnd();
        break;
      case FrameType.notReady:
        target?.requester.onNotReady(header);
        break;
      case FrameType.absent:
        target?.requester.onAbsent(header);
        break;
      case FrameType.reject:
        target?.requester.fail(REJECTIONS[header.code] ?? 'general-error');
        break;
      case FrameType.control:
        this.takeControlMessage();
        break;
      case FrameType.goodbye:
        this.shutDown(new TransportError('closed', `${this.remoteAddress} closed the connection`));
    }
  }

  private takeControlMessage(): void {
    if (this.inbox.waiting.length >= MAX_UNREAD_MESSAGES) throw violation('too many control messages');
    const text = Buffer.concat(this.controlPieces.splice(0)).toString();
    try {
      this.inbox.put(JSON.parse(text));
    } catch {
      throw violation('a control message that is not JSON');
    }
  }

  private announce(header: Header, payload?: Uint8Array): void {
    if (this.reason) return;
    this.notices.push({ header, payload });
    if (this.notices.length > MAX_UNSENT_NOTICES)
      this.stream.socket.destroy(violation('requests without reading the answers'));
    else this.out.wake(this);
  }

  private shutDown(reason: TransportError): void {
    if (this.reason) return;
    const { socket } = this.stream;
    this.reason = reason;
    // Before the queue pairs fail, so that whoever watches both hears the better reason first.
    this.inbox.end(reason);
    this.ending.resolve(reason);
    for (const { requester } of [...this.wires.values()]) requester.fail('retry-exceeded');
    if (!socket.writable) return;
    this.out.end(this);
    const linger = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    socket.once('close', () => clearTimeout(linger));
  }
}
