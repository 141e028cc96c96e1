import type { Occurrence } from './event-heap.js';
import type { Lane } from './port.js';

/** What the network knows of a packet. Protocols extend it with their own headers. */
export class Packet implements Occurrence {
  /** Goes ahead of the data waiting at its own host's port, as an acknowledgement does. */
  urgent = false;
  /** The lane that it last left by, whose credits it holds until it has left the next switch. */
  via: Lane | undefined = undefined;
  /** The packet behind it in a queue. */
  next: Packet | undefined = undefined;

  constructor(
    public source: number,
    public destination: number,
    /** From `Subnet.destinationLid`: it names the path. */
    public destinationLid: number,
    /** On the wire, headers included. */
    public bytes: number,
    public virtualLane = 0,
  ) {}

  fire(): void {
    (this.via as Lane).port.farEnd.receive(this);
  }
}

/** A host or a switch, as the link that leads to it sees it. */
export interface PacketReceiver {
  receive(packet: Packet): void;
}
