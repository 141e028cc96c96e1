import type { WebSocket } from 'ws';
import type { Message } from '../protocol.js';

export type Kind = Message['kind'];
export interface Parcel {
  message: Message;
  body?: Uint8Array;
}
/** Called only when a page has room for the message, so that a dropped picture is never encoded. */
export type Source = (page: PageLink) => Parcel | Promise<Parcel>;

/** One picture travels while the page decodes the one before. Any more would only queue, and add to the latency. */
const MAX_PICTURES_IN_FLIGHT = 2;
/** A page that takes this long to acknowledge a message has lost its tunnel, or is asleep. It reconnects if it can. */
const MAX_ACK_MS = 120_000;
/** How much of the link's measured speed each new picture leaves standing. */
const SPEED_MEMORY = 0.7;

interface Channel {
  waiting?: Source;
  making?: Promise<void>;
  inFlight: { sentMs: number; bytes: number }[];
}

/**
 * One open page. It acknowledges each message, and only the newest of a kind waits for that. The socket's own buffer
 * would not do: an SSH tunnel takes megabytes from it at once, and delivers them late.
 */
export class PageLink {
  /** The serial number of the last change that came from it. */
  input = 0;
  private readonly channels = new Map<Kind, Channel>();
  private roundTripMs = Infinity;
  private lastAckMs = 0;
  private transferred = { ms: 0, bytes: 1 };

  constructor(
    private readonly socket: WebSocket,
    private readonly onError: (error: Error) => void,
  ) {}

  /** Replaces any message of this kind that is still waiting. */
  offer(kind: Kind, source: Source): void {
    const channel = this.channels.get(kind) ?? { inFlight: [] };
    this.channels.set(kind, channel);
    channel.waiting = source;
    if (performance.now() - channel.inFlight[0]?.sentMs > MAX_ACK_MS) this.socket.terminate();
    else this.pump(kind, channel);
  }

  acknowledge(kind: Kind): void {
    const channel = this.channels.get(kind);
    const sent = channel?.inFlight.shift();
    if (!channel || !sent) return;
    const nowMs = performance.now();
    this.roundTripMs = Math.min(this.roundTripMs, nowMs - sent.sentMs);
    if (kind === 'picture') {
      const ms = nowMs - Math.max(sent.sentMs + this.roundTripMs, this.lastAckMs);
      const { transferred } = this;
      this.transferred = {
        ms: SPEED_MEMORY * transferred.ms + ms,
        bytes: SPEED_MEMORY * transferred.bytes + sent.bytes,
      };
      this.lastAckMs = nowMs;
    }
    this.pump(kind, channel);
  }

  /** How long the link and the browser would take over an image of this size, apart from the round trip. */
  transferMs(bytes: number): number {
    return (bytes * this.transferred.ms) / this.transferred.bytes;
  }

  /** Sends what is waiting, whether or not the page has room, and then closes. The status goes last. */
  async close(): Promise<void> {
    const channels = [...this.channels].sort(([a], [b]) => Number(a === 'status') - Number(b === 'status'));
    for (const [, channel] of channels) {
      while (channel.making || channel.waiting) await (channel.making ?? this.sendWaiting(channel));
    }
    this.socket.close();
  }

  private pump(kind: Kind, channel: Channel): void {
    const hasRoom = channel.inFlight.length < (kind === 'picture' ? MAX_PICTURES_IN_FLIGHT : 1);
    if (!hasRoom || !channel.waiting || channel.making) return;
    void this.sendWaiting(channel).then(() => this.pump(kind, channel));
  }

  private sendWaiting(channel: Channel): Promise<void> {
    const source = channel.waiting as Source;
    channel.waiting = undefined;
    const send = async (): Promise<void> => {
      const bytes = pack(await source(this));
      channel.inFlight.push({ sentMs: performance.now(), bytes: bytes.length });
      this.socket.send(bytes);
    };
    channel.making = send()
      .catch(this.onError)
      .finally(() => {
        channel.making = undefined;
      });
    return channel.making;
  }
}

function pack({ message, body }: Parcel): Buffer {
  const header = Buffer.from(JSON.stringify(message));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(header.length);
  return Buffer.concat(body ? [length, header, body] : [length, header]);
}
