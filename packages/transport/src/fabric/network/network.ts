import type { Subnet } from '../subnet.js';
import { hostLink, linkName } from '../topology.js';
import { NONE } from './columns.js';
import type { TimelineEvent } from './event-heap.js';
import { Impairments } from './impairments.js';
import { creditsFor } from './lanes.js';
import type { LinkModel } from './link-models.js';
import { type Packet, PacketTable } from './packet.js';
import { Ports } from './ports.js';
import { seededRandom } from './random.js';
import { Switches } from './switches.js';
import { NS_PER_MS, type Timeline } from './timeline.js';

export interface NetworkOptions<Carried extends Packet> {
  readonly subnet: Subnet;
  readonly link: LinkModel;
  readonly seed: number;
  /** From a packet's last byte reaching a host to `onDelivery`. Default 0. */
  readonly receiveNs?: number;
  /** The last byte of a packet has left its source, whose port can now start on another. */
  readonly onDeparture: (packet: Carried) => void;
  /** The last byte of a packet has reached its destination. */
  readonly onDelivery: (packet: Carried) => void;
}

export interface PortCounters {
  /** The id of the link that leaves by this port. */
  readonly link: number;
  /** Such as `leaf3[5] -> spine1[4]`. */
  readonly name: string;
  readonly packets: number;
  /** Headers included. */
  readonly bytes: number;
  /** Time spent transmitting. */
  readonly busyMs: number;
  /** Time spent with a packet to send and no credit for it, like InfiniBand's PortXmitWait. */
  readonly creditWaitMs: number;
  /** Packets that left by this port and got no further than its far end. */
  readonly droppedPackets: number;
}

/**
 * Carries packets between hosts, and knows nothing of what they hold. A switch is a crossbar with virtual output
 * queues: a packet waits at the port that it will leave by, but takes up its input's buffer until then. So a congested
 * output stops every flow that shares an input and a lane with its traffic.
 */
export class Network<Carried extends Packet = Packet> implements TimelineEvent {
  readonly impairments: Impairments;
  private readonly packets = new PacketTable();
  private readonly ports: Ports;
  private readonly switches: Switches;
  private readonly hostCount: number;
  private readonly adaptive: boolean;
  private readonly hostLinks: Int32Array;
  /** By link id. */
  private readonly farNodes: Int32Array;
  private readonly cuts: Uint16Array;
  private readonly drops: Float64Array;

  constructor(
    private readonly timeline: Timeline,
    private readonly options: NetworkOptions<Carried>,
  ) {
    const { subnet, link: model, receiveNs = 0 } = options;
    const { topology } = subnet;
    const random = seededRandom(options.seed);
    const onDeparture = options.onDeparture as (packet: Packet) => void;
    this.hostCount = topology.hostCount;
    this.adaptive = subnet.adaptive;
    this.hostLinks = new Int32Array(topology.hostCount).map((_, host) => hostLink(topology, host).id);
    this.farNodes = Int32Array.from(topology.links, ({ to }) => to);
    this.cuts = new Uint16Array(topology.links.length);
    this.drops = new Float64Array(topology.links.length);
    this.ports = new Ports(timeline, { topology, model, receiveNs, packets: this.packets, arrival: this, onDeparture });
    this.switches = new Switches(subnet, this.ports.lanes, this.cuts, random);
    this.impairments = new Impairments(random);
  }

  /**
   * Queues a packet at its source's port, ahead of the data there if it is urgent, as an acknowledgement is.
   * That queue has no bound: pace the sender by `onDeparture`.
   */
  send(packet: Carried, urgent = false): void {
    this.ports.enqueue(this.hostLinks[packet.source], packet.virtualLane, this.packets.add(packet), urgent);
  }

  /** Cuts a cable, both ways, until the function returned is called. */
  cut(link: number): () => void {
    const directions = [link, link ^ 1];
    for (const direction of directions) this.cuts[direction]++;
    return () => {
      for (const direction of directions) this.cuts[direction]--;
    };
  }

  counters(): PortCounters[] {
    const { ports } = this;
    const { topology } = this.options.subnet;
    return topology.links.map((link) => ({
      link: link.id,
      name: linkName(topology, link),
      packets: ports.packetsSent[link.id],
      bytes: ports.bytesSent[link.id],
      busyMs: (ports.bytesSent[link.id] * ports.nsPerByte[link.id]) / NS_PER_MS,
      creditWaitMs: ports.creditWaitNs[link.id] / NS_PER_MS,
      droppedPackets: this.drops[link.id],
    }));
  }

  /** A packet has crossed a link. */
  fire(packet: number): void {
    const { packets, ports } = this;
    const via = packets.vias[packet];
    const link = ports.lanes.portOf(via);
    const node = this.farNodes[link];
    const isCut = this.cuts[link] > 0;
    if (node >= this.hostCount && !isCut) {
      const virtualLane = ports.lanes.virtualLaneOf(via);
      const output = this.adaptive
        ? this.switches.byLoad(node, (packets.objects[packet] as Packet).destination, virtualLane)
        : this.switches.byTable(node, packets.destinationLids[packet]);
      if (output !== NONE) {
        ports.enqueue(output, virtualLane, packet, false);
        return;
      }
    }
    const object = packets.remove(packet) as Carried;
    ports.returnCredits(via, creditsFor(object.bytes));
    // Loss strikes at the end, as a bad checksum does, so a lost packet has had its share of every link.
    if (isCut || node !== object.destination || this.impairments.loses(object)) this.drops[link]++;
    else this.deliver(object);
  }

  private deliver(packet: Carried): void {
    const { onDelivery } = this.options;
    const delayNs = this.impairments.delayNs();
    if (delayNs === 0) onDelivery(packet);
    else this.timeline.at(this.timeline.nowNs + delayNs, { fire: () => onDelivery(packet) });
  }
}
