import { Network } from '../../fabric/network/network.js';
import { NS_PER_SECOND } from '../../fabric/network/timeline.js';
import type { Subnet } from '../../fabric/subnet.js';
import { Adapter, type Context } from './adapter/adapter.js';
import { ListenerTable } from './control/listeners.js';
import { ManagementNetwork } from './control/management-network.js';
import type { FabricDevice } from './device.js';
import { Machine } from './processor.js';
import { badValue, checkIndex, type Settings } from './settings.js';
import { VirtualClock } from './virtual-clock.js';
import { payloadBytes, startsMessage, WirePacket } from './wire/packets.js';

/** One way across the management network, unless the fabric itself is slower. */
const MANAGEMENT_LATENCY_NS = 25_000;

export interface Host {
  readonly machine: Machine;
  readonly adapter: Adapter;
  readonly devices: Set<FabricDevice>;
  /** The connections by which it relays to the other hosts of its group. */
  readonly relays: Map<number, Context>;
}

/** Everything that the devices of one simulated fabric share. */
export class FabricState {
  readonly clock = new VirtualClock();
  readonly timeline = this.clock.timeline;
  readonly network: Network<WirePacket>;
  readonly management: ManagementNetwork;
  readonly listeners: ListenerTable;
  /** The open ones, by GID. */
  readonly devices = new Map<string | undefined, FabricDevice>();
  devicesOpened = 0;
  keysIssued = 0;
  /** TCP does not give up on a peer because of a queue, so it waits at least as long as the fullest can take. */
  readonly minTimeoutNs: number;
  private readonly hosts: Host[];
  private readonly hostsByLid: Map<number | undefined, number>;

  constructor(
    readonly subnet: Subnet,
    readonly settings: Settings,
  ) {
    const { timeline } = this;
    const { link, seed, loss, adapter } = settings;
    const { hostCount } = subnet.topology;
    this.network = new Network(timeline, {
      subnet,
      link,
      seed,
      receiveNs: adapter.receiveNs,
      onDeparture: (packet) => packet.paced && packet.origin.departed(),
      onDelivery: (packet) => this.deliver(packet),
    });
    if (loss > 0) this.network.impairments.losses.add({ probability: loss });
    const latencyNs = Math.max(MANAGEMENT_LATENCY_NS, adapter.receiveNs);
    this.management = new ManagementNetwork(this.clock, this.network.impairments, latencyNs);
    this.listeners = new ListenerTable(this.management, hostCount);
    const fullestQueueNs = (hostCount * link.bufferBytes * NS_PER_SECOND) / link.bytesPerSecond;
    this.minTimeoutNs = settings.tcp ? fullestQueueNs + 2 * adapter.receiveNs : 0;
    this.hosts = Array.from({ length: hostCount }, () => ({
      machine: new Machine(timeline),
      adapter: new Adapter(timeline, adapter),
      devices: new Set(),
      relays: new Map(),
    }));
    this.hostsByLid = new Map(this.hosts.map((_, host) => [subnet.baseLid(host), host]));
  }

  host(index: number): Host {
    checkIndex('host', index, this.hosts.length);
    return this.hosts[index];
  }

  hostWithLid(lid: number | undefined): number {
    const host = this.hostsByLid.get(lid);
    if (host === undefined) throw badValue('remote.lid', lid, 'the address of a queue pair on this fabric');
    return host;
  }

  private deliver(packet: WirePacket): void {
    if (packet.destination === packet.origin.remoteHost) packet.origin.arrived(packet.frame);
    else this.relay(packet);
  }

  /** The packet has crossed this host's bus, and is posted again on one of its own connections. */
  private relay({ destination: here, origin, frame, bytes }: WirePacket): void {
    const { adapter, relays } = this.hosts[here];
    const { remoteHost, pathIndex } = origin;
    const { postNs, doorbellNs } = this.settings.adapter;
    const context = relays.get(remoteHost) ?? adapter.createContext();
    relays.set(remoteHost, context);
    const lid = this.subnet.destinationLid(here, remoteHost, pathIndex);
    const readyNs = adapter.makePacket(context, payloadBytes(frame), startsMessage(frame)) + postNs + doorbellNs;
    this.timeline.at(readyNs, new WirePacket(here, remoteHost, lid, bytes, origin, frame, false));
  }
}
