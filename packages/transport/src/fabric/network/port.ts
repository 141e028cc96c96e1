import type { Link } from '../topology.js';
import type { Occurrence } from './event-heap.js';
import type { LinkModel } from './link-models.js';
import type { Packet, PacketReceiver } from './packet.js';
import { NS_PER_SECOND, type Timeline } from './timeline.js';

/** One credit stands for this much room in the buffer at the far end. */
const CREDIT_BYTES = 64;

const creditsFor = (bytes: number): number => Math.ceil(bytes / CREDIT_BYTES);

/** One virtual lane of a port: the packets that wait for it, and the credits that it has left. */
export class Lane {
  head: Packet | undefined = undefined;
  private tail: Packet | undefined = undefined;
  private lastUrgent: Packet | undefined = undefined;
  queuedCredits = 0;

  constructor(
    readonly port: Port,
    readonly number: number,
    public credits: number,
  ) {}

  /** Packets that wait here or in the buffer beyond, less a constant: what adaptive routing compares. */
  get backlog(): number {
    return this.queuedCredits - this.credits;
  }

  push(packet: Packet, urgent: boolean): void {
    const ahead = urgent ? this.lastUrgent : this.tail;
    packet.next = ahead ? ahead.next : this.head;
    if (ahead) ahead.next = packet;
    else this.head = packet;
    if (!packet.next) this.tail = packet;
    if (urgent) this.lastUrgent = packet;
    this.queuedCredits += creditsFor(packet.bytes);
  }

  shift(): Packet {
    const packet = this.head as Packet;
    this.head = packet.next;
    packet.next = undefined;
    if (packet === this.tail) this.tail = undefined;
    if (packet === this.lastUrgent) this.lastUrgent = undefined;
    this.queuedCredits -= creditsFor(packet.bytes);
    return packet;
  }

  /** The far end has passed a packet on, or dropped it. */
  returnCredits(bytes: number): void {
    this.credits += creditsFor(bytes);
    this.port.transmitNext();
  }
}

export interface PortEnds {
  readonly farEnd: PacketReceiver;
  readonly leadsToHost: boolean;
  /** On a host's port: told as each packet's last byte leaves. */
  readonly onDeparture?: (packet: Packet) => void;
}

/** The sending side of one direction of a cable. It serves its lanes in turn, each only while it has credit. */
export class Port implements Occurrence {
  /** How many faults have this cable cut. */
  cuts = 0;
  packets = 0;
  bytes = 0;
  busyNs = 0;
  creditWaitNs = 0;
  droppedPackets = 0;
  readonly farEnd: PacketReceiver;
  private readonly onDeparture: PortEnds['onDeparture'];
  private readonly nsPerByte: number;
  /** A packet reaches the far end `latencyNs + bytes * lagNsPerByte` after it starts. */
  private readonly latencyNs: number;
  private readonly lagNsPerByte: number;
  private readonly bufferCredits: number;
  private readonly lanes: Lane[] = [];
  private turn = 0;
  private sending: Packet | undefined = undefined;
  private sendingBytes = 0;
  private sendingFrom: Lane | undefined = undefined;
  private starvedSinceNs = -1;

  constructor(
    private readonly timeline: Timeline,
    link: Link,
    model: LinkModel,
    { farEnd, leadsToHost, onDeparture }: PortEnds,
  ) {
    this.farEnd = farEnd;
    this.onDeparture = onDeparture;
    const fullRateNsPerByte = NS_PER_SECOND / model.bytesPerSecond;
    const hostShare = leadsToHost || onDeparture ? model.hostCeiling : 1;
    this.nsPerByte = fullRateNsPerByte / Math.min(link.rateScale, hostShare);
    this.latencyNs = model.cableNs + (leadsToHost ? 0 : model.switchNs);
    // A host waits for the last byte. A switch cuts through, as early as it can without running out of bytes to send.
    this.lagNsPerByte = leadsToHost ? this.nsPerByte : this.nsPerByte - fullRateNsPerByte;
    this.bufferCredits = creditsFor(model.bufferBytes);
  }

  /** Lanes are made on first use, since most fabrics use one. */
  lane(number: number): Lane {
    for (const lane of this.lanes) if (lane.number === number) return lane;
    this.lanes.push(new Lane(this, number, this.bufferCredits));
    return this.lanes[this.lanes.length - 1];
  }

  enqueue(packet: Packet, urgent = false): void {
    this.lane(packet.virtualLane).push(packet, urgent);
    this.transmitNext();
  }

  transmitNext(): void {
    if (this.sending) return;
    const { lanes } = this;
    let starved = false;
    for (let tried = 0; tried < lanes.length; tried++) {
      this.turn = this.turn + 1 < lanes.length ? this.turn + 1 : 0;
      const lane = lanes[this.turn];
      if (!lane.head) continue;
      if (this.cuts > 0 || lane.credits >= creditsFor(lane.head.bytes)) {
        this.transmit(lane);
        return;
      }
      starved = true;
    }
    if (starved && this.starvedSinceNs < 0) this.starvedSinceNs = this.timeline.nowNs;
  }

  /** The last byte has left, which frees the room that the packet took in this switch. */
  fire(): void {
    const packet = this.sending as Packet;
    const from = this.sendingFrom;
    this.sending = undefined;
    from?.returnCredits(this.sendingBytes);
    this.onDeparture?.(packet);
    this.transmitNext();
  }

  private transmit(lane: Lane): void {
    const { nowNs } = this.timeline;
    const packet = lane.shift();
    const durationNs = packet.bytes * this.nsPerByte;
    if (this.starvedSinceNs >= 0) this.creditWaitNs += nowNs - this.starvedSinceNs;
    this.starvedSinceNs = -1;
    this.sending = packet;
    this.sendingBytes = packet.bytes;
    this.sendingFrom = packet.via;
    this.timeline.at(nowNs + durationNs, this);
    if (this.cuts > 0) {
      this.droppedPackets++;
      return;
    }
    this.packets++;
    this.bytes += packet.bytes;
    this.busyNs += durationNs;
    lane.credits -= creditsFor(packet.bytes);
    packet.via = lane;
    this.timeline.at(nowNs + this.latencyNs + packet.bytes * this.lagNsPerByte, packet);
  }
}
