import type { Subnet } from '../subnet.js';
import type { Packet, PacketReceiver } from './packet.js';
import type { Lane, Port } from './port.js';
import type { Random } from './random.js';

/**
 * A crossbar with virtual output queues. A packet queues at the port that it will leave by, but takes up its input's
 * buffer until then, so a congested output stops every flow that shares an input and a lane with its traffic.
 */
export class Switch implements PacketReceiver {
  /** By physical port number. */
  readonly ports: (Port | undefined)[] = [];
  private table: Uint16Array | undefined = undefined;

  constructor(
    private readonly id: number,
    private readonly subnet: Subnet,
    private readonly random: Random,
  ) {}

  receive(packet: Packet): void {
    const output = this.subnet.adaptive ? this.leastLoadedPort(packet) : this.routedPort(packet);
    if (output) {
      output.enqueue(packet);
      return;
    }
    const input = packet.via as Lane;
    input.port.droppedPackets++;
    input.returnCredits(packet.bytes);
  }

  private routedPort(packet: Packet): Port | undefined {
    this.table ??= this.subnet.forwardingTable(this.id);
    return this.ports[this.table[packet.destinationLid]];
  }

  /** The search starts at a random candidate, so that ties do not all fall on one port. */
  private leastLoadedPort(packet: Packet): Port | undefined {
    const candidates = this.subnet.candidatePorts(this.id, packet.destination);
    const start = Math.floor(this.random() * candidates.length);
    let best: Port | undefined;
    let least = Infinity;
    for (let tried = 0; tried < candidates.length; tried++) {
      const port = this.ports[candidates[(start + tried) % candidates.length]] as Port;
      const { backlog } = port.lane(packet.virtualLane);
      if (port.cuts === 0 && backlog < least) {
        best = port;
        least = backlog;
      }
    }
    return best;
  }
}
