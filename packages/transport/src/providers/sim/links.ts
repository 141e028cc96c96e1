import { INFINIBAND_LINKS, type LinkModel, linkModel } from '../../fabric/network/link-models.js';
import { type AdapterModel, INFINIBAND_ADAPTER, tcpStack } from './adapter/model.js';
import { checkLinkCalibration, type LinkCalibration, readLinkCalibration } from './link-calibration.js';

/** What a `link` option stands for. */
interface LinkKind {
  /** As the manual spells it, or the calibration's path. */
  readonly name: string;
  /** TCP has no use for `mtu`, `recovery`, `read` or `connections`. */
  readonly tcp: boolean;
  /** Of data, in one direction. */
  readonly bytesPerSecond: number;
}

interface Interconnect extends Omit<LinkKind, 'bytesPerSecond'> {
  readonly network: LinkModel;
  readonly adapter: AdapterModel;
}

const ETHERNET_GIGABITS = { '10GbE': 10, '25GbE': 25, '100GbE': 100 };

/** A 1,500-byte frame takes 1,538 bytes of the wire and carries 1,448 of a TCP stream with timestamps. */
const TCP_PAYLOAD_SHARE = 1448 / 1538;
const ETHERNET_SWITCH_NS = 500;

/** Node's sockets on loopback, where the wire costs nothing, and 5 µs for two network cards and a switch. */
const TYPICAL_TCP = { latencyMicroseconds: 25, processorMicrosecondsPerMessage: 10, processorNanosecondsPerByte: 0.5 };

const LINK_NAMES: readonly string[] = [...Object.keys(INFINIBAND_LINKS), ...Object.keys(ETHERNET_GIGABITS)];

/** Takes a name in any letter case, a calibration, or the path of one. */
export function resolveLink(link?: string | LinkCalibration): LinkKind {
  const { name, tcp, network } = interconnectOf(link);
  return { name, tcp, bytesPerSecond: network.bytesPerSecond };
}

export function interconnectOf(link: string | LinkCalibration = 'EDR'): Interconnect {
  if (typeof link !== 'string') return overTcp('calibrated', checkLinkCalibration(link, 'the link calibration'));
  const isNamed = ([name]: [string, unknown]): boolean => name.toLowerCase() === link.trim().toLowerCase();
  const infiniBand = Object.entries(INFINIBAND_LINKS).find(isNamed);
  if (infiniBand) return { name: infiniBand[0], tcp: false, network: infiniBand[1], adapter: INFINIBAND_ADAPTER };
  const ethernet = Object.entries(ETHERNET_GIGABITS).find(isNamed);
  if (ethernet) {
    const bytesPerSecond = linkModel(ethernet[1], 0, 1).bytesPerSecond * TCP_PAYLOAD_SHARE;
    return overTcp(ethernet[0], { ...TYPICAL_TCP, bytesPerSecond });
  }
  return overTcp(link, readLinkCalibration(link, `choose ${LINK_NAMES.join(', ')} or a calibration file`));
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
  return { name, tcp: true, network, adapter };
}
