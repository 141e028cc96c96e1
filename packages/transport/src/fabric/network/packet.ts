import { doubled, NONE } from './columns.js';

/** What the network knows of a packet. Protocols extend it with their own headers. */
export class Packet {
  constructor(
    readonly source: number,
    readonly destination: number,
    /** From `Subnet.destinationLid`: it names the path. */
    readonly destinationLid: number,
    /** On the wire, headers included. */
    readonly bytes: number,
    readonly virtualLane = 0,
  ) {}
}

/** The packets that are in the network, by number, with the columns that switches read. */
export class PacketTable {
  readonly objects: (Packet | undefined)[] = [];
  bytes = new Int32Array(0);
  destinationLids = new Int32Array(0);
  /** The lane that each last left by, whose credits it holds until it has left the next switch. */
  vias = new Int32Array(0);
  /** The packet behind each in its queue. Free numbers are chained here too. */
  successors = new Int32Array(0);
  private free = NONE;

  add(object: Packet): number {
    if (this.free === NONE) this.grow();
    const packet = this.free;
    this.free = this.successors[packet];
    this.objects[packet] = object;
    this.bytes[packet] = object.bytes;
    this.destinationLids[packet] = object.destinationLid;
    this.vias[packet] = NONE;
    return packet;
  }

  remove(packet: number): Packet {
    const object = this.objects[packet] as Packet;
    this.objects[packet] = undefined;
    this.successors[packet] = this.free;
    this.free = packet;
    return object;
  }

  private grow(): void {
    this.bytes = doubled(this.bytes);
    this.destinationLids = doubled(this.destinationLids);
    this.vias = doubled(this.vias);
    this.successors = doubled(this.successors);
    while (this.objects.length < this.bytes.length) this.remove(this.objects.push(undefined) - 1);
  }
}
