import type { Subnet } from '../subnet.js';
import { hostLink } from '../topology.js';
import { Impairments } from './impairments.js';
import type { LinkModel } from './link-models.js';
import type { Packet, PacketReceiver } from './packet.js';
import { type Lane, Port } from './port.js';
import { seededRandom } from './random.js';
import { Switch } from './switch.js';
import type { Timeline } from './timeline.js';

export interface NetworkOptions<Carried extends Packet> {
  readonly subnet: Subnet;
  readonly link: LinkModel;
  readonly seed: number;
  /** The last byte of a packet has left its source, whose port can now start on another. */
  readonly onDeparture: (packet: Carried) => void;
  /** The last byte of a packet has reached its destination. */
  readonly onDelivery: (packet: Carried) => void;
}

/** Carries packets between hosts through a subnet's switches. It knows nothing of what they hold. */
export class Network<Carried extends Packet = Packet> {
  /** By link id. */
  readonly ports: readonly Port[];
  readonly impairments: Impairments;
  private readonly hostPorts: readonly Port[];
  private readonly onDelivery: (packet: Carried) => void;

  constructor(
    private readonly timeline: Timeline,
    { subnet, link: model, seed, onDeparture, onDelivery }: NetworkOptions<Carried>,
  ) {
    const { topology } = subnet;
    const { hostCount } = topology;
    const random = seededRandom(seed);
    const hosts: PacketReceiver = { receive: (packet) => this.deliver(packet as Carried) };
    const switches = topology.nodes.map(({ id }) => (id < hostCount ? undefined : new Switch(id, subnet, random)));
    this.ports = topology.links.map((link) => {
      const nearEnd = switches[link.from];
      const port = new Port(timeline, link, model, {
        farEnd: switches[link.to] ?? hosts,
        leadsToHost: link.to < hostCount,
        onDeparture: nearEnd ? undefined : (onDeparture as (packet: Packet) => void),
      });
      if (nearEnd) nearEnd.ports[link.fromPort] = port;
      return port;
    });
    this.hostPorts = Array.from({ length: hostCount }, (_, host) => this.ports[hostLink(topology, host).id]);
    this.impairments = new Impairments(random);
    this.onDelivery = onDelivery;
  }

  /** Queues a packet at its source's port. That queue has no bound: pace the sender by `onDeparture`. */
  send(packet: Carried): void {
    packet.via = undefined;
    this.hostPorts[packet.source].enqueue(packet, packet.urgent);
  }

  /** Cuts a cable, both ways, until the function returned is called. */
  cut(link: number): () => void {
    const directions = [this.ports[link], this.ports[link ^ 1]];
    for (const port of directions) {
      port.cuts++;
      port.transmitNext();
    }
    return () => {
      for (const port of directions) port.cuts--;
    };
  }

  // A lost packet is dropped here, at the end, as one with a bad checksum is. It has had its share of every link.
  private deliver(packet: Carried): void {
    const lane = packet.via as Lane;
    lane.returnCredits(packet.bytes);
    if (this.impairments.loses(packet)) {
      lane.port.droppedPackets++;
      return;
    }
    const delayNs = this.impairments.delayNs();
    if (delayNs === 0) this.onDelivery(packet);
    else this.timeline.at(this.timeline.nowNs + delayNs, { fire: () => this.onDelivery(packet) });
  }
}
