import { NONE } from './columns.js';
import { VIRTUAL_LANES } from './link-models.js';
import type { PacketTable } from './packet.js';

/** One credit stands for 64 bytes of room in the buffer at the far end. */
export const creditsFor = (bytes: number): number => (bytes + 63) >> 6;

/** Every virtual lane of every port: the packets that wait for it, and the credits that it has left. */
export class Lanes {
  readonly heads: Int32Array;
  readonly credits: Int32Array;
  /** The credits that the waiting packets will need. */
  private readonly queued: Int32Array;
  private readonly tails: Int32Array;
  private readonly lastUrgent: Int32Array;
  /** A lane's number is its virtual lane and then this many bits of port, so the usual lane 0s lie together. */
  private readonly portBits: number;

  constructor(
    portCount: number,
    private readonly packets: PacketTable,
  ) {
    this.portBits = 32 - Math.clz32(portCount);
    const count = VIRTUAL_LANES << this.portBits;
    this.heads = new Int32Array(count).fill(NONE);
    this.tails = new Int32Array(count).fill(NONE);
    this.lastUrgent = new Int32Array(count).fill(NONE);
    this.credits = new Int32Array(count);
    this.queued = new Int32Array(count);
  }

  of(port: number, virtualLane: number): number {
    return (virtualLane << this.portBits) | port;
  }

  portOf(lane: number): number {
    return lane & ((1 << this.portBits) - 1);
  }

  virtualLaneOf(lane: number): number {
    return lane >> this.portBits;
  }

  /** What waits here or in the buffer beyond, less a constant: what adaptive routing compares. */
  backlog(lane: number): number {
    return this.queued[lane] - this.credits[lane];
  }

  /** An urgent packet goes behind only the other urgent ones. */
  push(lane: number, packet: number, urgent: boolean): void {
    const { successors, bytes } = this.packets;
    const ahead = urgent ? this.lastUrgent[lane] : this.tails[lane];
    successors[packet] = ahead === NONE ? this.heads[lane] : successors[ahead];
    if (ahead === NONE) this.heads[lane] = packet;
    else successors[ahead] = packet;
    if (successors[packet] === NONE) this.tails[lane] = packet;
    if (urgent) this.lastUrgent[lane] = packet;
    this.queued[lane] += creditsFor(bytes[packet]);
  }

  shift(lane: number): number {
    const { successors, bytes } = this.packets;
    const packet = this.heads[lane];
    this.heads[lane] = successors[packet];
    if (successors[packet] === NONE) this.tails[lane] = NONE;
    if (packet === this.lastUrgent[lane]) this.lastUrgent[lane] = NONE;
    this.queued[lane] -= creditsFor(bytes[packet]);
    return packet;
  }
}
