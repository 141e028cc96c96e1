import { TransportError } from '../errors.js';
import { checkInteger } from '../verbs/checks.js';
import { DEFAULT_LINK, INFINIBAND_LINKS, MTUS, VIRTUAL_LANES } from './network/link-models.js';
import { Network } from './network/network.js';
import { Packet } from './network/packet.js';
import { seededRandom } from './network/random.js';
import { NS_PER_SECOND, Timeline } from './network/timeline.js';
import { makePattern, type PatternOptions } from './patterns.js';
import type { Subnet } from './subnet.js';

export interface TrafficOptions extends PatternOptions {
  /** What each sender offers, as a share of its link's rate. Default 1: all that it can send. */
  readonly load?: number;
  /** `SDR` to `XDR`. Default: a topology file's own, or `EDR`. */
  readonly link?: string;
  /** Payload bytes in each packet. Default 4096. */
  readonly mtu?: number;
  /** Virtual lanes, over which each sender spreads its packets. Default 1. */
  readonly lanes?: number;
}

/** Simulated, in the steady state. */
export interface TrafficResult {
  readonly load: number;
  /** Payload delivered for each sender, as a share of a link's rate. */
  readonly throughput: number;
  /** Payload delivered to all hosts together. */
  readonly bytesPerSecond: number;
  /** From a packet's reaching its host's port until its last byte arrives. Waiting before that is not counted. */
  readonly meanMicroseconds: number;
  readonly p99Microseconds: number;
}

/** The warm-up, which is long enough for a hot spot to back up to every host, and the measurement each last this many. */
const PACKETS_PER_HOST = 400;

/** A stream of packets from one host on one lane. The next waits in the host until this one has left. */
interface Sender {
  readonly host: number;
  readonly lane: number;
  dueNs: number;
}

class TimedPacket extends Packet {
  declare sender: Sender;
  declare sentNs: number;
}

/** Offers single packets at random (Poisson) times to the bare network: no adapters, no acknowledgements. */
export function simulateTraffic(subnet: Subnet, options: TrafficOptions): TrafficResult {
  const { hosts = subnet.topology.hostCount, load = 1, mtu = 4096, lanes = 1, queues = 1, seed = 1 } = options;
  const wanted = (options.link ?? subnet.topology.link ?? DEFAULT_LINK).toUpperCase();
  const link = Object.entries(INFINIBAND_LINKS).find(([name]) => name === wanted)?.[1];
  if (!link) {
    const choices = Object.keys(INFINIBAND_LINKS).join(', ');
    throw new TransportError('invalid-option', `link "${options.link}" is not InfiniBand; choose ${choices}`);
  }
  if (!(load > 0 && load <= 1))
    throw new TransportError('invalid-option', `load must be above 0 and at most 1, not ${load}`);
  checkInteger('lanes', lanes, 1, VIRTUAL_LANES);
  checkInteger('mtu', mtu, MTUS[0], MTUS[MTUS.length - 1]);

  const pattern = makePattern(subnet.topology, options);
  const random = seededRandom(~seed);
  const timeline = new Timeline();
  const meanGapNs = (NS_PER_SECOND * lanes * mtu) / (load * link.bytesPerSecond);
  const sent = new Array<number>(hosts).fill(0);
  const sentTo = new Map<number, number>();
  const latenciesNs = new Float64Array(PACKETS_PER_HOST * hosts);
  let measured = -latenciesNs.length;
  let startNs = 0;

  const send = (sender: Sender): void => {
    const { host, lane } = sender;
    const destination = pattern.destination(host, sent[host]++) as number;
    const pair = host * hosts + destination;
    const turn = sentTo.get(pair) ?? 0;
    if (queues > 1) sentTo.set(pair, (turn + 1) % queues);
    const lid = subnet.destinationLid(host, destination, turn);
    const packet = new TimedPacket(host, destination, lid, mtu + link.headerBytes, lane);
    packet.sender = sender;
    packet.sentNs = timeline.nowNs;
    network.send(packet);
  };
  const sendWhenDue = (sender: Sender): void => {
    // At full load a sender always has a packet ready.
    if (load < 1) sender.dueNs -= meanGapNs * Math.log(1 - random());
    if (sender.dueNs <= timeline.nowNs) send(sender);
    else timeline.at(sender.dueNs, { fire: () => send(sender) });
  };
  const network = new Network<TimedPacket>(timeline, {
    subnet,
    link,
    seed,
    onDeparture: ({ sender }) => sendWhenDue(sender),
    onDelivery({ sentNs }) {
      if (measured < 0) startNs = timeline.nowNs;
      else latenciesNs[measured] = timeline.nowNs - sentNs;
      measured++;
    },
  });

  const senders = [...sent.keys()].filter((host) => pattern.destination(host, 0) !== undefined);
  for (const host of senders) {
    // Hosts that started in step would stay in step, and collide more or less than real ones do.
    for (let lane = 0; lane < lanes; lane++) sendWhenDue({ host, lane, dueNs: random() * meanGapNs });
  }
  while (measured < latenciesNs.length) {
    if (!timeline.busy) {
      throw new TransportError('no-route', `${subnet.topology.name} deadlocked: its tables form a credit loop`);
    }
    timeline.step();
  }

  const bytesPerSecond = (measured * mtu * NS_PER_SECOND) / (timeline.nowNs - startNs);
  return {
    load,
    throughput: bytesPerSecond / senders.length / link.bytesPerSecond,
    bytesPerSecond,
    meanMicroseconds: latenciesNs.reduce((sum, ns) => sum + ns, 0) / measured / 1e3,
    p99Microseconds: latenciesNs.sort()[Math.floor(0.99 * measured)] / 1e3,
  };
}
