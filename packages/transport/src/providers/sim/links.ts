import {
  BYTES_PER_GIGABIT,
  DEFAULT_LINK,
  ETHERNET_SWITCH_NS,
  INFINIBAND_LINKS,
  type LinkModel,
  linkModel,
  roceLink,
} from '../../fabric/network/link-models.js';
import { type AdapterModel, INFINIBAND_ADAPTER, tcpStack } from './adapter/model.js';
import { checkLinkCalibration, type LinkCalibration, readLinkCalibration } from './link-calibration.js';

/** What a `link` option stands for. */
interface LinkKind {
  /** As the manual spells it, or the calibration's path. */
  readonly name: string;
  readonly protocol: 'infiniband' | 'roce' | 'tcp';
  /** The rate that it is sold by. A calibration has only the rate that was measured. */
  readonly gigabitsPerSecond: number;
  /** TCP has no use for `mtu`, `recovery`, `read` or `connections`. */
  readonly tcp: boolean;
  /** Of data, in one direction. */
  readonly bytesPerSecond: number;
}

interface Interconnect extends Omit<LinkKind, 'tcp' | 'bytesPerSecond'> {
  readonly network: LinkModel;
  readonly adapter: AdapterModel;
}

const ETHERNET_GIGABITS = [10, 25, 100, 200, 400];

/** A 1,500-byte frame takes 1,538 bytes of the wire and carries 1,448 of a TCP stream with timestamps. */
const TCP_PAYLOAD_SHARE = 1448 / 1538;

/** Node's sockets on loopback, where the wire costs nothing, and 5 µs for two network cards and a switch. */
const TYPICAL_TCP = { latencyMicroseconds: 25, processorMicrosecondsPerMessage: 10, processorNanosecondsPerByte: 0.5 };

const NAMED_LINKS: readonly Interconnect[] = [
  ...Object.entries(INFINIBAND_LINKS).map(([name, network]) => overRdma(name, 'infiniband', network)),
  ...ETHERNET_GIGABITS.flatMap((gigabitsPerSecond) => {
    const name = `${gigabitsPerSecond}GbE`;
    const bytesPerSecond = gigabitsPerSecond * BYTES_PER_GIGABIT * TCP_PAYLOAD_SHARE;
    return [
      { ...overTcp(name, { ...TYPICAL_TCP, bytesPerSecond }), gigabitsPerSecond },
      overRdma(`${name}-RoCE`, 'roce', roceLink(gigabitsPerSecond)),
    ];
  }),
];

/** Takes a name in any letter case, a calibration, or the path of one. */
export function resolveLink(link?: string | LinkCalibration): LinkKind {
  const { name, protocol, gigabitsPerSecond, network } = interconnectOf(link);
  return { name, protocol, gigabitsPerSecond, tcp: protocol === 'tcp', bytesPerSecond: network.bytesPerSecond };
}

export function interconnectOf(link: string | LinkCalibration = DEFAULT_LINK): Interconnect {
  if (typeof link !== 'string') return overTcp('calibrated', checkLinkCalibration(link, 'the link calibration'));
  const named = NAMED_LINKS.find(({ name }) => name.toLowerCase() === link.trim().toLowerCase());
  if (named) return named;
  const names = NAMED_LINKS.map(({ name }) => name).join(', ');
  return overTcp(link, readLinkCalibration(link, `choose ${names} or a calibration file`));
}

function overRdma(name: string, protocol: Interconnect['protocol'], network: LinkModel): Interconnect {
  const gigabitsPerSecond = network.bytesPerSecond / BYTES_PER_GIGABIT;
  return { name, protocol, gigabitsPerSecond, network, adapter: INFINIBAND_ADAPTER };
}

function overTcp(name: string, figures: Omit<LinkCalibration, 'format' | 'version'>): Interconnect {
  const { bytesPerSecond } = figures;
  const network = { ...linkModel(0, ETHERNET_SWITCH_NS, 1), bytesPerSecond };
  const messageNs = figures.processorMicrosecondsPerMessage * 1000;
  const latencyNs = figures.latencyMicroseconds * 1000;
  const adapter = tcpStack({
    messageNs,
    byteNs: figures.processorNanosecondsPerByte,
    // Whatever part of the latency the two processors and one switch do not explain.
    receiveNs: Math.max(0, latencyNs - 2 * messageNs - network.switchNs - 2 * network.cableNs),
  });
  return { name, protocol: 'tcp', gigabitsPerSecond: bytesPerSecond / BYTES_PER_GIGABIT, network, adapter };
}
