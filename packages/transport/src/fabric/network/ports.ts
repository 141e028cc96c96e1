import type { Topology } from '../topology.js';
import { NONE } from './columns.js';
import type { TimelineEvent } from './event-heap.js';
import { creditsFor, Lanes } from './lanes.js';
import { type LinkModel, VIRTUAL_LANES } from './link-models.js';
import type { Packet, PacketTable } from './packet.js';
import { NS_PER_SECOND, type Timeline } from './timeline.js';

/** A host takes whatever reaches it: its ceiling is in the link's rate. */
const HOST_CREDITS = 2 ** 29;

export interface PortsOptions {
  readonly topology: Topology;
  readonly model: LinkModel;
  readonly receiveNs: number;
  readonly packets: PacketTable;
  /** Fired with a packet when it is ready to be passed on, or delivered, at the far end. */
  readonly arrival: TimelineEvent;
  readonly onDeparture: (packet: Packet) => void;
}

/** The sending side of every link, by link id. A port serves its lanes in turn, each only while it has credit. */
export class Ports implements TimelineEvent {
  readonly lanes: Lanes;
  readonly nsPerByte: Float64Array;
  readonly packetsSent: Float64Array;
  readonly bytesSent: Float64Array;
  readonly creditWaitNs: Float64Array;
  /** A packet is ready at the far end `latencyNs + bytes * lagNsPerByte` after it starts. */
  private readonly latencyNs: Float64Array;
  private readonly lagNsPerByte: Float64Array;
  private readonly starvedSinceNs: Float64Array;
  /** A bit for each virtual lane that has a packet waiting, and the lane served last. */
  private readonly waiting: Uint8Array;
  private readonly turns: Uint8Array;
  private readonly sending: Uint8Array;
  /** A cut-through switch may pass a packet on before its end has left, so what that end sets off is noted here. */
  private readonly departing: (Packet | undefined)[];
  private readonly owedLanes: Int32Array;
  private readonly owedCredits: Int32Array;
  private readonly packets: PacketTable;

  constructor(
    private readonly timeline: Timeline,
    private readonly options: PortsOptions,
  ) {
    const { links, hostCount } = options.topology;
    const { model } = options;
    const count = links.length;
    const fullRate = NS_PER_SECOND / model.bytesPerSecond;
    this.packets = options.packets;
    this.lanes = new Lanes(count, options.packets);
    this.nsPerByte = Float64Array.from(links, ({ from, to, rateScale }) => {
      return fullRate / Math.min(rateScale, Math.min(from, to) < hostCount ? model.hostCeiling : Infinity);
    });
    this.latencyNs = Float64Array.from(links, ({ to }) => {
      return model.cableNs + (to < hostCount ? options.receiveNs : model.switchNs);
    });
    // A host waits for the last byte. A switch cuts through, as early as it can without running out of bytes to send.
    this.lagNsPerByte = this.nsPerByte.map((ns, port) =>
      links[port].to < hostCount ? ns : Math.max(0, ns - fullRate),
    );
    this.packetsSent = new Float64Array(count);
    this.bytesSent = new Float64Array(count);
    this.creditWaitNs = new Float64Array(count);
    this.starvedSinceNs = new Float64Array(count).fill(NONE);
    this.waiting = new Uint8Array(count);
    this.turns = new Uint8Array(count);
    this.sending = new Uint8Array(count);
    this.departing = links.map(() => undefined);
    this.owedLanes = new Int32Array(count);
    this.owedCredits = new Int32Array(count);
    for (const { id, to } of links) {
      const credits = to < hostCount ? HOST_CREDITS : creditsFor(model.bufferBytes);
      for (let lane = 0; lane < VIRTUAL_LANES; lane++) this.lanes.credits[this.lanes.of(id, lane)] = credits;
    }
  }

  enqueue(port: number, virtualLane: number, packet: number, urgent: boolean): void {
    const { lanes } = this;
    const lane = lanes.of(port, virtualLane);
    const isIdle = this.sending[port] === 0;
    if (isIdle && this.waiting[port] === 0 && lanes.credits[lane] >= creditsFor(this.packets.bytes[packet])) {
      this.transmit(port, lane, packet);
      return;
    }
    lanes.push(lane, packet, urgent);
    this.waiting[port] |= 1 << virtualLane;
    if (isIdle) this.serve(port);
  }

  /** The far end of a lane has passed a packet on, or taken or dropped it. */
  returnCredits(lane: number, credits: number): void {
    const port = this.lanes.portOf(lane);
    this.lanes.credits[lane] += credits;
    if (this.waiting[port] !== 0 && this.sending[port] === 0) this.serve(port);
  }

  /** The last byte of a packet has left, which frees the room that it took in this switch. */
  fire(port: number): void {
    const owedLane = this.owedLanes[port];
    const owedCredits = this.owedCredits[port];
    const departed = owedLane === NONE ? this.departing[port] : undefined;
    this.sending[port] = 0;
    if (this.waiting[port] !== 0) this.serve(port);
    if (departed) this.options.onDeparture(departed);
    else this.returnCredits(owedLane, owedCredits);
  }

  /** Starts an idle port on the next lane that has both a packet and the credit for it. */
  private serve(port: number): void {
    const { lanes, starvedSinceNs } = this;
    const waiting = this.waiting[port];
    const isOnlyLane = (waiting & (waiting - 1)) === 0;
    let virtualLane = isOnlyLane ? 31 - Math.clz32(waiting) : (this.turns[port] + 1) % VIRTUAL_LANES;
    for (let untried = waiting; untried !== 0; virtualLane = (virtualLane + 1) % VIRTUAL_LANES) {
      if ((untried & (1 << virtualLane)) === 0) continue;
      untried ^= 1 << virtualLane;
      const lane = lanes.of(port, virtualLane);
      if (lanes.credits[lane] < creditsFor(this.packets.bytes[lanes.heads[lane]])) continue;
      if (starvedSinceNs[port] !== NONE) this.creditWaitNs[port] += this.timeline.nowNs - starvedSinceNs[port];
      starvedSinceNs[port] = NONE;
      this.turns[port] = virtualLane;
      this.transmit(port, lane, lanes.shift(lane));
      if (lanes.heads[lane] === NONE) this.waiting[port] ^= 1 << virtualLane;
      return;
    }
    if (starvedSinceNs[port] === NONE) starvedSinceNs[port] = this.timeline.nowNs;
  }

  private transmit(port: number, lane: number, packet: number): void {
    const { timeline, packets } = this;
    const { nowNs } = timeline;
    const bytes = packets.bytes[packet];
    const credits = creditsFor(bytes);
    this.sending[port] = 1;
    if (packets.vias[packet] === NONE) this.departing[port] = packets.objects[packet];
    this.owedLanes[port] = packets.vias[packet];
    this.owedCredits[port] = credits;
    this.packetsSent[port]++;
    this.bytesSent[port] += bytes;
    this.lanes.credits[lane] -= credits;
    packets.vias[packet] = lane;
    timeline.at(nowNs + bytes * this.nsPerByte[port], this, port);
    timeline.at(nowNs + bytes * this.lagNsPerByte[port] + this.latencyNs[port], this.options.arrival, packet);
  }
}
